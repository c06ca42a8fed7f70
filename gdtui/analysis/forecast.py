"""How many more steps a descent needs, worked out from the curvature."""

import math
from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from gdtui.analysis.reference import best
from gdtui.engine.arrays import Floats
from gdtui.engine.defaults import default_alpha
from gdtui.engine.descent import Descent
from gdtui.engine.interrupt import on_matrix
from gdtui.engine.models.linear import Linear
from gdtui.engine.models.model import TOLERANCE, Model
from gdtui.engine.replay.status import alpha_limit
from gdtui.engine.settings import Settings
from gdtui.figures import round_down

HEALTHY = 10_000  # steps
TRUSTED = 10_000_000  # steps; beyond this, rounding may stall a run first, so an estimate becomes a bound
HESSIAN_WORK = 20_000_000  # multiplications for one Hessian, up to which a hundred of them are affordable


@dataclass(frozen=True)
class Forecast:
    ending: str
    """converged, slow, stalled, unstable, rounding, diverging, bottomless, separable or wrong-code."""
    steps: int | None = None  # to convergence, from here
    exact: bool = False
    more_than: int | None = None  # steps, where there is only a bound

    @property
    def converges_in(self) -> float:
        return self.steps if self.ending == "converged" and self.steps is not None else math.inf


def best_alpha(descent: Descent) -> float | None:
    """The fastest alpha that the curvature vouches for. Adaptive optimizers, batches and mae have none."""
    model, widening = descent.model, descent.settings.widening
    if not (widening and model.curvature and model.cost and model.cost.curvature) or descent.segment.batches.size:
        return None
    return None if model.curvature.best_alpha is None else model.curvature.best_alpha * widening


def sound_alpha(descent: Descent) -> float:
    """The best alpha where there is one, and otherwise the default for this setup."""
    return best_alpha(descent) or default_alpha(descent.model, descent.settings, descent.theta)


def settling_limit(descent: Descent) -> float | None:
    """Above this alpha the optimum itself is unstable, so the run cannot settle there."""
    model, widening = descent.model, descent.settings.widening
    if not widening or descent.segment.batches.size or descent.settings.schedule or not model.convex:
        return None
    if model.optimum is not None:
        return alpha_limit(descent.segment)
    theta = best(model, descent.interrupt.check).theta
    if theta is None or (hessian := model.hessian(theta)) is None:
        return None
    free = _free(model, theta, np.zeros(model.size))
    steepest = on_matrix(np.linalg.eigvalsh, hessian[np.ix_(free, free)]).max(initial=0.0)
    return 2 * widening / float(steepest) if steepest > 1e-300 else None


def is_exact(descent: Descent) -> bool:
    """Whether it is plain descent on an exact bowl, with a stable alpha."""
    limit = alpha_limit(descent.segment)
    on_a_bowl = limit is not None and descent.model.optimum is not None and descent.settings.method.plain
    return on_a_bowl and descent.settings.alpha < (limit or 0.0) * (1 - 1e-12)


class OnBowl:
    """Along each of the bowl's own directions, a step multiplies the distance left by 1 - alpha × curvature."""

    def __init__(self, model: Linear, theta: Floats, alpha: float) -> None:
        self._model, curvature = model, model.curvature
        with np.errstate(all="ignore"):
            # Logarithms, since the factor can be within rounding of 1 and the distance near overflow.
            self._pace = alpha * curvature.values
            self._shrink = np.maximum(np.log1p(np.where(self._pace < 1, -self._pace, self._pace - 2)), -700)
            self._lengths = np.sqrt(curvature.values / model.cost.curvature) / model.data.spread
            self._start = np.log(abs(curvature.directions @ (theta - model.bowl.bottom))) + np.log(self._lengths)

    def _log_squared_distance(self, steps: float) -> float:
        with np.errstate(all="ignore"):
            return float(np.logaddexp.reduce(2 * (self._start + steps * self._shrink)))

    def gap_after(self, steps: int) -> float:
        """How far the cost will be above the lowest."""
        scale = 2 * math.log(self._model.data.spread) + math.log(self._model.cost.curvature / 2)
        return math.exp(min(self._log_squared_distance(steps) + scale, 709))

    def forecast(self, stalled: bool) -> Forecast:
        def near(steps: float) -> bool:
            return self._log_squared_distance(steps) <= 2 * math.log(TOLERANCE)

        power = bisect_left(range(1000), True, key=lambda power: near(2.0**power))
        if power == 1000:
            return Forecast("rounding")
        unit = 1 << max(power - 50, 0)
        steps = max(unit * bisect_left(range(1 << min(power, 50)), True, key=lambda k: near(float(k * unit))), 1)

        # A move of less than half the gap between floats is lost. So along each direction, there is
        # a distance that can never be closed. Here it is measured in tolerances.
        model, pace = self._model, self._pace
        with np.errstate(all="ignore"):
            slowest = int(np.argmax(self._start + float(steps - 1) * self._shrink))
            grain = abs(model.curvature.directions) @ np.spacing(abs(model.bowl.bottom)) / 2
            dead = grain / np.minimum(pace, 2 - pace) * self._lengths / TOLERANCE
            slow, rest = dead[slowest], np.hypot.reduce(np.delete(dead, slowest), initial=0.0)
            error = (slow**2 / 4 + rest + slow * min(10 * pace[slowest], 1)) / -self._shrink[slowest]  # in steps
        if stalled or np.hypot(slow, rest) > 0.9:
            return Forecast("rounding", steps)
        return Forecast("converged", steps, exact=bool(error < 0.005 * (steps if steps > 200 else 1)))


