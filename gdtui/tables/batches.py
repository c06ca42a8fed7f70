"""A grid from rows or from columns that a format has already taken apart."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from gdtui.errors import InputError
from gdtui.tables import limits
from gdtui.tables.cells import spell
from gdtui.tables.grid import HEAD_ROWS, Batch, Cells, Grid, Held, Row, Wanted, column_of, head_rows, numbered_from
from gdtui.tables.layout import Layout
from gdtui.tables.progress import paced, slices

Values = Sequence[object] | NDArray[Any]

ValueRow = tuple[int, Sequence[object]]
"""A line number, and the values on that line as the format gives them."""


def grid_of_rows(
    layout: Layout, top: Sequence[Row], others: Iterator[ValueRow], last_line: int, mark: str | None = None
) -> Grid:
    """`top` has the rows in which the layout was found, and `others` those below them."""
    following = list(paced(islice(others, HEAD_ROWS)))

    def batch(part: list[ValueRow], wanted: Wanted, *, last: bool) -> Batch:
        done = part[-1][0] / last_line
        if last or not all(layout.is_regular(values) for _, values in part):
            return layout.batch(spelled(part, mark), done, last=last)
        rows = [values for _, values in part]
        cells = {index: _cells(column_of(rows, index), held, mark) for index, held in wanted.items()}
        return Batch(cells, len(part), lambda row: part[row][0], done)

    def rest(wanted: Callable[[], Wanted]) -> Iterator[Batch]:
        ahead = following
        while part := ahead:
            ahead = list(paced(islice(others, HEAD_ROWS)))
            yield batch(part, wanted(), last=not ahead)

    head = layout.batch(top[layout.start :], 0.0, last=not following)
    return Grid(layout.header, head, rest, layout.notes, labels=layout.labels)


def spelled(rows: Iterable[ValueRow], mark: str | None) -> list[Row]:
    return [(line, [spell(value, mark) for value in values]) for line, values in paced(rows)]


def grid_of_columns(header: Sequence[str] | None, columns: Sequence[Values], mark: str | None) -> Grid:
    """The columns are equally long. In messages, a row's line is its number."""
    if not columns:
        raise InputError("the file has no data rows")
    limits.check_columns(len(columns))
    total = len(columns[0])
    top = min(total, head_rows(len(columns)))
    step = max(HEAD_ROWS, 1_000_000 // len(columns))

    def rest(wanted: Callable[[], Wanted]) -> Iterator[Batch]:
        for start in range(top, total, step):
            stop = min(start + step, total)
            cells = {index: _cells(columns[index][start:stop], held, mark) for index, held in paced(wanted().items())}
            yield Batch(cells, stop - start, numbered_from(start + 1), stop / total)

    head = {index: _cells(column[:top], "text", mark) for index, column in paced(enumerate(columns))}
    return Grid(header, Batch(head, top, numbered_from(1)), rest, [])


def _cells(values: Values, held: Held, mark: str | None) -> Cells:
    if isinstance(values, np.ndarray):
        if values.dtype.kind in "fiu" and held not in ("text", "empty"):
            return values.astype(np.float64)
        values = values.tolist()
    elif (numbers := _as_held(values, held, mark)) is not None:
        return numbers
    if set(map(type, values)) == {str}:
        return cast(Sequence[str], values)
    return [spell(value, mark) for span in slices(len(values)) for value in values[span]]


def _as_held(values: Sequence[object], held: Held, mark: str | None) -> NDArray[np.float64] | None:
    """The values, if they are numbers like the column's earlier ones, so that their text would tell it nothing."""
    if held not in ("whole", mark or ".") or set(map(type, values)) != {float}:
        return None
    numbers = np.array(values, np.float64)
    if not np.isfinite(numbers).all():
        return None
    # A fraction would show the decimal mark, and so would 1.5e+16.
    if held == "whole" and not ((numbers == np.floor(numbers)) & (np.abs(numbers) < 1e16)).all():
        return None
    return numbers
