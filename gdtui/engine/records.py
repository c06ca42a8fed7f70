"""What is written down about each step, and the bounded selection of steps that a run keeps."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from gdtui.engine.arrays import Flags, Floats, Steps

PER_DOUBLING = 16


@cache
def _milestones(sparse: int) -> Steps:
    exponents = np.arange(0, 51 * PER_DOUBLING, sparse) / PER_DOUBLING
    return np.unique(np.append(0, np.round(2**exponents))).astype(np.int64)


MILESTONES = _milestones(1)
"""Steps that are always kept. They thin out evenly on a log scale, so the early ones are all there."""

EVENLY_KEPT = 512
"""Between half and all of this many evenly spaced steps are kept too, so none is far from a checkpoint."""

FIELDS = ("theta", "gradient", "cost", "score", "memory")


@dataclass(eq=False, slots=True)
class Records:
    """Some steps in order, one in each row. A record holds all that the next is made from, so it is a checkpoint."""

    steps: Steps
    theta: Floats
    gradient: Floats  # that the next update uses: a batch's, where there are batches
    cost: Floats  # on the same rows
    score: Floats  # the MSE or the accuracy there, or a script's validation loss
    memory: Floats  # the optimizer's: for each step, one row of each thing that it keeps

    @classmethod
    def blank(cls, steps: Steps, size: int, remembered: int = 0) -> "Records":
        count = len(steps)
        theta, gradient = np.empty((count, size)), np.empty((count, size))
        return cls(steps, theta, gradient, np.empty(count), np.zeros(count), np.empty((count, remembered, size)))

    @classmethod
    def at(cls, thetas: Floats) -> "Records":
        """For points that are no steps of a run. The rest is yet to be filled in."""
        records = cls.blank(np.arange(len(thetas)), thetas.shape[1])
        records.theta[:] = thetas
        return records

    def __len__(self) -> int:
        return len(self.steps)

    def __getitem__(self, index: slice | Steps | Flags) -> "Records":
        return Records(
            self.steps[index],
            self.theta[index],
            self.gradient[index],
            self.cost[index],
            self.score[index],
            self.memory[index],
        )

    @property
    def first(self) -> int:
        return int(self.steps[0])

    @property
    def last(self) -> int:
        return int(self.steps[-1])

    @property
    def fields(self) -> dict[str, Floats]:
        return {name: getattr(self, name) for name in FIELDS}

    @property
    def largest(self) -> float:
        """Of all its numbers. NaN if any is."""
        return float(np.max([abs(values).max(initial=0.0) for values in self.fields.values()]))

    def between(self, first: int, last: int) -> "Records":
        return self[self.steps.searchsorted(first) : self.steps.searchsorted(last, "right")]

    def extended(self, count: int) -> "Records":
        """A copy, with blank records for the following steps."""
        longer = Records.blank(np.arange(self.first, self.last + count + 1), self.theta.shape[1], self.memory.shape[1])
        for name, values in self.fields.items():
            getattr(longer, name)[: len(self)] = values
        return longer


def joined(parts: list[Records]) -> Records:
    return Records(*(np.concatenate([getattr(part, name) for part in parts]) for name in ("steps", *FIELDS)))


def kept_steps(first: int, last: int, start: int, sparse: int = 1) -> Steps | None:
    """Both ends, and the milestones and evenly spaced steps between them, counted from `start`. None if it is all."""
    first, last = first - start, last - start
    stride = 1 << (last * sparse // EVENLY_KEPT).bit_length()
    if stride == 1:
        return None
    milestones = _milestones(sparse)
    milestones = milestones[milestones.searchsorted(first) : milestones.searchsorted(last)]
    return start + _distinct(
        np.concatenate([(first, last), milestones, np.arange(first + -first % stride, last, stride)])
    )


def thinned(records: Records, start: int, spikes: bool, sparse: int = 1) -> Records:
    """The `kept_steps`, and for `spikes` the highest cost between each two.

    `sparse` keeps so many times fewer. It divides PER_DOUBLING, so the powers of two always stay.
    """
    wanted = kept_steps(records.first, records.last, start, sparse) if len(records) > 2 else None
    if wanted is None:
        return records[np.arange(len(records))]  # a copy, so that the buffer behind it can go
    kept = _distinct(records.steps.searchsorted(wanted))
    if spikes:
        cost = records.cost
        rises = np.flatnonzero(np.maximum.reduceat(cost, kept)[:-1] > cost[kept[:-1]])
        if len(rises):
            kept = _distinct(np.append(kept, [kept[i] + cost[kept[i] : kept[i + 1]].argmax() for i in rises]))
    return records[kept]


def _distinct(values: Steps) -> Steps:
    values = np.sort(values)
    return np.compress(np.append(True, values[1:] != values[:-1]), values)