def by_leaps(descent: Descent, taken: int) -> tuple[Forecast, Floats] | None:
    """Follow a slow, smooth run in leaps, each of which treats the cost nearby as a bowl. Also gives where it ends.

    `taken` steps are already behind it. None if the run is not of this kind, or is unstable somewhere on the way.
    """
    model, settings, theta = descent.model, descent.settings, descent.theta
    rows = len(model.step_rows) if model.data else 1000  # a call to a function takes as long as many rows
    is_steady = not (settings.method.adaptive or settings.schedule or descent.segment.batches.size)
    if not is_steady or (model.table and not model.linear) or rows * model.size**2 > HESSIAN_WORK:
        return None
    steps, leap = float(taken), 1.0
    with np.errstate(all="ignore"):
        cost, gradient = _measure(model, theta)
        for _ in range(300):
            descent.interrupt.check()
            if steps > 1e12 or model.converged(theta[None], gradient[None], descent.segment.origin.theta)[0]:
                if steps > TRUSTED:
                    return Forecast("slow", more_than=int(round_down(steps / 3))), theta
                return Forecast("converged", int(float(f"{steps:.2g}"))), theta
            if (hessian := model.hessian(theta)) is None:
                return None
            slopes = model.slopes(theta, gradient)
            free = _free(model, theta, slopes)
            bends, directions = np.linalg.eigh(hessian[np.ix_(free, free)])
            rates, gain = _decay_rates(bends, settings)
            if (rates[bends > 0] <= 0).any():
                return None
            # On a ridge the distance grows, and the bowl nearby soon stops being true.
            leap = max(min(4 * leap, (0.15 if steps < TRUSTED else 0.5) * steps, 0.5 / max(-rates.min(), 1e-300)), 1.0)
            while True:
                reach = np.where(abs(rates * leap) > 1e-8, -np.expm1(-rates * leap) / bends, gain * leap)
                landing = theta.copy()
                landing[free] -= directions @ (reach * (slopes[free] @ directions))
                if model.l1:  # the penalty holds a weight that comes to 0
                    weights = model.parameters.weights_of(landing)
                    weights[weights * model.parameters.weights_of(theta) < 0] = 0.0
                lower, gradient_there = _measure(model, landing)
                if lower <= cost + 1e-12 * abs(cost) + 1e-24 * abs(descent.segment.origin.cost[0]):
                    break
                if (leap := leap / 4) < 1:
                    return None
            theta, cost, gradient, steps = landing, lower, gradient_there, steps + leap
    return None


def _measure(model: Model, theta: Floats) -> tuple[float, Floats]:
    if model.cost and not model.cost.squared:  # in NumPy, so as not to wait for the compiler
        return model.cost_and_gradient(theta, model.rows)
    record = model.evaluate(theta[None])
    return float(record.cost[0]), record.gradient[0]


def _free(model: Model, theta: Floats, slopes: Floats) -> list[int]:
    """The parameters that no l1 penalty holds at 0."""
    held = (theta == 0) & (slopes == 0)
    return [j for j in range(model.size) if not (model.l1 and held[j] and model.parameters.is_weight(j))]


def _decay_rates(bends: Floats, settings: Settings) -> tuple[Floats, float]:
    """How fast the distance shrinks along directions with these curvatures, and a steady step per unit of gradient.

    On a parabola the optimizer's rule is a linear map of the distance and its memory, whose matrix is read off here.
    """
    optimizer, size = settings.method, 1 + len(settings.method.memory)
    matrices = np.empty((size, size, len(bends)))
    for column, start in enumerate(np.eye(size)[:, :, None] + np.zeros(len(bends))):
        matrices[0, column] = optimizer.rule(
            start[0], bends * start[0], start[1:], matrices[1:, column], settings.rates
        )
    gain = settings.alpha / (1 - settings.momentum) if "momentum" in optimizer.options else settings.alpha
    if not np.isfinite(matrices).all():
        return np.full(len(bends), -np.inf), gain
    radius = abs(np.linalg.eigvals(matrices.transpose(2, 0, 1))).max(axis=1)
    return np.where(gain * bends < 1e-6, gain * bends, -np.log(np.maximum(radius, 1e-20))), gain
