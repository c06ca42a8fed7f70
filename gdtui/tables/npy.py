"""An array saved by NumPy."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy_format
from numpy.typing import NDArray

from gdtui.errors import InputError
from gdtui.tables import limits
from gdtui.tables.batches import Values, grid_of_columns
from gdtui.tables.grid import Grid
from gdtui.tables.progress import paced, slices, wait_for


def open_npy(file: BinaryIO, mark: str | None) -> Grid:
    """A matrix, whose columns go by their numbers, or a structured array, whose fields name them."""
    with _refusing_damage():
        if npy_format.read_magic(file) == (1, 0):
            shape, _, dtype = npy_format.read_array_header_1_0(file)
        else:
            shape, _, dtype = npy_format.read_array_header_2_0(file)
    _check(shape, dtype)
    file.seek(0)
    with _refusing_damage():
        array = wait_for(lambda: np.load(file, allow_pickle=False), daemon=True)
    if names := array.dtype.names:
        return grid_of_columns(names, [_column(array[name]) for name in paced(names)], mark)
    grid = grid_of_columns(None, [_column(column) for column in paced(array.T)], mark)
    grid.notes.append("An array has no names, so the columns go by their numbers.")
    return grid


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, EOFError, SyntaxError, TokenError):
        raise InputError("this .npy file cannot be read; is it damaged or cut short?") from None


def _check(shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    """Refuse by the header alone, before any memory is set aside."""
    if dtype.hasobject:
        raise InputError("this array holds pickled objects, which are never loaded; save array.astype(float)")
    dimensions = 1 if dtype.names else 2
    if len(shape) != dimensions:
        raise InputError(f"this array has the shape {shape}; a table needs rows and columns, as np.column_stack gives")
    if not dtype.names:
        limits.check_columns(shape[1])
    limits.check(shape[0], limits.ROWS, "rows", "use a sample of them")
    limits.check(math.prod(shape), limits.VALUES, "values", "save fewer rows or columns")
    limits.check(math.prod(shape) * dtype.itemsize, 8 * limits.VALUES, "bytes in an array", "save fewer rows")


def _in_pieces(values: NDArray[Any], to_text: Callable[[NDArray[Any]], NDArray[np.str_]]) -> list[str]:
    """NumPy holds the GIL while it makes text."""
    return [text for span in slices(len(values)) for text in to_text(values[span]).tolist()]


def _column(values: NDArray[Any]) -> Values:
    kind = values.dtype.kind
    if kind == "c":
        raise InputError("this array holds complex numbers; save array.real or abs(array)")
    if kind == "S":
        return _in_pieces(values, lambda part: np.strings.decode(part, errors="backslashreplace"))
    if kind in "mM":  # or else dates would come out as counts of nanoseconds
        return _in_pieces(values, lambda part: np.where(np.isnat(part), "", part.astype(str)))
    if kind == "f" and values.itemsize > 8:
        return values.astype(np.float64)
    return values
