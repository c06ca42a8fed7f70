"""Which rows each step uses: one generator for the run, one permutation an epoch, cut into batches."""

from collections.abc import Mapping
from dataclasses import dataclass
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

Order = NDArray[np.intp]
BLOCK = 1 << 15  # the orders of this many rows are drawn at a time, in whole epochs
KEPT = 1024  # generator states, between which orders are drawn again


class Shuffles:
    """The rows of all epochs, end to end. Any stretch can be had again without keeping it."""

    def __init__(self, rows: int, seed: int) -> None:
        self.rows, self.seed = rows, seed
        self._epochs = max(BLOCK // rows, 1)
        self._states: dict[int, Mapping[str, Any]] = {0: np.random.default_rng(seed).bit_generator.state}
        self._recent: dict[int, Order] = {}
        self._lock = Lock()

    def bookmarks(self) -> list[tuple[int, Mapping[str, Any]]]:
        """Some epochs, each with the generator's state at its start."""
        with self._lock:
            return [(block * self._epochs, self._states[block]) for block in sorted(self._states)]

    def bookmark(self, epoch: int, state: Mapping[str, Any]) -> None:
        generator = np.random.PCG64(0)
        generator.state = state  # type: ignore[assignment]  # it refuses what is no state
        if epoch > 0 and epoch % self._epochs == 0:
            self._states[epoch // self._epochs] = state

    def _block(self, wanted: int) -> Order:
        if wanted not in self._recent:
            known = wanted if wanted in self._states else max(block for block in self._states if block < wanted)
            generator = np.random.Generator(np.random.PCG64(0))
            generator.bit_generator.state = self._states[known]
            for block in range(known, wanted + 1):
                order = np.tile(np.arange(self.rows), (self._epochs, 1))
                generator.permuted(order, axis=1, out=order)  # the same as one permutation() for each epoch
                self._states[block + 1] = generator.bit_generator.state
            if len(self._states) > 2 * KEPT:
                stride = 1 << (max(self._states) // KEPT).bit_length()
                self._states = {b: state for b, state in self._states.items() if b % stride == 0 or b == wanted + 1}
            self._recent = dict([*self._recent.items()][-1:]) | {wanted: order.ravel()}
        return self._recent[wanted]

    def between(self, first: int, stop: int) -> Order:
        size = self._epochs * self.rows
        blocks = range(first // size, (stop - 1) // size + 1)
        with self._lock:
            return np.concatenate([self._block(b)[max(first - b * size, 0) : stop - b * size] for b in blocks])


@dataclass(frozen=True, eq=False)
class Schedule:
    """Counts epochs and batches from the step at which the batch size or seed last changed."""

    step: int = 0
    epoch: int = 0
    size: int = 0  # rows in a batch; 0 when every step uses all rows
    shuffles: Shuffles | None = None

    @property
    def per_epoch(self) -> int:
        return -(-self.shuffles.rows // self.size) if self.shuffles else 1

    def epoch_at(self, step: Any) -> Any:
        return self.epoch + (step - self.step) // self.per_epoch

    def batch_at(self, step: int) -> int:
        return (step - self.step) % self.per_epoch

    def order(self, first: int, last: int) -> Order:
        """The rows that the gradients of these steps use."""
        assert self.shuffles is not None
        start, stop = (
            (step - self.step) // self.per_epoch * self.shuffles.rows + self.batch_at(step) * self.size
            for step in (first, last + 1)
        )
        return self.shuffles.between(start, stop)
