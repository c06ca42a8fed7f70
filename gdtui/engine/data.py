"""A table of numbers, and the few rows that can stand for it under squared error."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from gdtui.engine.arrays import Floats
from gdtui.engine.interrupt import check_current, on_matrix
from gdtui.engine.matrices import WIDE, gram, is_conditioned
from gdtui.errors import InputError, quote

BLOCK = 100_000  # cells handled at a time, which fit in the processor's cache
LARGE, NARROW = 400_000, 16  # cells, and columns


class Data:
    """Our own copy of the table, as rows of [features, 1, target]."""

    def __init__(
        self,
        x: Floats,
        y: Floats,
        features: Sequence[str] | None = None,
        target: str | None = None,
        labels: Sequence[str] = (),
    ) -> None:
        """If the target is text, y holds each row's place among the `labels`."""
        if x.ndim == 1:
            x = x[:, None]
        if y.ndim == 2 and y.shape[1] == 1:
            y = y[:, 0]
        if x.ndim != 2 or y.ndim != 1 or len(x) != len(y) or not x.size:
            raise InputError(f"X needs one row of features for each value of y; the shapes are {x.shape} and {y.shape}")
        self.rows, self.width = x.shape
        unnamed = ["x"] if self.width == 1 else [f"x{j}" for j in range(self.width)]
        self.features = tuple(map(str, features or unnamed))
        self.target = "y" if target is None else str(target)
        self.labels = tuple(map(str, labels))
        self.table = np.empty((self.rows, self.width + 2))
        self.largest = 1.0
        """No number in it is further from 0."""
        for part in self._blocks(BLOCK // (self.width + 2) + 1):
            block = self.table[part]
            block[:, :-2], block[:, -2], block[:, -1] = x[part], 1.0, y[part]
            largest = float(np.maximum(block.max(), -block.min()))
            if not largest < np.inf:
                i, j = np.argwhere(~np.isfinite(block))[0]
                name = (*self.features, "", self.target)[j]
                raise InputError(
                    f"row {part.start + i} of {quote(name)} is {block[i, j]}; drop or fill such rows first"
                )
            self.largest = max(self.largest, largest)

    @property
    def x(self) -> Floats:
        return self.table[:, :-2]

    @property
    def y(self) -> Floats:
        return self.table[:, -1]

    def without(self, column: int) -> "Data":
        features = self.features[:column] + self.features[column + 1 :]
        return Data(np.delete(self.x, column, axis=1), self.y, features, self.target, self.labels)

    @cached_property
    def fingerprint(self) -> str:
        import hashlib

        return hashlib.sha256(self.table.data).hexdigest()

    def _blocks(self, size: int) -> Iterator[slice]:
        for first in range(0, self.rows, size):
            check_current()
            yield slice(first, first + size)

    @cached_property
    def factor(self) -> Floats:
        """R of the QR of [1, features, target], each column measured from its first value.

        Its first row gives the means, and the others the centred table in at most d + 1 rows.
        Measuring from a value of the column keeps a large offset from swamping the rest, and
        makes a constant column exactly 0.
        """
        origin = self.table[0].copy()
        origin[-2] = 0.0
        order = np.r_[self.width, : self.width, self.width + 1]
        size = max(BLOCK // (self.width + 2), 8 * self.width)
        with np.errstate(all="ignore"):
            if self.rows > size or self.rows > self.width > WIDE:
                # Sums of products are several times faster, but square the condition number.
                # They serve only where that costs no more than four digits.
                products = np.zeros((self.width + 2, self.width + 2))
                for part in self._blocks(size):
                    products += on_matrix(gram, self.table[part] - origin)
                products = products[np.ix_(order, order)]
                norms = np.sqrt(products.diagonal())
                in_range = ((norms > 1e-140) & (norms < 1e140)).all()
                if in_range and is_conditioned(products / norms / norms[:, None], 1e4):
                    return np.asarray(on_matrix(np.linalg.cholesky, products).T)
            factor = np.empty((0, self.width + 2))
            for part in self._blocks(size):
                stacked = np.vstack([factor, (self.table[part] - origin)[:, order]])
                factor = np.asarray(on_matrix(np.linalg.qr, stacked, "r"))
        if not np.isfinite(factor).all():
            raise InputError("the table's numbers are too large to work with; divide them by a power of ten")
        return factor

    @cached_property
    def _moments(self) -> tuple[Floats, Floats]:
        """Two passes are quicker than the factor of a large table with many columns, which may never be needed."""
        first = np.delete(self.table[0], -2)
        if self.table.size > LARGE and self.width > NARROW and self.largest < 1e100:
            size = BLOCK // (self.width + 2) + 1
            offset = np.sum([(self.table[part] - self.table[0]).sum(axis=0) for part in self._blocks(size)], axis=0)
            mean = self.table[0] + offset / self.rows
            centred = (self.table[part] - mean for part in self._blocks(size))
            std = np.sqrt(np.sum([np.einsum("ij,ij->j", block, block) for block in centred], axis=0) / self.rows)
            if ((std > 1e-100) | (offset == 0)).all():  # or else the squares may have underflowed
                return np.delete(mean, -2), np.delete(std, -2)
        std = np.hypot.reduce(self.factor[1:, 1:], axis=0, initial=0.0) / np.sqrt(self.rows)
        return first + self.factor[0, 1:] / self.factor[0, 0], std

    @property
    def mean(self) -> Floats:
        """Of each feature, then of the target."""
        return self._moments[0]

    @property
    def std(self) -> Floats:
        """Of each feature, then of the target."""
        return self._moments[1]

    @property
    def spread(self) -> float:
        """The yardstick for predictions: the target's standard deviation, or its size if it has none."""
        return float(self.std[-1] or abs(self.mean[-1]) or 1.0)

    def compressed(self, shift: Floats, scale: Floats) -> Floats:
        """At most d + 2 rows with the same sums of squares and products as the table, after scaling."""
        ones = self.factor[:, :1]
        columns = self.factor[:, 1:].copy()
        columns[0] = ones[0] * (self.mean - np.append(shift, 0.0))
        return np.hstack([columns[:, :-1] / scale, ones, columns[:, -1:]])

    @cached_property
    def classes(self) -> Floats:
        """The target's values, in order. Class 1 is the second."""
        low, high = self.y.min(), self.y.max()
        has_two_at_most = ((self.y == low) | (self.y == high)).all()  # which saves sorting a long column
        return np.unique([low, high] if has_two_at_most else self.y)

    def class_name(self, k: int) -> str | float:
        """As the table has it."""
        value = float(self.classes[k])
        if self.labels:
            return self.labels[int(value)]
        return int(value) if value.is_integer() and abs(value) < 2**53 else value
