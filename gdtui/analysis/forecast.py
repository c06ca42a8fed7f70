"""How many more steps a descent needs: worked out from the curvature where that is possible, else tried."""

import math
from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from gdtui.engine.arrays import Floats
from gdtui.engine.costs import COSTS
from gdtui.engine.defaults import default_alpha
from gdtui.engine.descent import Descent
from gdtui.engine.models.linear import Linear
from gdtui.engine.models.model import TOLERANCE
from gdtui.engine.replay.status import alpha_limit
from gdtui.engine.run import Run

HEALTHY = 10_000  # steps
TRIAL_VISITS = 200_000_000  # table cells that a trial may visit: about half a second


@dataclass(frozen=True, eq=False)
class Forecast:
    steps: int | None  # to convergence, from here
    exact: bool
    ending: str  # converged, slow, stalled, rounding, diverging, bottomless, separable or wrong-code
    theta: Floats  # where it ends, or where the trial left off
    level: float = math.nan  # the usual cost of a stalled run

    @property
    def healthy(self) -> bool:
        return self.ending == "converged" and self.steps is not None and self.steps <= HEALTHY


def best_alpha(descent: Descent) -> float | None:
    """The fastest alpha that the curvature vouches for. Adaptive optimizers, batches and mae have none."""
    problem, factor = descent.model, descent.settings.widening
    if not (problem.cost and problem.curvature and descent.segment.exact and problem.cost.curvature and factor):
        return None
    alpha = problem.curvature.best_alpha
    return alpha and alpha * factor


def sound_alpha(descent: Descent) -> float:
    """The best alpha where there is one, and otherwise the default for this setup."""
    return best_alpha(descent) or default_alpha(descent.model, descent.settings, descent.theta)


def forecast(descent: Descent) -> Forecast:
    problem, limit = descent.model, alpha_limit(descent.segment)
    bowl = problem.optimum is not None and limit is not None
    plain = bowl and descent.settings.optimizer == "gd"
    if descent.state.status == "converged":
        return Forecast(0, plain, "converged", descent.theta)
    if bowl and limit and descent.settings.alpha >= limit * (1 - 1e-12):
        return Forecast(None, plain, "diverging", descent.theta)
    if plain and problem.linear:
        return _worked_out(problem.linear, descent.theta, descent.settings.alpha, descent.state.status == "stalled")
    return _tried(descent)


def _worked_out(problem: Linear, theta: Floats, alpha: float, stalled: bool) -> Forecast:
    """Along each of the bowl's own directions, a step multiplies the distance left by 1 - alpha × curvature."""
    curvature, optimum = problem.curvature, problem.bowl.bottom
    with np.errstate(all="ignore"):
        left = curvature.directions @ (theta - optimum)
        # Logarithms, since the factor can be within rounding of 1 and the distance near overflow.
        pace = alpha * curvature.values
        shrink = np.maximum(np.log1p(np.where(pace < 1, -pace, pace - 2)), -700)
        lengths = np.sqrt(curvature.values / problem.cost.curvature) / problem.data.spread
        start = np.log(abs(left)) + np.log(lengths)

        def near(steps: float) -> bool:
            return bool(np.logaddexp.reduce(2 * (start + steps * shrink)) <= 2 * math.log(TOLERANCE))

        power = bisect_left(range(1000), True, key=lambda power: near(2.0**power))
        if power == 1000:
            return Forecast(None, False, "rounding", optimum)
        unit = 1 << max(power - 50, 0)
        steps = max(unit * bisect_left(range(1 << min(power, 50)), True, key=lambda k: near(float(k * unit))), 1)

        # A move of less than half the gap between floats is lost. So along each direction, there is
        # a distance that can never be closed. Here it is measured in tolerances.
        slowest = int(np.argmax(start + float(steps - 1) * shrink))
        grain = abs(curvature.directions) @ np.spacing(abs(optimum)) / 2
        dead = grain / np.minimum(pace, 2 - pace) * lengths / TOLERANCE
        slow, rest = dead[slowest], np.hypot.reduce(np.delete(dead, slowest), initial=0.0)
        error = (slow**2 / 4 + rest + slow * min(10 * pace[slowest], 1)) / -shrink[slowest]  # in steps, roughly
    if stalled or np.hypot(slow, rest) > 0.9:
        return Forecast(steps, False, "rounding", optimum)
    return Forecast(steps, bool(error < 0.005 * (steps if steps > 200 else 1)), "converged", optimum)


def _ended(descent: Descent) -> Forecast:
    state, segment = descent.state, descent.segment
    if state.status == "stalled":
        recent = segment.checkpoints.between((segment.start + state.step) // 2, state.step).theta[-64:]
        return Forecast(None, False, "stalled", descent.theta, float(np.median(segment.model.costs(recent))))
    if not descent.model.linear:
        costs = segment.checkpoints.between(0, state.step).cost
        if len(costs) > 1 and (np.diff(costs) < 0).all():  # it never overshot, so alpha is not to blame
            return Forecast(None, False, "bottomless", descent.theta)
    return Forecast(None, False, "diverging", descent.theta)


def _tried(descent: Descent) -> Forecast:
    """Run a copy for a while. If it is still going then, extend the rate at which it closes in."""
    if descent.state.status in ("stalled", "diverging", "exploded"):
        return _ended(descent)
    trial, problem, batches = descent.scratch(), descent.model, descent.segment.batches
    trial.enter(
        Run(trial.timeline.replayed.edited(step := trial.state.step, trial.settings, trial.theta), step, step),
        instead=True,
    )  # so that the real run's checkpoints stay as they are
    visits = batches.size * problem.size or problem.step_rows.size or 1
    budget = max(min(HEALTHY * (20 if batches.size and not problem.own_gradient else 1), TRIAL_VISITS // visits), 20)
    shortfalls = []
    for _ in range(2):
        trial.proceed(budget // 2)
        state = trial.completed()
        if state.status == "converged":
            return Forecast(state.step - descent.state.step, False, "converged", trial.theta)
        if state.status != "descending":
            return _ended(trial)
        if problem.linear and not batches.size and problem.cost is not COSTS["mae"]:
            gradient = trial.moment.chunk.on_all_rows().gradient
            shortfalls.append(float(problem.linear.shortfall(trial.theta[None], gradient)[0]))
    if shortfalls and 1 < shortfalls[1] < shortfalls[0] * (1 - 1e-12) < math.inf:
        more = budget / 2 * math.log(shortfalls[1]) / math.log(shortfalls[0] / shortfalls[1])
        return Forecast(int(float(f"{budget + more:.2g}")), False, "converged", trial.theta)
    return Forecast(None, False, "slow", trial.theta)
