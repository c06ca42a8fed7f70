"""A grid from rows or from columns that a format has already taken apart."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdtui.errors import InputError
from gdtui.tables import limits
from gdtui.tables.cells import spell
from gdtui.tables.grid import HEAD_ROWS, Batch, Cells, Grid, Held, Row, Wanted, head_rows, numbered_from
from gdtui.tables.layout import Layout

Values = Sequence[object] | NDArray[Any]


def grid_of_rows(layout: Layout, top: Sequence[Row], others: Iterator[Row], last_line: int) -> Grid:
    """`top` has the rows in which the layout was found, and `others` those below them."""
    following = list(islice(others, HEAD_ROWS))

    def rest(_: Callable[[], Wanted]) -> Iterator[Batch]:
        ahead = following
        while part := ahead:
            ahead = list(islice(others, HEAD_ROWS))
            yield layout.batch(part, part[-1][0] / last_line, last=not ahead)

    head = layout.batch(top[layout.start :], 0.0, last=not following)
    return Grid(layout.header, head, rest, layout.notes, labels=layout.labels)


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
            cells = {index: _cells(columns[index][start:stop], held, mark) for index, held in wanted().items()}
            yield Batch(cells, stop - start, numbered_from(start + 1), stop / total)

    head = {index: _cells(column[:top], "text", mark) for index, column in enumerate(columns)}
    return Grid(header, Batch(head, top, numbered_from(1)), rest, [])


def _cells(values: Values, held: Held, mark: str | None) -> Cells:
    if not isinstance(values, np.ndarray):
        return [spell(value, mark) for value in values]
    if values.dtype.kind in "fiu" and held not in ("text", "empty"):
        return values.astype(np.float64)
    return [spell(value, mark) for value in values.tolist()]
