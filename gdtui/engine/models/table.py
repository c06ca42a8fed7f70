"""What all models of a table share. Each of its rows is the features, then a 1 if there is a bias, then the target."""

from functools import cached_property
from typing import Any

import numpy as np

from gdtui.engine.activations import sigmoid
from gdtui.engine.arrays import Floats, Steps
from gdtui.engine.costs import COSTS, Cost, softmax
from gdtui.engine.data import Data
from gdtui.engine.interrupt import CheckCancel, never_cancel, patiently
from gdtui.engine.models.model import Model
from gdtui.engine.models.scaling import Scaling
from gdtui.engine.parameters import Parameters
from gdtui.engine.settings import Settings
from gdtui.engine.training import Training
from gdtui.errors import InputError, quote
from gdtui.figures import listed

SAMPLE = 1000  # the most rows behind a picture, where the table cannot be compressed
MOST_CLASSES = 1000
PIECE = 1_000_000  # losses that are worked out at a time


class TableModel(Model):
    data: Training
    cost: Cost

    def __init__(self, parameters: Parameters, data: Training, settings: Settings, sample: int = SAMPLE) -> None:
        super().__init__(parameters)
        self.data, self.cost, self.cost_name = data, COSTS[settings.cost], settings.cost
        self.l1, self.l2, self.scaled = settings.l1, settings.l2, settings.scale
        line = Parameters.linear(data.width, settings.bias)
        self.scaling = Scaling.standard(data, line) if self.scaled else Scaling.none(line)
        self.classes = classes_for(self.cost, data.whole)
        """The target's values, if it is classified."""
        self.score_name = "accuracy" if self.classes else "mse"
        self._sample_size = sample
        self.sampled = sample if data.rows > sample else 0
        self.val_sampled = sample if data.held_out and data.held_out.rows > sample else 0

    @property
    def table(self) -> "TableModel":
        return self

    @property
    def score_names(self) -> tuple[str, ...]:
        names = ("accuracy",) if self.classes else ("mse", "r2")
        return (*names, "val_cost") if self.data.held_out else names

    @property
    def is_flexible(self) -> bool:
        """Whether it can follow its rows' noise. A line needs many weights for that."""
        return not self.convex or self.size >= 0.1 * self.data.rows

    # Predictions and costs.

    def predict(self, theta: Floats, rows: Floats) -> Floats:
        """Each row's z."""
        raise NotImplementedError

    def outputs(self, theta: Floats, x: Floats) -> Floats:
        """The same, for features that are not yet scaled."""
        with np.errstate(all="ignore"):
            return self.predict(theta, self._prepared(np.column_stack([x, np.ones((len(x), 2))])))

    def probabilities(self, z: Floats) -> Floats:
        """With a column for each class."""
        with np.errstate(all="ignore"):
            return np.asarray(softmax(z)) if self.cost.multiclass else np.column_stack([sigmoid(-z), sigmoid(z)])

    def likeliest(self, z: Floats) -> Steps:
        return np.asarray(z.argmax(axis=1)) if self.cost.multiclass else (z > 0).astype(np.int64)

    def score_sum(self, z: Floats, y: Floats) -> float:
        """The number of rows that are right, or the sum of the squared errors."""
        return float(np.count_nonzero(self.likeliest(z) == y) if self.classes else (z - y) @ (z - y))

    def losses(self, thetas: Floats, rows: Floats) -> Floats:
        """Of each row, at each point."""
        losses = [self.cost.loss(self.predict(theta, rows), rows[:, -1]) for theta in thetas]
        return np.reshape(losses, (len(thetas), len(rows)))

    def penalty(self, thetas: Floats) -> Floats | float:
        if not (self.l1 or self.l2):
            return 0.0
        w = thetas[..., self.parameters.penalised]
        return np.asarray((self.l2 * w * w + self.l1 * abs(w)).sum(axis=-1))

    def ridge_gradient(self, theta: Floats) -> Floats:
        """The l1 penalty has no slope at 0, so the loop applies it by shrinking instead."""
        return np.where(self.parameters.penalised, 2 * self.l2 * theta, 0.0)

    def costs(self, thetas: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return np.asarray(self.losses(thetas, self.sample).mean(axis=1) + self.penalty(thetas))

    def val_costs(self, thetas: Floats, check_cancel: CheckCancel = never_cancel, rough: bool = False) -> Floats:
        """Without penalties. The held-out rows are in random order, so the first of them are a sample."""
        costs = np.full(len(thetas), np.nan)
        if self.data.held_out:
            rows = self.held_out_rows[: self.val_sampled] if rough and self.val_sampled else self.held_out_rows
            count = max(PIECE // (len(rows) * max(self.size // 16, 1)), 1)
            for first in range(0, len(thetas), count):
                check_cancel()
                with np.errstate(all="ignore"):
                    costs[first : first + count] = self.losses(thetas[first : first + count], rows).mean(axis=1)
        return costs

    def r2(self, mse: Any) -> Any:
        """The share of the target's variance that is explained. NaN if it has none."""
        spread = self.data.std[-1] or np.nan
        with np.errstate(all="ignore"):
            return 1 - mse / spread / spread

    @cached_property
    def best_constant(self) -> Floats:
        """The z that does best without looking at the features, with a number for each output."""
        y = self.rows[:, -1]
        if not self.classes:
            return np.array([y.mean() if self.cost.curvature else np.median(y)])
        shares = np.maximum(np.bincount(y.astype(np.intp), minlength=len(self.classes)) / len(y), 1e-7)
        odds: Floats = np.log(shares)
        return odds - odds.mean() if self.cost.multiclass else odds[1:] - odds[:1]

    @cached_property
    def baseline(self) -> float:
        """The cost of the best constant, which any model should beat."""
        y = self.rows[:, -1]
        z = np.tile(self.best_constant, (len(y), 1))
        with np.errstate(all="ignore"):
            return float(self.cost.loss(z if self.cost.multiclass else z[:, 0], y).mean())

    # Its rows.

    def coded(self, y: Floats) -> Floats:
        """The target as the cost takes it: classes are counted from 0."""
        return np.searchsorted(self.classes, y).astype(float) if self.classes else y

    @cached_property
    def _is_recoded(self) -> bool:
        return self.classes not in (None, tuple(range(len(self.classes or ()))))

    def _prepared(self, rows: Floats) -> Floats:
        if self.scaled or self._is_recoded:
            rows = self.scaling.applied(rows)
            rows[:, -1] = self.coded(rows[:, -1])
        return self.scaling.trimmed(rows)

    def _shared_rows(self, data: Data) -> Floats:
        key = data is self.data, self.scaled, self.scaling.parameters.has_bias, self._is_recoded
        if key not in self.data.prepared:
            self.data.prepared[key] = patiently(self._prepared, data.table, is_long=data.table.size > 10_000_000)
        return self.data.prepared[key]

    @cached_property
    def rows(self) -> Floats:
        return self._shared_rows(self.data)

    @cached_property
    def held_out_rows(self) -> Floats:
        assert self.data.held_out is not None
        return self._shared_rows(self.data.held_out)

    def rows_at(self, index: Steps) -> Floats:
        return self._prepared(self.data.table[index])

    @cached_property
    def sample_index(self) -> Steps:
        if self.data.rows <= self._sample_size:
            return np.arange(self.data.rows)
        return np.random.default_rng(0).choice(self.data.rows, self._sample_size, replace=False)

    @cached_property
    def sample(self) -> Floats:
        return self.rows_at(self.sample_index)


def classes_for(cost: Cost, data: Data) -> tuple[float, ...] | None:
    """InputError if the target does not suit the cost."""
    target = quote(data.target)
    if not cost.multiclass and len(data.labels) > 2:
        found = listed([quote(label) for label in data.labels])
        raise InputError(f"the target {target} is text with more than two values ({found}), which needs cost softmax")
    if not cost.classifies:
        return None
    count = len(data.classes)
    are_classes = 2 <= count <= MOST_CLASSES and (count <= 20 or 2 * count <= data.rows)
    if not cost.multiclass and count != 2:
        hint = "; --cost softmax takes more" if are_classes else ""
        raise InputError(f"the logistic cost needs a target with two values, but {target} has {count:,}{hint}")
    if not are_classes:
        raise InputError(
            f"the softmax cost needs a target with 2 to {MOST_CLASSES:,} classes that repeat, "
            f"but {target} has {count:,} in {data.rows:,} rows; choose another with -y, or use --cost mse"
        )
    return tuple(data.classes.tolist())
