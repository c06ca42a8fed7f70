"""A stretch of a boosting run. A tree takes long to fit and little room to keep, so its past is kept."""

from collections.abc import Sequence
from copy import copy as shallow_copy
from typing import NamedTuple

import numpy as np

from gdtui.engine.arrays import Floats, Steps
from gdtui.engine.interrupt import CheckCancel, never_cancel, patiently
from gdtui.engine.models.boosting import Boosting, Singles, Tree, singles
from gdtui.engine.models.model import Model
from gdtui.engine.parameters import norm
from gdtui.engine.records import Records, joined
from gdtui.engine.replay.batches import Batches
from gdtui.engine.replay.segment import Segment
from gdtui.engine.settings import Settings
from gdtui.errors import InputError

EVERY = 16  # trees, between the sums that are kept for a picture's rows
PICTURES, PICTURE_ROWS = 8, 20_000  # the most sets of rows for which they are kept, and the largest


class Predictions(NamedTuple):
    training: Floats
    held_out: Floats


class BoostedSegment(Segment):
    model: Boosting

    def __init__(self, model: Boosting, settings: Settings, start: int, trees: Sequence[Tree]) -> None:
        """`trees` has at least those before `start`. Later ones are taken as they are, and not fitted again."""
        self.model, self.trees = model, list(trees)
        held_out = model.data.held_out
        self._held_out = (singles(held_out.x), model.coded(held_out.y)) if held_out else (model.x[:0], model.y[:0])
        self._sums: dict[bytes, dict[int, Floats]] = {}
        self._latest = Predictions(self._sum(start, model.x), self._sum(start, self._held_out[0]))
        self._extras: dict[int, tuple[float, float]] = {}  # each step's val_cost and gradient norm
        with np.errstate(all="ignore"):
            self.recent = self._record(start, self._latest)
        if not np.isfinite(self.recent.largest):
            raise InputError("the cost or its gradient is not a finite number at these predictions")
        super().__init__(model, settings, Batches(), self.recent)
        if fault := self.usable_alphas(start, 1)[1]:
            raise InputError(fault)
        self._random, self._drawn = np.random.RandomState(model.seed), 0

    def copy(self, model: Model) -> "BoostedSegment":
        copy = shallow_copy(self)
        copy.trees, copy._extras, copy._sums = self.trees[:], dict(self._extras), {}
        copy.stall_reviews, copy._random, copy._drawn = {}, np.random.RandomState(self.model.seed), 0
        return copy

    @property
    def checkpoints(self) -> Records:
        return self._thinned(self.recent)

    def window(self, first: int, last: int, check_cancel: CheckCancel = never_cancel) -> Records:
        new: list[Records] = []
        with self._lock:
            try:
                while self.reached < min(last, self.last_finite):
                    check_cancel()
                    with np.errstate(all="ignore"):
                        new += self._step()
            finally:
                if new:
                    self.recent = joined([self.recent, *new])
            return self.recent.between(first, last)

    def _step(self) -> list[Records]:
        """The next record, unless the run ends here."""
        step, (alphas, self.fault) = self.reached, self.usable_alphas(self.reached, 1)
        if not self.fault:
            tree, leaves = self._tree(step, float(alphas[0]))
            z = self._latest.training + tree.alpha * tree.value[leaves]
            latest = Predictions(z, self._latest.held_out + tree.moves(self._held_out[0]))
            record = self._record(step + 1, latest)
            if record.cost[0] + record.score[0] < 1e300:
                self.trees[step : step + 1], self._latest, self.reached = [tree], latest, step + 1
                return [record]
        self.last_finite = step
        return []

    def _tree(self, step: int, alpha: float) -> tuple[Tree, Steps]:
        if step < len(self.trees):
            return self.trees[step], self.trees[step].leaves(self.model.x)
        # One generator serves all the trees, as in scikit-learn, and each takes one number from it.
        if self._drawn != step:
            self._random = np.random.RandomState(self.model.seed)  # an abandoned tree may still use the old one
            self._random.randint(0, 2**31 - 1, step)
        self._drawn = step + 1
        is_long = self.model.visits() > 20_000_000
        return patiently(self.model.grow, self._latest.training, alpha, self._random, is_long=is_long)

    def _record(self, step: int, z: Predictions) -> Records:
        """The gradient is that of each row's own loss."""
        model, y = self.model, self._held_out[1]
        record, slopes = Records.blank(np.array([step]), model.size), model.cost.slope(z.training, model.y)
        record.theta[0], record.gradient[0] = z.training[: model.size], slopes[: model.size]
        record.cost[0] = model.cost.loss(z.training, model.y).mean()
        record.score[0] = model.score_sum(z.training, model.y) / len(model.y)
        self._extras[step] = model.cost.loss(z.held_out, y).mean() if len(y) else np.nan, norm(slopes)
        return record

    def _sum(self, count: int, x: Singles) -> Floats:
        """The start, and the moves of the first trees. A screen asks for the same rows at every step."""
        sums: dict[int, Floats] = {}
        if len(x) <= PICTURE_ROWS:
            key = x.tobytes()
            sums = self._sums[key] = self._sums.pop(key, sums)
            if len(self._sums) > PICTURES:
                del self._sums[next(iter(self._sums))]
        known = max((kept for kept in sums if kept <= count), default=0)
        z = sums[known] if known else np.full(len(x), self.model.best_constant[0])
        for step in range(known, count):
            z = z + self.trees[step].moves(x)
            if (step + 1) % (EVERY * (1 + step // 2048)) == 0 and len(x) <= PICTURE_ROWS:
                sums[step + 1] = z
        return z

    def outputs(self, step: int, x: Floats) -> Floats:
        return self._sum(step, singles(x))

    def val_costs(self, records: Records, check_cancel: CheckCancel = never_cancel, rough: bool = False) -> Floats:
        return np.array([self._extras[step][0] for step in records.steps.tolist()])

    def gradient_norms(self, steps: Steps) -> Floats:
        return np.array([self._extras[step][1] for step in steps.tolist()])


def trees_of(segment: Segment | None) -> list[Tree]:
    """Tree k leads from step k to the next."""
    return segment.trees if isinstance(segment, BoostedSegment) else []
