"""A stretch of a run between two edits. Its past is recomputed from checkpoints, not stored."""

from concurrent.futures import Future

import numpy as np
from numpy.typing import NDArray

from gdtui.engine.background import GATHERER
from gdtui.engine.batches import Schedule
from gdtui.engine.compiler import CHUNK_VISITS, INTERPRETED, Pulse, loops, no_pulse
from gdtui.engine.loop import survey
from gdtui.engine.optimizers import Floats
from gdtui.engine.problem import Problem
from gdtui.engine.regression import Regression, WrongShape
from gdtui.engine.settings import MAX_STEP, Settings
from gdtui.engine.trace import Trace, joined, thinned
from gdtui.errors import InputError

CHUNK_CELLS = 500_000  # of a chunk's log, and of the rows gathered for it
CHUNK_ROWS = 1 << 16  # so that gathering for one chunk overlaps the steps of the one before
CUSTOM_CHUNK = 256  # steps, where the interpreter has to run them
TAIL = 200  # steps that stay at hand behind the latest, for the trail and for stepping back


class Segment:
    """Descends from one record, with one set of settings, as far as it is asked to."""

    def __init__(self, problem: Problem, settings: Settings, schedule: Schedule, marks: Trace) -> None:
        self.problem, self.settings, self.schedule = problem, settings, schedule
        self.start, self.reached = marks.first, marks.last
        self.origin = marks[:1]
        self.wall = MAX_STEP + 1  # the last finite step, once the one after it has been tried
        self.fault = ""  # what stands at the wall, if not overflow
        self.exact = not schedule.size and not (isinstance(problem, Regression) and problem.custom)
        """Whether the log holds the true cost and gradient on all rows."""
        self.verdicts: dict[int, bool] = {}  # whether it had stalled, at each review
        self._marks = [marks]
        self._recent = marks[-1:]
        self._ahead: tuple[int, Future[Floats]] | None = None
        self._rule = settings.rule
        self._visits = max(schedule.size * (problem.size + 1) or problem.step_rows.size, 1)
        longest = CUSTOM_CHUNK if problem.custom else CHUNK_CELLS // marks.log.shape[1]
        if schedule.size:
            longest = min(longest, CHUNK_CELLS // self._visits, CHUNK_ROWS // schedule.size)
        self.chunk = max(min(CHUNK_VISITS // self._visits, longest), 1)

    @classmethod
    def begin(
        cls, problem: Problem, settings: Settings, schedule: Schedule, step: int, theta: Floats, memory: Floats
    ) -> "Segment":
        log = np.concatenate([theta, np.zeros(problem.size + 2), memory])[None]
        segment = cls(problem, settings, schedule, Trace(np.array([step]), log, problem.size))
        rows = segment._rows(step, step)
        with np.errstate(all="ignore"):
            if problem.custom:
                try:
                    problem.custom(log[0], rows)
                except InputError as error:
                    # A user's gradient that fails here stays 0, so the first step finds the fault again and shows it.
                    if isinstance(error, WrongShape) or not isinstance(problem, Regression):
                        raise
            elif schedule.size:
                survey(log, rows, len(rows), problem.model)
            else:
                log[0, : 2 * problem.size + 2] = problem.survey(theta[None])
        if not (np.isfinite(log).all() and np.isfinite(segment.on_all_rows(segment.origin).log).all()):
            raise InputError("the cost or its gradient is not a finite number at these parameters")
        return segment

    @property
    def marks(self) -> Trace:
        """The checkpoints, which are also the thinned history."""
        if len(self._marks) > 1:
            self._marks = [thinned(joined(self._marks), self.start, self.exact)]
        return self._marks[0]

    def window(self, first: int, last: int, pulse: Pulse = no_pulse) -> Trace:
        """Every step from `first` to `last`, as far as they are finite."""
        recent = self._recent
        if first < recent.first or recent.last < min(first - 1, self.reached):
            mark = self.marks.between(self.start, first)[-1:]
            if not mark.first <= recent.last < first:
                self._recent = mark
        while self._recent.last < min(last, self.wall):
            end = self._recent.last
            self._extend(self._recent.between(min(first, end - TAIL), end), min(self.chunk, last - end), pulse)
        return self._recent.between(first, last)

    def on_all_rows(self, trace: Trace, pulse: Pulse = no_pulse) -> Trace:
        """The same steps, with the true cost and gradient in place of a batch's or of the user's code."""
        return trace if self.exact else Trace(trace.steps, self.problem.survey(trace.theta, pulse), trace.size)

    def disagreements(self, step: int) -> NDArray[np.bool_]:
        """For each parameter, whether a user's own gradient differs from the true one on the same rows."""
        problem, here = self.problem, self.window(step, step)
        if not (isinstance(problem, Regression) and problem.custom):
            return np.zeros(problem.size, dtype=bool)
        true = self.on_all_rows(here)
        with np.errstate(all="ignore"):
            if self.schedule.size:
                survey(true.log, rows := self._rows(step, step), len(rows), problem.model)
            rounding = 1e-9 * problem.norms * (abs(here.theta[0]) @ problem.norms + problem.data.spread)
            return np.asarray(abs(here.gradient[0] - true.gradient[0]) > 1e-6 * abs(true.gradient[0]) + rounding)

    def reproduces(self) -> bool:
        """Whether a user's code still gives the costs and gradients of some of the checkpoints."""
        marks, size = self.marks, self.problem.size
        tried = marks[np.unique(np.linspace(0, len(marks) - 1, 16).astype(np.int64))]
        again = Trace(tried.steps, tried.log.copy(), size)
        with np.errstate(all="ignore"):
            for step, record in zip(again.steps.tolist(), again.log, strict=True):
                self._guarded(record, self._rows(step, step))
        failed_before = ~tried.gradient.any(axis=1) & np.isnan(again.cost)
        close = abs(again.log - tried.log) <= 1e-6 * abs(tried.log) + 1e-9 * abs(tried.log[0]).max()
        return bool((close.all(axis=1) | failed_before).all())

    def _rows(self, first: int, last: int) -> Floats:
        if not self.schedule.size:
            return self.problem.step_rows
        assert isinstance(self.problem, Regression)
        return self.problem.rows.take(self.schedule.order(first, last), axis=0)

    def _rows_with_more_coming(self, first: int, last: int) -> Floats:
        """Gathering scattered rows takes as long as the steps, so another thread does it one chunk ahead."""
        ahead, self._ahead = self._ahead, None
        rows = ahead[1].result() if ahead and ahead[0] == first else self._rows(first, last)  # spare rows do no harm
        if self.schedule.size and last - first + 1 == self.chunk and not self.problem.custom:
            self._ahead = last + 1, GATHERER.submit(self._rows, last + 1, last + self.chunk)
        return rows

    def _extend(self, known: Trace, steps: int, pulse: Pulse) -> None:
        problem, batch, held = self.problem, self.schedule.size, len(known)
        work = CHUNK_VISITS if steps == self.chunk else steps * (self._visits + 6)  # after a whole chunk, more follow
        descend = (INTERPRETED if problem.custom else loops(work, pulse)).descend
        log = np.empty((held + steps, known.log.shape[1]))
        log[:held] = known.log
        rows = self._rows_with_more_coming(known.last + 1, known.last + steps)
        left = problem.model.rows - batch * self.schedule.batch_at(known.last + 1)
        # A batch's cost can be finite when the whole table's is not, so batch runs stop a little earlier.
        ceiling = max(1e290, 1e3 * float(abs(self.origin.log).max())) if batch else np.inf
        custom = self._guarded if problem.custom else None
        with np.errstate(all="ignore"):
            done = descend(log[held - 1 :], rows, batch, left, problem.model, self._rule, ceiling, custom) - 1
        trace = Trace(np.arange(known.first, known.last + done + 1), log[: held + done], problem.size)
        if done < steps and trace.last < self.reached:
            raise InputError(f"step {trace.last + 1:,} was taken before, but cannot be taken again")
        if done < steps:
            self.wall = trace.last
        self._recent = trace
        if trace.last > self.reached:
            fresh = trace.between(self.reached + 1, trace.last)
            self._marks.append(thinned(fresh, self.start, self.exact))
            self.reached = trace.last
            if len(self._marks) > 64:
                self._marks = [self.marks]

    def _guarded(self, record: Floats, rows: Floats) -> None:
        assert self.problem.custom is not None
        try:
            self.problem.custom(record, rows)
        except InputError as error:
            self.fault = str(error)
            record[:] = np.nan
