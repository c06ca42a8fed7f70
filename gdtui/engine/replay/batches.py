"""Which rows each step uses: one generator for the run, one permutation an epoch, cut into batches."""

import math
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from itertools import repeat
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdtui.engine.arrays import Floats
from gdtui.engine.data import Data
from gdtui.engine.replay.background import SHUFFLER
from gdtui.engine.settings import Settings

Order = NDArray[np.intp]
BLOCK = 1 << 15  # the orders of this many rows are drawn at a time, in whole epochs
KEPT = 1024  # generator states, between which orders are drawn again


class Shuffles:
    """The rows of all epochs, end to end. Any stretch can be had again without keeping it."""

    def __init__(self, rows: int, seed: int) -> None:
        self.rows = rows
        self._epochs = max(BLOCK // rows, 1)
        self._states: dict[int, Mapping[str, Any]] = {0: np.random.default_rng(seed).bit_generator.state}
        self._recent: dict[int, Future[Order]] = {}
        self._lock = Lock()

    def bookmarks(self) -> list[tuple[int, Mapping[str, Any]]]:
        """Some epochs, each with the generator's state at its start."""
        states = self._states
        return [(block * self._epochs, states[block]) for block in sorted(states)]

    def bookmark(self, epoch: int, state: Mapping[str, Any]) -> None:
        generator = np.random.PCG64(0)
        generator.state = state  # type: ignore[assignment]  # it refuses what is no state
        if epoch > 0 and epoch % self._epochs == 0:
            self._states[epoch // self._epochs] = state

    def _draw(self, wanted: int) -> Order:
        known = wanted if wanted in self._states else max(block for block in self._states if block < wanted)
        generator, states = np.random.Generator(np.random.PCG64(0)), self._states.copy()
        generator.bit_generator.state = states[known]
        for block in range(known, wanted + 1):
            order = np.tile(np.arange(self.rows), (self._epochs, 1))
            generator.permuted(order, axis=1, out=order)  # the same as one permutation() for each epoch
            states[block + 1] = generator.bit_generator.state
        if len(states) > 2 * KEPT:
            stride = 1 << (max(states) // KEPT).bit_length()
            states = {block: state for block, state in states.items() if block % stride == 0 or block == wanted + 1}
        self._states = states  # replaced whole, since other threads read it
        return order.ravel()

    def between(self, first: int, stop: int) -> Order:
        """Shuffling takes as long as stepping, so in a long move another thread does it ahead."""
        size = self._epochs * self.rows
        blocks = range(first // size, (stop - 1) // size + 1)
        ahead = 0
        if stop - first > BLOCK // 8:
            ahead = 2 if self.rows < BLOCK else 1
        with self._lock:
            recent = {block: order for block, order in self._recent.items() if -1 <= block - blocks[0] <= 4}
            for block in range(blocks[0], blocks.stop + ahead):
                recent[block] = recent.get(block) or SHUFFLER.submit(self._draw, block)
            self._recent = recent
        return np.concatenate([recent[b].result()[max(first - b * size, 0) : stop - b * size] for b in blocks])


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows for some steps: all of them for each step, or else consecutive batches."""

    values: Floats
    batch_size: int = 0
    left_in_epoch: int = 0  # rows, at the first of them
    per_epoch: int = 0  # rows

    def __iter__(self) -> Iterator[Floats]:
        if not self.batch_size:
            yield from repeat(self.values)
        first, left = 0, self.left_in_epoch
        while first < len(self.values):
            count = min(self.batch_size, left)
            yield self.values[first : first + count]
            first, left = first + count, left - count or self.per_epoch


@dataclass(frozen=True, eq=False)
class Batches:
    """Counts epochs and batches from the step at which the batch size or seed last changed."""

    step: int = 0
    epoch: int = 0
    size: int = 0  # rows in a batch; 0 when every step uses all rows
    shuffles: Shuffles | None = None

    @classmethod
    def of(cls, data: Data | None, settings: Settings, step: int = 0, epoch: int = 0) -> "Batches":
        if data and settings.batch_size and settings.uses_batches(data):
            return cls(step, epoch, settings.batch_size, Shuffles(data.rows, settings.seed))
        return cls(step, epoch)

    @property
    def per_epoch(self) -> int:
        return math.ceil(self.shuffles.rows / self.size) if self.shuffles else 1

    def epoch_at(self, step: Any) -> Any:
        return self.epoch + (step - self.step) // self.per_epoch

    def epoch_start(self, epoch: int) -> int:
        return self.step + (epoch - self.epoch) * self.per_epoch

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

    def gather(self, table: Floats, first: int, last: int) -> Rows:
        left = len(table) - self.size * self.batch_at(first)
        return Rows(table.take(self.order(first, last), axis=0), self.size, left, len(table))
