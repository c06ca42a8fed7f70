"""Weka's ARFF. SciPy's reader is not used, since it takes no strings, sparse rows or letters beyond ASCII."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from gdtui.errors import InputError, quote
from gdtui.tables import limits
from gdtui.tables.batches import grid_of_rows
from gdtui.tables.cells import FLAGS, fold, is_number
from gdtui.tables.grid import HEAD_ROWS, Grid, Row
from gdtui.tables.layout import Layout
from gdtui.tables.progress import paced, slices

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{.*\}}|[a-z]+)", re.IGNORECASE)
_VALUE = re.compile(rf"{_QUOTED}|%.*|[^,\s%]+|(?<=,)(?=\s*,)")  # or a comment, or nothing between two commas


class _Attribute(NamedTuple):
    name: str
    is_text: bool
    default: str  # in a sparse row that leaves it out


def open_arff(text: str) -> Grid:
    numbered = ((number, line.strip()) for number, line in enumerate(paced(_lines(text)), 1))
    lines = ((number, line) for number, line in numbered if line and not line.startswith("%"))
    attributes = list(_attributes(lines))
    limits.check_columns(len(attributes))
    rows = (_row(number, line, attributes) for number, line in lines)
    names = [attribute.name for attribute in attributes]
    layout = Layout(names, start=0, width=len(names), length=len(names), notes=[])
    last_line = 1 + sum(text[span].count("\n") for span in slices(len(text), 1 << 22))
    grid = grid_of_rows(layout, list(islice(rows, HEAD_ROWS)), rows, last_line)
    return grid._replace(texts=tuple(i for i, attribute in enumerate(attributes) if attribute.is_text))


def _lines(text: str) -> Iterator[str]:
    """As `text.split`, which would hold the GIL until it had made them all."""
    start = 0
    while (end := text.find("\n", start + (1 << 18))) >= 0:
        yield from text[start:end].split("\n")
        start = end + 1
    yield from text[start:].split("\n")


def _attributes(lines: Iterator[tuple[int, str]]) -> Iterator[_Attribute]:
    """Read up to and including the line `@data`."""
    for number, line in lines:
        if line.casefold().startswith("@data"):
            return
        if line.casefold().startswith("@relation"):
            continue
        match = _ATTRIBUTE.match(line)
        if not match or match[2].casefold() == "relational":
            raise InputError(f"line {number} is not an ARFF attribute that can be read: {quote(line)}")
        name, kind = _unquote(match[1]), match[2]
        if kind.startswith("{"):
            levels = _values(kind[1:-1]) or [""]
            is_numeric = all(map(is_number, levels)) or all(fold(level) in FLAGS for level in levels)
            yield _Attribute(name, not is_numeric, levels[0])
        elif kind.casefold() in ("string", "date"):
            yield _Attribute(name, True, "")
        else:
            yield _Attribute(name, False, "0")


def _row(number: int, line: str, attributes: list[_Attribute]) -> Row:
    if not line.startswith("{"):
        return number, _values(line)
    cells = [attribute.default for attribute in attributes]
    pairs = _values(line[1:].rpartition("}")[0])
    positions = pairs[::2]
    in_range = all(text.isdecimal() and float(text) < len(cells) for text in positions)
    if "}" not in line or len(pairs) % 2 or not in_range:
        raise InputError(f"line {number} is not a sparse row of these attributes: {quote(line)}")
    for position, value in zip(positions, pairs[1::2], strict=True):
        cells[int(position)] = value
    return number, cells


def _values(text: str) -> list[str]:
    values = _VALUE.findall(text)
    if "%" not in text and "'" not in text and '"' not in text:
        return values
    return [_unquote(value) for value in values if not value.startswith("%")]


def _unquote(value: str) -> str:
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        return re.sub(r"\\(.)", r"\1", value[1:-1])
    return value
