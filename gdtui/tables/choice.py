"""Which columns are the target and the features."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gdtui.errors import InputError, printable, quote, unknown
from gdtui.tables import limits
from gdtui.tables.cells import fold
from gdtui.tables.column import Column
from gdtui.tables.grid import Grid
from gdtui.tables.table import Source

_ID_NAMES = {
    *("", "#", "idx", "index", "indexlevel0", "key", "obs", "row", "rownames", "rowid", "userid", "customerid"),
    *(start + end for start in ("", "s", "sr", "sl", "serial", "row") for end in ("no", "nr", "num", "number")),
} - {"snr"}  # the signal-to-noise ratio
_TARGET_NAMES = ("target", "label", "class", "y")  # the first that is there wins


class Choice(NamedTuple):
    """Positions of columns; None where the user left it to us, or where nothing fits."""

    target: int | None
    features: tuple[int, ...] | None


def unique_names(header: Sequence[str]) -> tuple[str, ...]:
    """Trimmed names, made up where there is none and numbered where they repeat."""
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        name = base = cell.strip() or f"column {position}"
        copy = 1
        while name in names:
            copy += 1
            name = f"{base} ({copy})"
        names[name] = None
    return tuple(names)


def find_name(kind: str, typed: str, names: Sequence[str]) -> int:
    """The position of a column or a sheet, given by its name in any case or padding, or by its number."""
    typed = typed.strip()
    if (position := _match(typed, names)) is not None:
        return position
    if not (typed.isdecimal() and len(typed) < 10):
        raise unknown(kind, typed, names)
    if not 1 <= int(typed) <= len(names):
        raise InputError(f"there is no {kind} {typed}; they are numbered from 1 to {len(names)}")
    return int(typed) - 1


def _match(typed: str, names: Sequence[str]) -> int | None:
    if typed in names:
        return names.index(typed)
    key = _key(typed)
    return next((position for position, name in enumerate(names) if _key(name) == key), None)


@lru_cache(maxsize=limits.COLUMNS)
def _key(name: str) -> str:
    return fold(name).removeprefix("# ").replace(", ", ",").replace(" ,", ",")


def asked_for(source: Source, names: Sequence[str]) -> Choice:
    """The columns that the user named."""
    target = None if source.target is None else find_name("column", source.target, names)
    if source.features is None:
        return Choice(target, None)
    pieces, features = list(source.features), list[int]()
    most = 1 + max(name.count(",") for name in names)
    while pieces:  # the list was split on commas, and so was any name with a comma in it
        spans = range(min(most, len(pieces)), 1, -1)
        span = next((n for n in spans if _match(",".join(pieces[:n]), names) is not None), 1)
        if (typed := ",".join(pieces[:span])).strip():
            features.append(find_name("column", typed, names))
        del pieces[:span]
    if target in features:
        raise InputError(f"column {quote(names[target])} cannot be both the target and a feature")
    return Choice(target, tuple(dict.fromkeys(features)))


def has_id_name(header: Sequence[str] | None, position: int) -> bool:
    if header is None:
        return False
    name = header[position].strip()
    words = "".join(c if c.isalnum() or c == "#" else " " for c in fold(name)).split() or [""]
    is_camel_case = name[-2:] in ("Id", "ID") and name[-3:-2].islower()
    return is_camel_case or "id" in (words[0], words[-1]) or words[0] == "unnamed" or "".join(words) in _ID_NAMES


def complete(asked: Choice, columns: Mapping[int, Column], grid: Grid) -> tuple[Choice, list[str]]:
    """Fill in what the user left open, and say why each other column is left out."""
    usable, left_out = [], []
    for position, column in columns.items():
        if column.named:
            continue
        if position in grid.labels:
            left_out.append(f"{printable(column.name)} (row labels)")
        elif column.is_numeric and has_id_name(grid.header, position) and _is_id(column):
            left_out.append(f"{printable(column.name)} (row numbers or ids)")
        elif column.is_numeric:
            usable.append(position)
        elif column.kind != "empty" or (grid.header and grid.header[position].strip()):
            left_out.append(f"{printable(column.name)} ({column.kind})")
    target = asked.target
    if target is None and usable:
        target = _default_target(usable, grid.header)
        usable.remove(target)
    return Choice(target, tuple(usable) if asked.features is None else asked.features), left_out


def with_class_column(asked: Choice, names: Sequence[str], grid: Grid) -> Choice:
    """Classes may be text, so any column can be the target."""
    taken = {*(asked.features or ()), *grid.labels}
    free = [j for j in range(len(names)) if j not in taken and not has_id_name(grid.header, j)]
    return Choice(_default_target(free, grid.header) if free else None, asked.features)


def with_two_class_column(asked: Choice, grid: Grid) -> Choice:
    """The only column that has a target's name, even if it is text, unless it plainly has more than two values."""
    named = [j for j, name in enumerate(grid.header or ()) if fold(name) in _TARGET_NAMES]
    if len(named) != 1 or named[0] in (asked.features or ()):
        return asked
    values = {fold(str(cell).strip()) for cell in grid.head.columns[named[0]]} - {""}
    return Choice(named[0], asked.features) if len(values) <= 2 else asked


def _default_target(usable: Sequence[int], header: Sequence[str] | None) -> int:
    """The column whose name says that it is the target, or else the last."""
    if header is None:
        return usable[-1]
    names = [fold(name).lstrip("#% ") for name in header]
    positions = {names[position]: position for position in usable}
    if "z" in names:  # then y is a coordinate
        positions.pop("y", None)
    return next((positions[name] for name in _TARGET_NAMES if name in positions), usable[-1])


def _is_id(column: Column) -> bool:
    values = np.sort(column.values())
    values = values[~np.isnan(values)]
    return bool((values == np.floor(values)).all() and np.diff(values).all())
