"""What every file format yields: names, and the cells below them in batches."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Row = tuple[int, list[str]]
"""A line number, and the cells that start on that line."""

Cells = Sequence[str] | NDArray[np.float64]
"""Part of a column: text, or numbers that needed no interpretation, with NaN for gaps."""

Held = Literal["text", "empty", "whole", ".", ","]
"""What a column has held so far. Bare numbers with fractions go by their decimal mark."""

Wanted = Mapping[int, Held]
"""The columns that are still needed."""

HEAD_ROWS = 2_000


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
