"""A stretch of a run between two edits. Its past is recomputed from checkpoints, not stored."""

from collections.abc import Iterator
from concurrent.futures import Future
from functools import cached_property
from threading import RLock

import numpy as np

from gdtui.engine.arrays import Flags, Floats, Steps
from gdtui.engine.interrupt import CheckCancel, never_cancel
from gdtui.engine.models.compiler import CHUNK_VISITS
from gdtui.engine.models.model import Model
from gdtui.engine.models.own_gradient import WrongShape
from gdtui.engine.records import EVENLY_KEPT, Records, joined, kept_steps, thinned
from gdtui.engine.replay.background import GATHERER
from gdtui.engine.replay.batches import Batches, Rows
from gdtui.engine.settings import MAX_STEP, SCHEDULE_NAMES, Settings
from gdtui.errors import InputError
from gdtui.expressions import parse

CHUNK_CELLS = 500_000  # of a chunk's records, and of the rows gathered for it
CHUNK_ROWS = 1 << 16  # so that gathering for one chunk overlaps the steps of the one before
INTERPRETED_CHUNK = 256  # steps
TAIL = 16, 200  # the fewest and the most steps that stay at hand behind the latest, for the trail and for stepping back
LEAP = EVENLY_KEPT  # steps, from which some are left out of the checkpoints
TAIL_CELLS = 100_000


