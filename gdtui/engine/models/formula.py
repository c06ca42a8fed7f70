"""A cost that is typed as an expression in w, or in w and b. Its gradient is the exact derivative."""

import numpy as np

from gdtui.engine import loop
from gdtui.engine.arrays import Floats
from gdtui.engine.interrupt import CheckCancel
from gdtui.engine.models import compiler, formula_kernel
from gdtui.engine.models.function import Function
from gdtui.engine.parameters import Parameters
from gdtui.engine.records import Records
from gdtui.engine.replay.batches import Rows
from gdtui.engine.settings import Settings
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
        self._spec = formula_kernel.spec(self._names, [each.tree for each in (*self._slopes, self.formula)])
        self.compiled = self._spec is not None

    def visits(self, batch_size: int = 0) -> int:
        return 20 + 3 * len(self._spec.operations) if self._spec else 1

    def descend(
        self, settings: Settings, rows: Rows, alphas: Floats, records: Records, ceiling: float, check: CheckCancel
    ) -> loop.Progress:
        if self._spec is None:
            return super().descend(settings, rows, alphas, records, ceiling, check)
        spec = self._spec._replace(values=self._spec.values.copy())  # threads share a model
        steps = compiler.FORMULA.descend(spec, settings, rows, alphas, records, ceiling, self.visits(), check)
        try:
            if steps < len(alphas):  # it has overflowed, or left its domain
                self.cost_and_gradient(records.theta[steps + 1], rows.values)
        except InputError as error:
            return loop.Progress(steps, str(error))
        return loop.Progress(steps)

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
