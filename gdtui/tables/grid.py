"""What every file format yields: names, and the cells below them in batches."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from gdtui.tables.progress import slices

T = TypeVar("T")

Row = tuple[int, list[str]]
"""A line number, and the cells that start on that line."""

Cells = Sequence[str] | NDArray[np.float64]
"""Part of a column: text, or numbers that needed no interpretation, with NaN for gaps."""

Held = Literal["text", "empty", "whole", ".", ","]
"""What a column has held so far. Bare numbers with fractions go by their decimal mark."""

Wanted = Mapping[int, Held]
"""The columns that are still needed."""

Share = Callable[[], float]
"""Tells how much of a file has been read, from 0 to 1."""

HEAD_ROWS = 2_000


def head_rows(width: int) -> int:
    """How many rows to look at as text, in a format that knows its numbers."""
    return min(HEAD_ROWS, max(50, 50_000 // max(1, width)))


def column_of(rows: Sequence[Sequence[T]], index: int) -> list[T]:
    """`zip(*rows)` would hold the GIL while it made an iterator for every row."""
    return [row[index] for span in slices(len(rows)) for row in rows[span]]


def numbered_from(first: int) -> Callable[[int], int]:
    """The line numbers of a batch, in a format that has only rows."""
    return lambda row: first + row


# Named tuples, here and in the other inner records: making a dataclass costs start-up 1 ms each.
class Batch(NamedTuple):
    """Consecutive data rows, by column."""

    columns: Mapping[int, Cells]
    size: int
    line: Callable[[int], int]  # the line number of a row; may be slow, since only errors need it
    done: float = 0.0  # the share of the file that ends here


class Grid(NamedTuple):
    """An open table, of which only the top has been read."""

    header: Sequence[str] | None
    head: Batch  # every column, as text
    rest: Callable[[Callable[[], Wanted]], Iterator[Batch]]  # asks before each batch what is wanted
    notes: list[str]  # grows as the batches are read
    separator: str | None = None
    sheets: tuple[str, ...] = ()
    labels: tuple[int, ...] = ()  # the columns that only label the rows, as a pandas index does
    texts: tuple[int, ...] = ()  # the columns that the file declares to be text
