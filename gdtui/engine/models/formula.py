"""A cost that is typed as an expression in w, or in w and b. Its gradient is the exact derivative."""

import numpy as np

from gdtui.engine.arrays import Floats
from gdtui.engine.models.function import Function
from gdtui.engine.parameters import Parameters
from gdtui.errors import InputError, quote
from gdtui.expressions import Expression, parse


class Formula(Function):
    formula: Expression

    def __init__(self, text: str) -> None:
        self.formula = parse(text, ("w", "b"))
        if "w" not in self.formula.names:
            raise InputError(f"the formula {quote(text)} must use w, or w and b")
        parameters = Parameters.linear(1, bias="b" in self.formula.names)
        self._names = parameters.symbols
        self._slopes = [self.formula.derivative(name) for name in self._names]
        super().__init__(self._value, np.ones(parameters.size), self._exact_slope, parameters)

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
