"""The model X w + b, on a table. Each of its rows is the features, then a 1 for b if there is one, then the target."""

import math
from functools import cached_property

import numpy as np

from gdtui.engine import loop
from gdtui.engine.arrays import Flags, Floats, Steps, place_of_lowest
from gdtui.engine.interrupt import CheckCancel, check_current, never_cancel, on_matrix, patiently
from gdtui.engine.matrices import WIDE
from gdtui.engine.models import compiler, linear_kernel
from gdtui.engine.models.bowl import Bowl
from gdtui.engine.models.curvature import Curvature
from gdtui.engine.models.model import TOLERANCE, Model, points_along
from gdtui.engine.models.table import TableModel
from gdtui.engine.parameters import Parameters
from gdtui.engine.records import Records
from gdtui.engine.replay.batches import Rows
from gdtui.engine.settings import Settings
from gdtui.engine.training import Training
from gdtui.figures import figure, signed

TINY = 16  # so few rows are left uncompressed, so that a perfect fit shows exactly 0


class Linear(TableModel):
    has_cost = convex = compiled = True

    def __init__(self, data: Training, settings: Settings) -> None:
        super().__init__(Parameters.linear(data.width, settings.bias), data, settings)
        self._spec = linear_kernel.spec(self.parameters, settings, data.rows)
        if self.cost.squared:
            self.sampled = self.val_sampled = 0

    # The cost and the gradient.

    def predict(self, thetas: Floats, rows: Floats) -> Floats:
        return thetas @ rows[:, :-1].T

    def cost_and_gradient(self, theta: Floats, rows: Floats) -> tuple[float, Floats]:
        x, y = rows[:, :-1], rows[:, -1]
        predictions = self.predict(theta, rows)
        cost = self.cost.loss(predictions, y).mean() + self.penalty(theta)
        gradient = x.T @ self.cost.slope(predictions, y) / len(y) + self.ridge_gradient(theta)
        return float(cost), gradient

    def losses(self, thetas: Floats, rows: Floats) -> Floats:
        return np.asarray(self.cost.loss(self.predict(thetas, rows), rows[:, -1]))

    def costs(self, thetas: Floats) -> Floats:
        if not self.cost.squared:
            return super().costs(thetas)
        with np.errstate(all="ignore"):
            return np.asarray(self.losses(thetas, self.compressed).sum(axis=1) / self.data.rows + self.penalty(thetas))

    def val_costs(self, thetas: Floats, check_cancel: CheckCancel = never_cancel, rough: bool = False) -> Floats:
        held_out = self.data.held_out
        if not (self.cost.squared and held_out and held_out.rows > TINY):
            return super().val_costs(thetas, check_cancel, rough)
        with np.errstate(all="ignore"):
            return np.asarray(self.losses(thetas, self.scaling.compressed(held_out)).sum(axis=1) / held_out.rows)

    # The same, and the loop, in the tuned kernel.

    def evaluate(self, thetas: Floats, check_cancel: CheckCancel = never_cancel) -> Records:
        records, rows = Records.at(thetas), self._exact_rows
        evaluate = compiler.LINEAR.kernels(len(records) * rows.size, check_cancel).evaluate
        piece = max(compiler.CHUNK_VISITS // rows.size, 1)
        with np.errstate(all="ignore"):
            for first in range(0, len(records), piece):
                check_cancel()
                evaluate(linear_kernel.log_of(records[first : first + piece]), rows, self.data.rows, self._spec)
        return records

    def measure(self, record: Records, rows: Rows) -> None:
        count = len(rows.values) if rows.batch_size else self.data.rows
        evaluate = compiler.LINEAR.kernels(rows.values.size, check_current).evaluate
        evaluate(linear_kernel.log_of(record), rows.values, count, self._spec)

    def descend(
        self, settings: Settings, rows: Rows, alphas: Floats, records: Records, ceiling: float, check: CheckCancel
    ) -> loop.Progress:
        visits = (self.visits(rows.batch_size) + 6) * (records.last - records.first) // max(len(alphas), 1)
        steps = compiler.LINEAR.descend(self._spec, settings, rows, alphas, records, ceiling, visits, check)
        return loop.Progress(steps)

    def can_leap(self, settings: Settings) -> bool:
        is_plain = settings.method.plain and not (settings.schedule or self.l1 or self.l2 or self.own_gradient)
        return is_plain and settings.batch_size == 1 and settings.uses_batches(self.data) and self.data.largest < 1e30

    # Its rows.

    @cached_property
    def compressed(self) -> Floats:
        """At most d + 2 rows that stand for all of them, under squared error."""
        return self.rows if self.data.rows <= TINY else self.scaling.compressed(self.data)

    @property
    def _exact_rows(self) -> Floats:
        return self.compressed if self.cost.squared else self.rows

    @property
    def step_rows(self) -> Floats:
        return self._exact_rows

    # Its units.

    def to_original(self, thetas: Floats) -> Floats:
        return self.scaling.to_original(thetas) if self.scaled else thetas

    def adopt(self, thetas: Floats, other: Model) -> Floats:
        if (other.scaled, other.parameters) == (self.scaled, self.parameters):
            return thetas
        line = other.to_original(thetas)
        return self.scaling.from_original(other.parameters.weights_of(line), other.parameters.bias_of(line))

    @property
    def sensitivity(self) -> Floats:
        return self.bowl.sensitivity

    def unit(self, j: int) -> float:
        return (1.0 if self.classes else self.data.spread) / float(self.sensitivity[j])

    def feature(self, j: int) -> str | None:
        return self.data.features[j] if self.parameters.is_weight(j) else None

    # On the whiteboard.

    def worked_rows(self, theta: Floats, index: Steps, j: int) -> dict[str, Floats]:
        """These rows' x, y, prediction, error and cost, and their pull on parameter `j`."""
        rows = self.rows_at(index)
        x, y = rows[:, j], rows[:, -1]
        with np.errstate(all="ignore"):
            z = self.predict(theta, rows)
            slopes = self.cost.slope(z, y)
            prediction, error = (y + slopes, slopes) if self.classes else (z, z - y)
            cost, pull = self.cost.loss(z, y), slopes * x
        return {"x": x, "y": y, "prediction": prediction, "error": error, "cost": cost, "pull": pull}

    def written(self, theta: Floats) -> str:
        """The prediction, with these numbers in it."""
        w, b = self.parameters.w_and_b(theta)
        digits = 6 if len(w) == 1 else 4
        terms = [f"{figure(w[0], digits)} × x"] if len(w) == 1 else [f"{figure(w[0])} × x0", f"{signed(w[1])} × x1"]
        if len(w) > 2:
            terms.append("…")
        if b is not None:
            terms.append(signed(b, digits))
        return f"sigmoid({' + '.join(terms)})" if self.classes else " + ".join(terms)

    # Its shape.

    @property
    def linear(self) -> "Linear":
        return self

    @cached_property
    def bowl(self) -> Bowl:
        return Bowl(self.data, self.scaling, self.compressed, self.cost, self.l2)

    @property
    def curvature(self) -> Curvature:
        return self.bowl.curvature

    def bends(self, z: Floats, y: Floats) -> Floats:
        """The second derivative of each row's loss."""
        if self.cost.squared:
            return np.full(len(y), self.cost.curvature)
        nudge = 1e-4 * (1.0 if self.classes else self.data.spread)
        return np.asarray((self.cost.slope(z + nudge, y) - self.cost.slope(z - nudge, y)) / (2 * nudge))

    def hessian(self, theta: Floats) -> Floats | None:
        if not self.cost.curvature:
            return None
        rows, ridge = self._exact_rows, self.ridge_gradient(np.ones(self.size))

        def products(x: Floats) -> Floats:
            return np.asarray((x.T * self.bends(self.predict(theta, rows), rows[:, -1])) @ x)

        with np.errstate(all="ignore"):
            hessian = on_matrix(products, rows[:, :-1]) / self.data.rows + np.diag(ridge)
        return hessian if np.isfinite(hessian).all() else None

    @property
    def optimum(self) -> Floats | None:
        return self.bowl.bottom if self.cost.squared and not self.l1 else None

    def bottom_along(self, theta: Floats, j: int) -> float:
        with np.errstate(all="ignore"):
            if self.optimum is not None:
                return self.bowl.bottom_along(theta, j)
            reach = max(self.unit(j), float(abs(theta) @ self.sensitivity / self.sensitivity[j]))
            offsets = reach * (1 if self.classes else 1e4) * 4.0 ** np.arange(-12, 2)
            values = theta[j] + np.concatenate([-offsets[::-1], [0], offsets])
            for _ in range(3):
                k = place_of_lowest(self.costs(points_along(theta, (j, values))))
                lowest = values[k]
                values = np.linspace(values[max(k - 1, 0)], values[min(k + 1, len(values) - 1)], 13)
            return float(lowest)

    # Which alphas work, and when it has converged.

    def _steepest(self, settings: Settings) -> float:
        """The curvature that a step must be small enough for. A batch can be steeper than the whole table."""
        if not settings.uses_batches(self.data):
            return self.curvature.largest
        assert settings.batch_size is not None
        x = self.rows[:, :-1]
        with np.errstate(all="ignore"):
            worst_row = (self.cost.curvature or 1.0) * float(np.einsum("ij,ij->i", x, x).max())
        return self.curvature.largest + worst_row / settings.batch_size

    def safe_alpha(self, settings: Settings, theta: Floats) -> float:
        alpha = 1 / (self._steepest(settings) or 1.0)
        if not self.cost.curvature:  # its steps never shrink, so they set how finely it can land
            smooth = 0.0 if settings.uses_batches(self.data) else self._typical_error()
            return min(alpha * max(self.data.spread / 50, smooth), 0.5 / self.l2 if self.l2 else math.inf)
        return alpha / 4 if settings.uses_batches(self.data) else alpha  # well inside the limit, for less jitter

    def _typical_error(self) -> float:
        """The median error of a fit that outliers do not sway, or 0 for a short table.

        Over moves of that size, the corners of many rows blend into a smooth bowl.
        """
        x, y = self.sample[:, :-1] / self.sensitivity, self.sample[:, -1]
        if len(y) < max(200, 20 * self.size):
            return 0.0
        weights = np.ones(len(y))
        for _ in range(10):
            errors = abs(y - x @ np.linalg.lstsq(x * weights[:, None], y * weights)[0])
            weights = 1 / np.sqrt(np.maximum(errors / self.data.spread, 1e-6))
        return float(np.median(errors))

    def journey(self, theta: Floats) -> float:
        size = 1.0 if self.classes else float(np.hypot(self.data.mean[-1], self.data.std[-1]))
        return (size or 1.0) / float(self.sensitivity.max())

    def is_stable(self, settings: Settings, theta: Floats, widening: float) -> bool:
        most = 1.0 if settings.batch_size else 1.9  # near the limit, batch noise is blown up many times
        return self.cost.squared and settings.alpha * self._steepest(settings) < most * widening

    def shortfall(self, thetas: Floats, gradients: Floats) -> Floats:
        """How many times further from the optimum these points are than counts as converged."""
        if self.optimum is not None:
            return self.bowl.distance(thetas) / TOLERANCE
        yardstick = self.data.spread if self.cost.squared else 1.0
        with np.errstate(all="ignore"):
            return self.bowl.pull(self.slopes(thetas, gradients) / yardstick) / (TOLERANCE / 10)

    def converged(self, thetas: Floats, gradients: Floats, start: Floats) -> Flags:
        if self.size > WIDE and self._are_steep(thetas, gradients):
            return np.zeros(len(thetas), dtype=bool)
        near = self.shortfall(thetas, gradients) <= 1
        if self.classes and not (self.l1 or self.l2) and near.any():
            is_long = self.data.table.size > linear_kernel.LARGE
            near &= patiently(self._bends_every_way, thetas[near.argmax()], is_long=is_long)
        return near

    def _are_steep(self, thetas: Floats, gradients: Floats) -> bool:
        """Whether the slopes alone rule out convergence at all these points, which saves solving for the bowl."""
        with np.errstate(all="ignore"):
            column = 1.0 if self.scaled and self.parameters.has_bias else self.data.largest / self.scaling.scale.min()
            column = max(column, 1.0) + np.sqrt(2 * self.l2)  # none is larger, in root mean square
            yardstick = self.data.largest + 1e-6 * column * abs(thetas).sum(axis=1) if self.cost.squared else 1.0
            return bool((abs(self.slopes(thetas, gradients)).max(axis=1) > 10 * TOLERANCE * column * yardstick).all())

    def _bends_every_way(self, theta: Floats) -> bool:
        """Where classes can be separated the slope fades too, but the curvature fades with it."""
        with np.errstate(all="ignore"):
            odds = np.exp(-abs(self.predict(theta, self.rows)))
            weighted = self.bowl.whitened(self.rows[:, :-1]) * (np.sqrt(odds) / (1 + odds))[:, None]
        bends = np.linalg.eigvalsh(weighted.T @ weighted / len(weighted))
        return bool((bends > 1e-7).sum() >= self.bowl.rank)
