"""Records of steps, and the bounded selection of them that a run keeps."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gdtui.engine.optimizers import Floats

Steps = NDArray[np.int64]

PER_DOUBLING = 16
MILESTONES = np.unique(np.append(0, np.round(2 ** (np.arange(51 * PER_DOUBLING) / PER_DOUBLING)))).astype(np.int64)
"""Steps that are always kept. They thin out evenly on a log scale, so the early ones are all there."""

EVENLY_KEPT = 512
"""Between half and all of this many evenly spaced steps are kept too, so none is far from a checkpoint."""


@dataclass(frozen=True, eq=False)
class Trace:
    """Some records of the step loop's log, in order of their steps."""

    steps: Steps
    log: Floats
    size: int

    def __len__(self) -> int:
        return len(self.steps)

    def __getitem__(self, index: slice | Steps | NDArray[np.bool_]) -> "Trace":
        return Trace(self.steps[index], self.log[index], self.size)

    @property
    def first(self) -> int:
        return int(self.steps[0])

    @property
    def last(self) -> int:
        return int(self.steps[-1])

    @property
    def theta(self) -> Floats:
        return self.log[:, : self.size]

    @property
    def gradient(self) -> Floats:
        return self.log[:, self.size : 2 * self.size]

    @property
    def cost(self) -> Floats:
        return self.log[:, 2 * self.size]

    @property
    def score(self) -> Floats:
        return self.log[:, 2 * self.size + 1]

    @property
    def memory(self) -> Floats:
        return self.log[:, 2 * self.size + 2 :]

    def between(self, first: int, last: int) -> "Trace":
        return self[self.steps.searchsorted(first) : self.steps.searchsorted(last, "right")]


def joined(traces: list[Trace]) -> Trace:
    return Trace(np.concatenate([t.steps for t in traces]), np.concatenate([t.log for t in traces]), traces[0].size)


def thinned(trace: Trace, start: int, spikes: bool) -> Trace:
    """The milestones and evenly spaced steps counted from `start`, both ends, and the highest cost between each two."""
    first, last = trace.first - start, trace.last - start
    stride = 1 << (last // EVENLY_KEPT).bit_length()
    if stride == 1:
        return trace[np.arange(len(trace))]  # a copy, so that the buffer behind it can go
    milestones = MILESTONES[MILESTONES.searchsorted(first) : MILESTONES.searchsorted(last)]
    wanted = np.concatenate([(first, last), milestones, np.arange(first + -first % stride, last, stride)])
    kept = _distinct(trace.steps.searchsorted(wanted + start))
    if spikes:
        cost = trace.cost
        rises = np.flatnonzero(np.maximum.reduceat(cost, kept)[:-1] > cost[kept[:-1]])
        if len(rises):
            kept = _distinct(np.append(kept, [kept[i] + cost[kept[i] : kept[i + 1]].argmax() for i in rises]))
    return trace[kept]


def _distinct(values: Steps) -> Steps:
    values = np.sort(values)
    return np.compress(np.append(True, values[1:] != values[:-1]), values)
