"""How many more steps a descent needs: worked out from the curvature where that is possible, else tried."""

import math
from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from gdtui.engine.costs import BEND
from gdtui.engine.defaults import default_alpha
from gdtui.engine.descent import Descent
from gdtui.engine.optimizers import Floats, widening
from gdtui.engine.problem import TOLERANCE
from gdtui.engine.regression import Regression
from gdtui.engine.status import alpha_limit

HEALTHY = 10_000  # steps
TRIAL_VISITS = 200_000_000  # table cells that a trial may visit: about half a second


@dataclass(frozen=True, eq=False)
class Forecast:
    steps: int | None  # to convergence, from here
    exact: bool
    ending: str  # converged, slow, stalled, rounding or diverging
    theta: Floats  # where it ends, or where the trial left off

    @property
    def healthy(self) -> bool:
        return self.ending == "converged" and self.steps is not None and self.steps <= HEALTHY


def best_alpha(descent: Descent) -> float | None:
    """The fastest alpha that the curvature vouches for. Adaptive optimizers, batches and mae have none."""
    problem, factor = descent.problem, widening(descent.settings.rule)
    if not (isinstance(problem, Regression) and descent.segment.exact and BEND[problem.cost] and factor):
        return None
    alpha = problem.curvature.best_alpha
    return alpha and alpha * factor


def sound_alpha(descent: Descent) -> float:
    """The best alpha where there is one, and otherwise the default for this setup."""
    return best_alpha(descent) or default_alpha(descent.problem, descent.settings, descent.theta)


def forecast(descent: Descent) -> Forecast:
    problem, limit = descent.problem, alpha_limit(descent.segment)
    bowl = isinstance(problem, Regression) and problem.quadratic and limit is not None
    plain = bowl and descent.settings.optimizer == "gd"
    if descent.state.status == "converged":
        return Forecast(0, plain, "converged", descent.theta)
    if bowl and limit and descent.settings.alpha >= limit * (1 - 1e-12):
        return Forecast(None, plain, "diverging", descent.theta)
    if plain and isinstance(problem, Regression):
        return _worked_out(problem, descent.theta, descent.settings.alpha, descent.state.status == "stalled")
    return _tried(descent)


def _worked_out(problem: Regression, theta: Floats, alpha: float, stalled: bool) -> Forecast:
    """Along each of the bowl's own directions, a step multiplies the distance left by 1 - alpha × curvature."""
    curvature, optimum = problem.curvature, problem.optimum
    with np.errstate(all="ignore"):
        left = curvature.directions @ (theta - optimum)
        # Logarithms, since the factor can be within rounding of 1 and the distance near overflow.
        pace = alpha * curvature.values
        shrink = np.maximum(np.log1p(np.where(pace < 1, -pace, pace - 2)), -700)
        start = np.log(abs(left)) + np.log(curvature.values / BEND[problem.cost]) / 2 - math.log(problem.data.spread)

        def near(steps: float) -> bool:
            return bool(np.logaddexp.reduce(2 * (start + steps * shrink)) <= 2 * math.log(TOLERANCE))

        power = bisect_left(range(1000), True, key=lambda power: near(2.0**power))
        if power == 1000:
            return Forecast(None, False, "rounding", optimum)
        unit = 1 << max(power - 50, 0)
        steps = max(unit * bisect_left(range(1 << min(power, 50)), True, key=lambda k: near(float(k * unit))), 1)

        # Rounding wins when the last moves are smaller than the gaps between floats at the optimum.
        slowest = int(np.argmax(start + float(steps - 1) * shrink))
        last_move = pace[slowest] * abs(left[slowest]) * np.exp(float(steps - 1) * shrink[slowest])
        grain = abs(curvature.directions[slowest]) @ np.spacing(abs(optimum))
        blur = np.spacing(abs(optimum)) @ problem.norms / problem.data.spread
    if stalled or last_move < 0.6 * grain or blur > TOLERANCE:
        return Forecast(steps, False, "rounding", optimum)
    return Forecast(steps, True, "converged", optimum)


def _tried(descent: Descent) -> Forecast:
    """Run a copy for a while. If it is still going then, extend the rate at which it closes in."""
    if descent.state.status in ("stalled", "diverging", "exploded"):
        return Forecast(None, False, "stalled" if descent.state.status == "stalled" else "diverging", descent.theta)
    trial, problem, schedule = descent.scratch(), descent.problem, descent.segment.schedule
    trial.enter(trial.run.edited(trial.settings), instead=True)  # so that the real run's checkpoints stay as they are
    visits = schedule.size * problem.size or problem.step_rows.size or 1
    budget = max(min(HEALTHY * (20 if schedule.size and not problem.custom else 1), TRIAL_VISITS // visits), 20)
    shortfalls = []
    for _ in range(2):
        trial.proceed(budget // 2)
        state = trial.insist()
        if state.status == "converged":
            return Forecast(state.step - descent.state.step, False, "converged", trial.theta)
        if state.status != "descending":
            return Forecast(None, False, "stalled" if state.status == "stalled" else "diverging", trial.theta)
        if isinstance(problem, Regression) and not schedule.size and problem.cost != "mae":
            gradient = problem.survey(trial.theta[None])[:, problem.size : 2 * problem.size]
            shortfalls.append(float(problem.shortfall(trial.theta[None], gradient)[0]))
    if shortfalls and 1 < shortfalls[1] < shortfalls[0] * (1 - 1e-12) < math.inf:
        more = budget / 2 * math.log(shortfalls[1]) / math.log(shortfalls[0] / shortfalls[1])
        return Forecast(int(float(f"{budget + more:.2g}")), False, "converged", trial.theta)
    return Forecast(None, False, "slow", trial.theta)
