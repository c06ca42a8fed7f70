"""The cost along one or two parameters, with the others held where they are."""

import numpy as np

from gdtui.engine.optimizers import Floats
from gdtui.engine.problem import Problem
from gdtui.engine.regression import Regression


def points(theta: Floats, *axes: tuple[int, Floats]) -> Floats:
    """Copies of `theta`, in which each of the given parameters takes the given values."""
    thetas = np.tile(theta, (len(axes[0][1]), 1))
    for j, values in axes:
        thetas[:, j] = values
    return thetas


def unit(problem: Problem, j: int) -> float:
    """A move of parameter `j` that is large enough to matter."""
    if not isinstance(problem, Regression):
        return 1.0
    return (1.0 if problem.classes else problem.data.spread) / float(problem.norms[j])


def bottom(problem: Regression, theta: Floats, j: int) -> float:
    """Where the cost is lowest along parameter `j`. Every cost on a table is convex, so there is one such place."""
    with np.errstate(all="ignore"):
        if problem.quadratic:
            along = problem.root[:, j] / problem.norms[j]
            return float(theta[j] - along @ (problem.root @ (theta - problem.optimum)) / problem.norms[j])
        reach = max(unit(problem, j), float(abs(theta) @ problem.norms / problem.norms[j]))
        offsets = reach * (1 if problem.classes else 1e4) * 4.0 ** np.arange(-12, 2)
        values = theta[j] + np.concatenate([-offsets[::-1], [0], offsets])
        for _ in range(3):
            k = int(np.nan_to_num(problem.costs(points(theta, (j, values))), nan=np.inf).argmin())
            lowest, values = values[k], np.linspace(values[max(k - 1, 0)], values[min(k + 1, len(values) - 1)], 13)
        return float(lowest)


def span(problem: Problem, theta: Floats, start: Floats, j: int) -> tuple[float, float]:
    """The middle and the half-width of a range that shows parameter `j` well."""
    if not isinstance(problem, Regression):
        return 0.0, 1.25 * max(float(abs(theta).max()), float(abs(start).max()), 1.0)
    middle = bottom(problem, theta, j)
    return middle, 1.25 * abs(float(theta[j]) - middle) or unit(problem, j)
