"""Many written numbers at once, by way of their shapes: `$1,234.56` and `$9,870.25` both look like `$1,111.11`.

A shape is itself a number, so the column reads it as it would any cell. That shows the sign and the decimal places of
every cell of that shape, and only the digits are left to fill in. No rule about how numbers are written is kept here.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from gdtui.tables.progress import paced, slices

MOST_DIGITS = 15  # so many are exact in a float, as is their power of ten, so the quotient is correctly rounded

_NOT_DIGITS = bytes(code for code in range(256) if code not in b"0123456789\n")
_TO_ONES = bytes.maketrans(b"23456789", b"1" * 8)


def read_by_shape(cells: Sequence[str], read: Callable[[str], float | None]) -> NDArray[np.float64]:
    """The values that `read` would give, and NaN for each cell that has to be read by itself."""
    values = np.full(len(cells), np.nan)
    divisors: dict[bytes, float] = {}
    for span in slices(len(cells), 20_000):
        part = cells[span]
        text = "\n".join(part).encode(errors="replace")
        shapes = _shapes(text)
        if len(shapes) != len(part):  # a cell of several lines
            continue
        for shape in paced(set(shapes).difference(divisors)):
            divisors[shape] = _divisor(shape, read)
        values[span] = _digits(text) / np.fromiter(map(divisors.__getitem__, shapes), np.float64, len(shapes))
    return values


def _shapes(text: bytes) -> list[bytes]:
    """Each line with ones for its digits. A leading zero stays, since `0,125` cannot be read as `1,125` can."""
    codes = np.frombuffer(bytearray(text.translate(_TO_ONES)), np.uint8)
    is_zero = codes == ord("0")
    is_digit = is_zero | (codes == ord("1"))
    codes[1:][is_zero[1:] & is_digit[:-1]] = ord("1")
    return codes.tobytes().split(b"\n")


def _digits(text: bytes) -> NDArray[np.float64]:
    """The digits of each line as one whole number, which is 0 if there are none."""
    lines = b"0" + text.translate(None, _NOT_DIGITS).replace(b"\n", b"\n0")
    return np.fromstring(lines, np.int64, sep="\n").astype(np.float64)


def _divisor(shape: bytes, read: Callable[[str], float | None]) -> float:
    """What turns the digits into the value: -100 for `(1,111.11)`. NaN if no power of ten does, as for `1e11`."""
    digits = shape.translate(None, _NOT_DIGITS)
    if b"1" not in digits or len(digits) > MOST_DIGITS or (value := read(shape.decode())) is None:
        return math.nan
    powers = (math.copysign(10**places, value) for places in range(len(digits) + 1))
    return next((power for power in powers if int(digits) / power == value), math.nan)