class Segment:
    """Descends from one record, with one set of settings, as far as it is asked to."""

    def __init__(self, model: Model, settings: Settings, batches: Batches, checkpoints: Records) -> None:
        self.model, self.settings, self.batches = model, settings, batches
        self.start, self.reached = checkpoints.first, checkpoints.last
        self.origin = checkpoints[:1]
        self.last_finite = MAX_STEP + 1  # known once the step after it has been tried
        self.fault = ""  # why that step failed, if not by overflow
        self.exact = not (batches.size or model.own_gradient)
        """Whether the records hold the true cost and gradient on all rows."""
        self._schedule = parse(settings.schedule, SCHEDULE_NAMES) if settings.schedule else None
        self.stall_reviews: dict[int, bool] = {}  # whether it was getting nowhere, at each step reviewed
        self._checkpoints = [checkpoints]
        self.recent = checkpoints[-1:]
        """The steps in a row that were last asked for."""
        self._lock = RLock()  # a state reads its fields when it is asked, which may be on any thread
        self._rows_ahead: tuple[range, Future[Rows]] | None = None
        cells = sum(values.size for values in self.origin.fields.values())
        self.chunk_size = self._choose_chunk_size(cells)
        leap_size = min(CHUNK_ROWS, CHUNK_CELLS // (model.size + 1))
        self._leaps = leap_size > LEAP and model.can_leap(settings)
        self._leap_size = leap_size if self._leaps else self.chunk_size
        self._tail = int(np.clip(TAIL_CELLS // cells, *TAIL))
        # A large network keeps fewer checkpoints, which it can since its stall is not told from them.
        self._sparse = 1
        if model.levels_off and cells > 2_000:
            self._sparse = 8 if cells <= 30_000 else 16

    @cached_property
    def _ceiling(self) -> float:
        """A batch's cost can be finite when the whole table's is not, so batch runs stop a little earlier."""
        return max(1e290, 1e3 * self.origin.largest) if self.batches.size else np.inf

    def _choose_chunk_size(self, cells: int) -> int:
        model, batch = self.model, self.batches.size
        limits = [CHUNK_VISITS // model.visits(batch), CHUNK_CELLS // cells]
        if not model.compiled:
            limits.append(INTERPRETED_CHUNK)
        if batch and model.data:
            limits += [CHUNK_CELLS // (batch * (model.data.width + 2)), CHUNK_ROWS // batch]
        return max(min(limits), 1)

    @classmethod
    def begin(
        cls, model: Model, settings: Settings, batches: Batches, step: int, theta: Floats, memory: Floats | None = None
    ) -> "Segment":
        """The optimizer starts afresh, unless it is given its `memory`."""
        record = Records.blank(np.array([step]), model.size, len(settings.method.memory))
        record.theta[0], record.gradient[0], record.cost[0] = theta, 0.0, 0.0
        record.memory[0] = 0.0 if memory is None else memory
        segment = cls(model, settings, batches, record)
        try:
            with np.errstate(all="ignore"):
                model.measure(record, segment.rows(step, step))
        except InputError as error:
            # A user's gradient that fails here stays 0, so the first step finds the fault again and shows it.
            if isinstance(error, WrongShape) or not model.own_gradient:
                raise
        is_modest = model.linear and all(x < 1e30 for x in (model.linear.data.largest, record.largest))
        if not (is_modest or np.isfinite([record.largest, segment.on_all_rows(record).largest]).all()):
            raise InputError("the cost or its gradient is not a finite number at these parameters")
        if fault := segment.usable_alphas(step, 1)[1]:
            raise InputError(fault)
        return segment

    def copy(self, model: Model) -> "Segment":
        """One that can run on without touching this one's checkpoints."""
        return Segment(model, self.settings, self.batches, self.checkpoints)

    def alphas(self, steps: Steps) -> Floats:
        """What the update after each of these steps uses."""
        if self._schedule is None:
            return np.full(len(steps), self.settings.alpha)
        epochs = self.batches.epoch_at(steps)
        values = {"alpha": np.float64(self.settings.alpha), "step": steps.astype(float), "epoch": epochs.astype(float)}
        return np.asarray(self._schedule(values) + np.zeros(len(steps)))

    def usable_alphas(self, first: int, count: int) -> tuple[Floats, str]:
        """From this step on, up to any that cannot be a learning rate, and then what is wrong with that."""
        alphas = self.alphas(np.arange(first, first + count))
        if self._schedule is None or (usable := (alphas >= 0) & (alphas < np.inf)).all():
            return alphas, ""
        k = int(usable.argmin())
        return alphas[:k], f"the schedule gives {alphas[k]:.4g} at step {first + k:,}, but alpha must be 0 or more"

    # What the model makes of other rows. It takes a segment to say, since boosting's trees are not in its records.

    def outputs(self, step: int, x: Floats) -> Floats:
        """The model's z for these features, which are not yet scaled."""
        assert self.model.table is not None
        return self.model.table.outputs(self.window(step, step).theta[0], x)

    def val_costs(self, records: Records, check_cancel: CheckCancel = never_cancel, rough: bool = False) -> Floats:
        """On the held-out rows or, if `rough`, a sample of them. NaN if there are none."""
        if self.model.table is None:
            return np.full(len(records), np.nan)
        return self.model.table.val_costs(records.theta, check_cancel, rough)

    def gradient_norms(self, steps: Steps) -> Floats | None:
        """If the records hold only a part of the gradient."""
        return None

    @property
    def checkpoints(self) -> Records:
        """They are also the thinned history."""
        with self._lock:
            if len(self._checkpoints) > 1:
                self._checkpoints = [self._thinned(joined(self._checkpoints))]
            return self._checkpoints[0]

    def _thinned(self, records: Records) -> Records:
        return thinned(records, self.start, spikes=self.exact, sparse=self._sparse)

    def advance(self, last: int, check_cancel: CheckCancel) -> Iterator[int]:
        """On to this step, as far as the steps are finite, telling of each place at which it could stay."""
        while self.reached < min(last, self.last_finite):
            count = min(self._leap_size, last - self.reached)
            with self._lock:
                if self._leaps and self.recent.last == self.reached and last - self.reached - count >= self._tail:
                    check_cancel()
                    self._leap(count, check_cancel)
                else:
                    self.window(self.reached + count, self.reached + count, check_cancel)
            yield self.reached

    def window(self, first: int, last: int, check_cancel: CheckCancel = never_cancel) -> Records:
        """Every step from `first` to `last`, as far as they are finite."""
        with self._lock:
            recent = self.recent
            if first < recent.first or recent.last < min(first - 1, self.reached):
                checkpoint = self.checkpoints.between(self.start, first)[-1:]
                if not checkpoint.first <= recent.last < first:
                    self.recent = checkpoint
            while (end := self.recent.last) < min(last, self.last_finite):
                check_cancel()
                if self._leaps and first - self._tail - end > LEAP:
                    self._leap(min(self._leap_size, first - self._tail - end), check_cancel)
                    continue
                steps = min(self.chunk_size, last - end)
                known = self.recent.between(min(first, end - max(self._tail - steps, 0)), end)
                self._extend(known, steps, check_cancel)
            return self.recent.between(first, last)

    def on_all_rows(self, records: Records, check_cancel: CheckCancel = never_cancel) -> Records:
        """The same steps, with the true cost and gradient in place of a batch's or of the user's code."""
        if self.exact:
            return records
        measured = self.model.evaluate(records.theta, check_cancel)
        measured.steps = records.steps
        return measured

    def disagreements(self, step: int) -> Flags:
        """For each parameter, whether a user's own gradient differs from the true one on the same rows."""
        here = self.window(step, step)
        batch = self.rows(step, step).values if self.batches.size and self.model.own_gradient else None
        return self.model.disagreements(here.theta[0], here.gradient[0], batch)

    def reproduces(self) -> bool:
        """Whether a user's code still gives the costs and gradients of some of the checkpoints."""
        checkpoints, noise = self.checkpoints, 1e-9 * self.origin.largest
        for k in np.unique(np.linspace(0, len(checkpoints) - 1, 16).astype(int)):
            step, theta = int(checkpoints.steps[k]), checkpoints.theta[k]
            before = np.append(checkpoints.cost[k], checkpoints.gradient[k])
            try:
                with np.errstate(all="ignore"):
                    now = np.append(*self.model.cost_and_gradient(theta, self.rows(step, step).values))
            except InputError:
                now = np.zeros(len(before))  # as `begin` leaves it
            if not np.allclose(now, before, rtol=1e-6, atol=noise):
                return False
        return True

    def rows(self, first: int, last: int) -> Rows:
        """Those that the gradients of these steps use."""
        if not self.batches.size:
            return Rows(self.model.step_rows)
        return self.batches.gather(self.model.rows, first, last)

    def _rows_with_more_coming(self, first: int, last: int) -> Rows:
        """Gathering scattered rows takes as long as the steps, so another thread does it one chunk ahead."""
        ahead, self._rows_ahead, count = self._rows_ahead, None, last - first + 1
        is_gathered = ahead and ahead[0].start == first and last in ahead[0]  # spare rows do no harm
        rows = ahead[1].result() if ahead and is_gathered else self.rows(first, last)
        if self.batches.size and self.model.compiled and count >= self.chunk_size:
            self._rows_ahead = range(last + 1, last + count + 1), GATHERER.submit(self.rows, last + 1, last + count)
        return rows

    def _leap(self, count: int, check_cancel: CheckCancel) -> None:
        """On by so many steps, of which only the checkpoints are written down. Near an overflow it gives that up."""
        known = self.recent[-1:]
        steps = kept_steps(known.last, known.last + count, self.start)
        assert steps is not None
        records = known.extended(len(steps) - 1)
        records.steps, rows = steps, self._rows_with_more_coming(known.last + 1, known.last + count)
        with np.errstate(all="ignore"):
            done = self.model.descend(self.settings, rows, self.alphas(steps[1:]), records, 1e200, check_cancel)
        self._leaps = done.steps == len(steps) - 1
        if self._leaps:
            self.recent = records[-1:]
            self._keep(records)

    def _extend(self, known: Records, steps: int, check_cancel: CheckCancel) -> None:
        alphas, fault = self.usable_alphas(known.last, steps)
        records = known.extended(len(alphas))
        rows = self._rows_with_more_coming(known.last + 1, known.last + steps)
        with np.errstate(all="ignore"):
            unfilled = records[len(known) - 1 :]
            done = self.model.descend(self.settings, rows, alphas, unfilled, self._ceiling, check_cancel)
        self.recent = records = records[: len(known) + done.steps]
        if done.steps < steps:
            if records.last < self.reached:
                raise InputError(f"step {records.last + 1:,} was taken before, but cannot be taken again")
            self.last_finite, self.fault = records.last, fault if done.steps == len(alphas) else done.fault
        self._keep(records)

    def _keep(self, records: Records) -> None:
        if records.last > self.reached:
            self._checkpoints.append(self._thinned(records.between(self.reached + 1, records.last)))
            self.reached = records.last
            if len(self._checkpoints) > 64:
                self._checkpoints = [self.checkpoints]
