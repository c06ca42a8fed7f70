"""A cost without data: a formula, or a user's own function."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from gdtui.engine.compiler import Pulse, no_pulse
from gdtui.engine.loop import Model
from gdtui.engine.optimizers import Floats
from gdtui.engine.problem import TOLERANCE, Problem
from gdtui.errors import InputError, quote
from gdtui.expressions import Expression, parse


class Surface(Problem):
    """Any function of a vector. Without a gradient, it is differentiated numerically."""

    def __init__(
        self,
        cost: Callable[[Floats], float],
        start: Floats,
        gradient: Callable[[Floats], Floats] | None = None,
        bias: bool = False,
    ) -> None:
        self._cost, self._gradient, self.start = cost, gradient, start
        self.model = Model(len(start), len(start) - bias, 0, 0.0, 0.0, 1)
        self.features = self.symbols[: self.weights]
        self.custom = self._measure

    @property
    def step_rows(self) -> Floats:
        return np.empty((0, self.size + 1))

    def _measure(self, record: Floats, rows: Floats) -> None:
        theta = record[: self.size]
        record[2 * self.size : 2 * self.size + 2] = self._cost(theta.copy()), 0.0
        record[self.size : 2 * self.size] = self._slope(theta)

    def _slope(self, theta: Floats) -> Floats:
        return self._gradient(theta.copy()) if self._gradient else central_differences(self.costs, theta)

    def _each(self, function: Callable[[Floats], Floats | float], thetas: Floats, values: Floats) -> Floats:
        """Away from the path, a point where the user's function fails is merely undefined."""
        for k, theta in enumerate(thetas):
            try:
                values[k] = function(theta.copy())
            except InputError:
                values[k] = np.nan
        return values

    def costs(self, thetas: Floats) -> Floats:
        return self._each(self._cost, thetas, np.empty(len(thetas)))

    def gradients(self, thetas: Floats) -> Floats:
        return self._each(self._slope, thetas, np.empty(thetas.shape))

    def survey(self, thetas: Floats, pulse: Pulse = no_pulse) -> Floats:
        return np.column_stack([thetas, self.gradients(thetas), self.costs(thetas), np.zeros(len(thetas))])

    def hessian(self, theta: Floats) -> Floats:
        rough = central_differences(self.gradients, theta)
        return np.asarray(rough / 2 + rough.T / 2)

    def settled(self, thetas: Floats, gradients: Floats, start: Floats) -> NDArray[np.bool_]:
        """Whether the slope turns round within a tiny distance downhill, and the curvature agrees."""
        with np.errstate(all="ignore"):
            steepest = abs(gradients).max(axis=1, keepdims=True)
            downhill = -gradients / steepest
            reach = TOLERANCE / 10 * np.maximum(abs(thetas).max(axis=1, keepdims=True), min(abs(start).max(), 1.0))
            beyond = self.gradients(np.where(steepest > 0, thetas + reach * downhill, thetas))
            near = np.asarray((steepest[:, 0] == 0) | ((beyond * downhill).sum(axis=1) >= 0))
            for k in np.flatnonzero(near):
                near[k] = self._rests_every_way(thetas[k], gradients[k], 1000 * reach[k, 0])
                if near[k]:  # a search wants only the first, and looks at each on its own before it stops
                    break
        return near

    def _rests_every_way(self, theta: Floats, gradient: Floats, reach: float) -> bool:
        """The slope also turns round across a crease or a narrow valley, along which there may be far to go."""
        if not gradient.any() or self.size > 200 or not np.isfinite(hessian := self.hessian(theta)).all():
            return True
        bends, directions = np.linalg.eigh(hessian)
        return bool((abs(gradient @ directions) <= abs(bends) * reach + 1e-4 * abs(gradient).max()).all())


class Formula(Surface):
    """An expression in `w`, or in `w` and `b`, with its exact gradient."""

    def __init__(self, text: str) -> None:
        self.formula = parse(text, ("w", "b"))
        if "w" not in self.formula.names:
            raise InputError(f"the formula {quote(text)} must use w, or w and b")
        self._names = ("w", "b") if "b" in self.formula.names else ("w",)
        self._slopes = [self.formula.derivative(name) for name in self._names]
        super().__init__(self._value, np.ones(len(self._names)), self._exact_slope, bias=len(self._names) == 2)

    def _defined(self, expression: Expression, theta: Floats, what: str) -> float:
        value = expression(dict(zip(self._names, theta, strict=True)))
        if abs(value) < np.inf or not abs(theta).max() < 1e30 or (np.isinf(value) and theta.all()):
            return float(value)  # finite, or merely overflowing
        place = ", ".join(f"{name} = {x:.6g}" for name, x in zip(self._names, theta, strict=True))
        raise InputError(f"the formula has no {what} at {place}, which is outside its domain")

    def _value(self, theta: Floats) -> float:
        return self._defined(self.formula, theta, "value")

    def _exact_slope(self, theta: Floats) -> Floats:
        return np.array([self._defined(slope, theta, "slope") for slope in self._slopes])

    def _along(self, expression: Expression, thetas: Floats) -> Floats:
        return np.asarray(expression(dict(zip(self._names, thetas.T, strict=True))) + np.zeros(len(thetas)))

    def costs(self, thetas: Floats) -> Floats:
        return self._along(self.formula, thetas)

    def gradients(self, thetas: Floats) -> Floats:
        return np.column_stack([self._along(slope, thetas) for slope in self._slopes])


def central_differences(function: Callable[[Floats], Floats], theta: Floats) -> Floats:
    """The derivative along each parameter, of a function that takes one row for each point."""
    nudges = 6e-6 * np.maximum(abs(theta), 1.0)  # near the cube root of the rounding error, which is best
    with np.errstate(all="ignore"):
        rise = function(theta + np.diag(nudges)) - function(theta - np.diag(nudges))
        return np.asarray((rise.T / (2 * nudges)).T)
