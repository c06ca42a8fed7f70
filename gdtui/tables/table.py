"""What to read, and what comes of reading it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Progress = Callable[[float], None]
"""Called now and then with the share that is done. An exception raised in it cancels the reading."""


@dataclass(frozen=True)
class Source:
    """A built-in example, a path, or "-" for standard input, with the user's choices for it."""

    name: str
    target: str | None = None
    features: tuple[str, ...] | None = None
    missing: tuple[str, ...] = ()
    sheet: str | None = None
    decimal: str | None = None  # "." or ","
    classes: bool = False  # whether the target holds classes, so that it may be text with any number of values
    two_classes: bool = False  # whether it holds two, so that it may be text if it has a target's name


@dataclass(frozen=True, eq=False)
class Table:
    """The chosen columns as finite numbers, without the rows that have gaps."""

    x: NDArray[np.float64]  # one column for each feature
    y: NDArray[np.float64]
    features: tuple[str, ...]
    target: str
    rows_dropped: int = 0
    notes: tuple[str, ...] = ()  # sentences: what was chosen, left out, recoded and dropped
    labels: tuple[str, ...] = ()  # if the target is text; y then holds places among these


@dataclass(frozen=True)
class Preview:
    """The top of a table, for choosing its columns."""

    names: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    target: str | None  # what would be chosen by default
    features: tuple[str, ...]
    sheets: tuple[str, ...] = ()
