"""Alphas that work, for a user who has not chosen one."""

import math

import numpy as np

from gdtui.engine.costs import BEND
from gdtui.engine.optimizers import OPTIMIZERS, Floats
from gdtui.engine.problem import Problem
from gdtui.engine.regression import Regression
from gdtui.engine.settings import Settings
from gdtui.engine.surface import Surface


def ladder(value: float) -> list[float]:
    """The numbers of the form 1, 2 or 5 times a power of ten that lie around `value`."""
    power = math.floor(math.log10(value))
    rungs = (float(f"{digit}e{exponent}") for exponent in range(power - 1, power + 2) for digit in (1, 2, 5))
    return [rung for rung in rungs if 0 < rung < math.inf]


def round_down(value: float) -> float:
    """Along 1, 2, 5. A value that misses a rung only by rounding counts as on it."""
    value = min(max(value, 1e-307), 1e300) if not math.isnan(value) else 1.0
    return max(rung for rung in ladder(value) if rung <= value * (1 + 1e-9))


def next_rung(value: float, up: bool) -> float:
    rungs = ladder(value)
    return (
        min((r for r in rungs if r > value), default=value)
        if up
        else max((r for r in rungs if r < value), default=value)
    )


def steepest(problem: Regression, settings: Settings) -> float:
    """The curvature that a step must be small enough for. A batch can be steeper than the whole table."""
    largest = problem.curvature.largest
    if not settings.batch_size or settings.batch_size >= problem.data.rows:
        return largest
    design = problem.rows[:, :-1]
    with np.errstate(all="ignore"):
        worst_row = (BEND[problem.cost] or 1.0) * float(np.einsum("ij,ij->i", design, design).max())
    return largest + worst_row / settings.batch_size


def default_alpha(problem: Problem, settings: Settings, theta: Floats) -> float:
    optimizer = OPTIMIZERS[settings.optimizer]
    if isinstance(problem, Regression):
        data = problem.data
        size = 1.0 if problem.classes else float(np.hypot(data.mean[-1], data.std[-1])) or 1.0
        journey = size / float(problem.norms.max())  # roughly how far the touchiest parameter has to go
        alpha = 1 / (steepest(problem, settings) or 1.0)
        if problem.cost == "mae":  # its steps never shrink, so they set how finely it can land
            alpha = min(alpha * data.spread / 50, 0.5 / settings.l2 if settings.l2 else math.inf)
        elif settings.batch_size and settings.batch_size < data.rows:
            alpha /= 4  # well inside the limit, for less jitter
    else:
        assert isinstance(problem, Surface)
        journey = max(float(abs(theta).max()), 1.0)
        alpha = _cautious(problem, theta, journey)
    if optimizer.adaptive:  # these move each parameter by about alpha, whatever the gradient
        bounces = settings.optimizer == "rmsprop" and not settings.batch_size  # by about alpha, at the bottom
        return round_down(journey / (2 if settings.optimizer == "adagrad" else 1000 if bounces else 100))
    # Momentum adds up ten steps. Only a bowl that is descended on all its rows is sure to take that.
    coasting = "momentum" in optimizer.settings and (settings.batch_size or not BEND[settings.cost] or problem.custom)
    return round_down(alpha * (1 - settings.momentum) if coasting else alpha)


def _cautious(surface: Surface, theta: Floats, journey: float) -> float:
    """Half the shortest of a few line searches, since a surface can be flat at the start and steep further on."""
    found: list[float] = []
    with np.errstate(all="ignore"):
        for _ in range(20):
            gradient, cost = surface.gradients(theta[None])[0], surface.costs(theta[None])[0]
            alphas = journey / abs(gradient).max() * 2.0 ** np.arange(-30, 40)
            falls = cost - surface.costs(theta - np.outer(alphas, gradient))
            # On a parabola, a step earns half of what the slope promises exactly when it lands on the bottom.
            longest = int((falls >= 0.499 * alphas * (gradient @ gradient) - 1e-14 * abs(cost)).argmin()) - 1
            if longest < 0 or (found and falls[longest] < 1e-9 * abs(cost)):
                break
            found.append(alphas[longest])
            theta = theta - alphas[longest] * gradient
        # At a crease the searches shrink without end. Without a bottom, or at it, they find nothing.
        blind = 0.1 * journey / (float(abs(gradient).max()) or 10 * journey)
    return max(min(found), found[0] / 1000) / 2 if found else blind
