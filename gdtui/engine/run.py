"""A run: its start, and the edits made along the way."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from gdtui.engine.batches import Schedule, Shuffles
from gdtui.engine.compiler import Pulse, no_pulse
from gdtui.engine.data import Data
from gdtui.engine.optimizers import OPTIMIZERS, Floats
from gdtui.engine.problem import Problem
from gdtui.engine.regression import Gradient, Regression
from gdtui.engine.segment import Segment
from gdtui.engine.settings import MAX_STEP, Settings
from gdtui.engine.surface import Surface
from gdtui.engine.trace import Trace
from gdtui.errors import InputError


@dataclass(eq=False)
class Subject:
    """What is descended: a table, perhaps with a user's own gradient, or a surface."""

    source: Data | Surface
    gradient: Gradient | None = None
    _problems: dict[tuple[object, ...], Problem] = field(default_factory=dict)

    def problem(self, settings: Settings) -> Problem:
        if isinstance(self.source, Surface):
            plain = Settings()
            for name in ("scale", "bias", "cost", "l1", "l2", "batch_size"):
                if getattr(settings, name) != getattr(plain, name):
                    raise InputError(f"{name.replace('_', '-')} needs a table, and this cost has no data")
            return self.source
        if settings.shape not in self._problems:
            self._problems[settings.shape] = Regression(self.source, settings, self.gradient)
        return self._problems[settings.shape]

    def schedule(self, settings: Settings, step: int = 0, epoch: int = 0) -> Schedule:
        if isinstance(self.source, Data) and settings.batch_size and settings.batch_size < self.source.rows:
            return Schedule(step, epoch, settings.batch_size, Shuffles(self.source.rows, settings.seed))
        return Schedule(step, epoch)


@dataclass(eq=False)
class Run:
    subject: Subject
    home: tuple[Settings, Floats]  # the starting line, with the settings in whose units it is
    segments: list[Segment]  # each holds until the next one starts; branches share their common past
    position: int = 0
    end: int = 0  # the furthest step visited

    @classmethod
    def begin(cls, subject: Subject, settings: Settings, home: tuple[Settings, Floats]) -> "Run":
        problem = subject.problem(settings)
        theta = problem.adopt(home[1], subject.problem(home[0]))
        memory = np.zeros(OPTIMIZERS[settings.optimizer].memory_size(problem.size))
        return cls(subject, home, [Segment.begin(problem, settings, subject.schedule(settings), 0, theta, memory)])

    def edited(self, settings: Settings, theta: Floats | None = None) -> "Run":
        """The run that shares this one's past, and differs from the current step on."""
        step, old = self.position, self.segment(self.position)
        problem, here = self.subject.problem(settings), old.window(step, step)
        theta = problem.adopt(here.theta[0], old.problem) if theta is None else theta
        memory = here.memory[0]
        if problem is not old.problem or settings.optimizer != old.settings.optimizer:
            memory = np.zeros(OPTIMIZERS[settings.optimizer].memory_size(problem.size))
        schedule = old.schedule
        if (settings.batch_size, settings.seed) != (old.settings.batch_size, old.settings.seed):
            schedule = self.subject.schedule(settings, step, schedule.epoch_at(step))
        past = [segment for segment in self.segments if segment.start < step]
        new = Segment.begin(problem, settings, schedule, step, theta, memory)
        return Run(self.subject, self.home, [*past, new], step, step)

    def segment(self, step: int) -> Segment:
        return self.segments[bisect_right(self.segments, step, key=lambda segment: segment.start) - 1]

    def spans(self, first: int = 0, last: int = MAX_STEP) -> Iterator[tuple[Segment, int, int]]:
        """Each segment that holds some of these steps, with the first and last of them."""
        stops = [segment.start - 1 for segment in self.segments[1:]] + [MAX_STEP]
        for segment, stop in zip(self.segments, stops, strict=True):
            if max(first, segment.start) <= min(last, stop):
                yield segment, max(first, segment.start), min(last, stop)

    def chunks(self, first: int, last: int, pulse: Pulse, size: int = MAX_STEP) -> Iterator[tuple[Segment, Trace]]:
        """Every step from `first` to `last`, as far as they are finite, in chunks that grow from `size`."""
        for segment, start, stop in self.spans(first, last):
            while start <= min(stop, segment.wall):
                pulse()
                size = min(size, segment.chunk)
                trace = segment.window(start, min(start + size - 1, stop), pulse)
                if len(trace):
                    yield segment, trace
                start, size = start + size, 4 * size

    def marks(self, last: int) -> Iterator[tuple[Segment, Trace]]:
        """The kept steps up to `last`."""
        for segment, first, stop in self.spans(0, last):
            yield segment, segment.marks.between(first, stop)

    def cost_at(self, step: int, pulse: Pulse = no_pulse) -> float:
        """NaN before the start."""
        if step < 0:
            return np.nan
        segment = self.segment(step)
        return float(segment.on_all_rows(segment.window(step, step, pulse), pulse).cost[0])

    def epoch_start(self, epoch: int) -> int:
        for segment, first, last in self.spans():
            schedule = segment.schedule
            if schedule.epoch_at(last + 1) >= epoch:
                return max(first, schedule.step + (epoch - schedule.epoch) * schedule.per_epoch)
        return MAX_STEP
