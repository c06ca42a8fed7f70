"""JSON and JSON lines: records, rows or columns, in each of the ways that pandas writes them."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from gdtui.errors import InputError, quote
from gdtui.figures import counted
from gdtui.tables import limits
from gdtui.tables.batches import grid_of_columns, grid_of_rows, spelled
from gdtui.tables.cells import spell
from gdtui.tables.grid import HEAD_ROWS, Grid, column_of
from gdtui.tables.layout import find_layout
from gdtui.tables.progress import LOADED, check_for_cancel, paced, slices
from gdtui.tables.wording import listed

_NO_TABLE = 'this JSON is not a table; write a list of objects, such as [{"x": 1, "y": 2}, ...]'
_SPACE = re.compile(r"\s*")


def open_json(text: str, mark: str | None) -> Grid:
    try:
        documents = list(_documents(text))
        return _open(documents[0] if len(documents) == 1 else documents, mark)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}, character {error.colno} is not valid JSON: {error.msg}") from None
    except RecursionError:
        raise InputError(_NO_TABLE) from None


def _documents(text: str) -> Iterator[Any]:
    """The one value of a JSON file, or the many of JSON lines."""
    decoder = _decoder(text)
    end = 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        document, end = decoder.raw_decode(text, space.end())
        yield document


def _decoder(text: str) -> json.JSONDecoder:
    """A decoder that can be cancelled. It lets go of the GIL only while it calls back into Python."""
    sample = text[: 1 << 20]
    expected = (1 + sample.count(",")) * len(text) / len(sample)  # values, for the share
    numbers = 0

    def number(digits: str) -> float:
        nonlocal numbers
        numbers += 1
        if not numbers % 1000:
            check_for_cancel(LOADED * min(numbers / expected, 1.0))
        return float(digits)

    def record(pairs: dict[str, Any]) -> dict[str, Any]:
        check_for_cancel()
        return pairs

    return json.JSONDecoder(parse_int=number, parse_float=number, object_hook=record)


def _open(document: Any, mark: str | None) -> Grid:
    if not document:
        raise InputError("the file has no data rows")
    if isinstance(document, dict):
        return _from_object(document, mark)
    if _is_list_of(dict, document):
        return _from_records(document, mark)
    if _is_list_of(list, document):
        rows = ((number, row) for number, row in enumerate(document, 1) if row)
        top = spelled(islice(rows, HEAD_ROWS), mark)
        return grid_of_rows(find_layout(top), top, rows, len(document), mark)
    raise InputError(_NO_TABLE)


def _is_list_of(kind: type, value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, kind) for item in paced(value))


def _from_object(document: dict[str, Any], mark: str | None) -> Grid:
    data, schema = document.get("data"), document.get("schema")
    if isinstance(document.get("columns"), list) and _is_list_of(list, data):
        return _from_split(document["columns"], document["data"], mark)
    if isinstance(schema, dict) and isinstance(index := schema.get("primaryKey"), list) and _is_list_of(dict, data):
        grid = _from_records(document["data"], mark)
        return grid._replace(labels=tuple(i for i, name in enumerate(grid.header or ()) if name in index))

    tables = dict(_inner_tables(document))
    if len(tables) > 1:
        raise InputError(f"this JSON holds {len(tables):,} tables, {listed(list(tables), 4)}; save one by itself")
    if tables:
        name, table = tables.popitem()
        if isinstance(data, list) and isinstance(document.get("target"), list):
            raise InputError("this JSON keeps 'target' apart from 'data'; write each row with its target")
        grid = _open(table, mark)
        grid.notes.insert(0, f"Read the rows under {quote(name)}.")
        return grid

    if all(isinstance(value, dict) for value in document.values()):
        return _from_keyed(document, mark)
    if all(isinstance(value, list) for value in document.values()):
        return _from_columns(document, mark)
    if not any(isinstance(value, list | dict) for value in document.values()):
        return _from_records([document], mark)
    raise InputError(_NO_TABLE)


def _inner_tables(document: dict[str, Any]) -> Iterator[tuple[str, list[Any]]]:
    """The lists of rows that are wrapped in an object, as web services send them."""
    nested = {name: value for name, value in paced(document.items()) if not _holds_only_cells(value)}
    for name, value in paced(_flatten(nested).items()):
        if _is_list_of(dict, value) or _is_list_of(list, value):
            yield name, value


def _holds_only_cells(value: Any) -> bool:
    return isinstance(value, dict) and {dict, list}.isdisjoint(map(type, value.values()))


def _from_records(records: list[dict[str, Any]], mark: str | None) -> Grid:
    """A key that a record lacks is a gap."""
    flat = [record if _holds_only_cells(record) else _flatten(record) for record in paced(records)]
    names = list(dict.fromkeys(name for record in paced(flat) for name in record))
    limits.check_columns(len(names))
    limits.check(len(flat) * len(names), limits.VALUES, "values", "do the records have the same keys?")
    return grid_of_columns(names, [_values_of(name, flat) for name in names], mark)


def _values_of(key: str, records: list[dict[str, Any]]) -> list[Any]:
    return [record.get(key) for span in slices(len(records)) for record in records[span]]


def _flatten(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Turn {"size": {"area": 5}} into {"size.area": 5}."""
    flat = {}
    for key, value in paced(record.items()):
        if isinstance(value, dict):
            flat.update(_flatten(value, f"{prefix}{key}."))
        else:
            flat[prefix + key] = value
    return flat


def _from_split(names: list[Any], rows: list[list[Any]], mark: str | None) -> Grid:
    for number, row in enumerate(paced(rows), 1):
        if len(row) != len(names):
            raise InputError(f"row {number} has {counted(len(row), 'cell')} where {len(names)} are expected")
    columns = [column_of(rows, index) for index in range(len(names))]
    return grid_of_columns([spell(name, None) for name in names], columns, mark)


def _from_columns(columns: dict[str, list[Any]], mark: str | None) -> Grid:
    first, *others = columns
    for name in others:
        if len(columns[name]) != len(columns[first]):
            count = counted(len(columns[name]), "value")
            raise InputError(f"column {quote(name)} has {count}, and {quote(first)} has {len(columns[first]):,}")
    return grid_of_columns(list(columns), list(columns.values()), mark)


def _from_keyed(document: dict[str, dict[str, Any]], mark: str | None) -> Grid:
    """Objects within an object: either the outer keys or the inner ones label the rows."""
    outer = list(document)
    inner = list(dict.fromkeys(key for value in document.values() for key in paced(value)))
    outer_numbered, inner_numbered = all(map(str.isdecimal, outer)), all(map(str.isdecimal, inner))
    is_unclear = outer_numbered == inner_numbered
    rows_are_outer = len(outer) > len(inner) if is_unclear else outer_numbered
    if rows_are_outer:
        grid = _from_records(list(document.values()), mark)
    else:
        limits.check_columns(len(outer))
        grid = _from_records([{name: document[name].get(label) for name in outer} for label in paced(inner)], mark)
    if is_unclear:
        grid.notes.append(f"Took the keys {listed(outer if rows_are_outer else inner, 3)} for the rows.")
    return grid
