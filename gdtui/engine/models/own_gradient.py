"""The linear model, stepped with a user's gradient in place of the true one."""

from collections.abc import Callable

import numpy as np

from gdtui.engine.arrays import Flags, Floats
from gdtui.engine.models.linear import Linear
from gdtui.engine.models.model import Model
from gdtui.engine.settings import Settings
from gdtui.engine.training import Training
from gdtui.errors import InputError

Gradient = Callable[[Floats, Floats, Floats, float], tuple[Floats, float]]
"""A user's own (X, y, w, b) -> (dw, db)."""


class WrongShape(InputError):
    """A user's gradient does not fit the parameters, so no step can be taken with it anywhere."""


class OwnGradient(Linear):
    own_gradient, compiled = True, False
    measure, descend = Model.measure, Model.descend  # the textbook loop, not the tuned kernel

    def __init__(self, data: Training, settings: Settings, gradient: Gradient) -> None:
        if settings.kind != "linear" or settings.degree > 1:
            raise InputError("your gradient is that of a line, so it cannot go with layers, boost, degree or softmax")
        super().__init__(data, settings)
        self._gradient = gradient

    @property
    def step_rows(self) -> Floats:
        return self.rows

    def cost_and_gradient(self, theta: Floats, rows: Floats) -> tuple[float, Floats]:
        """The cost is there only so that an overflow shows."""
        parameters = self.parameters
        x, y = parameters.weights_of(rows[:, :-1]).copy(), rows[:, -1].copy()
        dw, db = self._gradient(x, y, parameters.weights_of(theta).copy(), float(parameters.bias_of(theta)))
        return float(self.costs(theta[None])[0]), parameters.join(dw, db) + self.ridge_gradient(theta)

    def disagreements(self, theta: Floats, gradient: Floats, batch: Floats | None) -> Flags:
        with np.errstate(all="ignore"):
            if batch is None:
                true = self.evaluate(theta[None]).gradient[0]
            else:
                _, true = super().cost_and_gradient(theta, batch)
            rounding = 1e-9 * self.sensitivity * (abs(theta) @ self.sensitivity + self.data.spread)
            return np.asarray(abs(gradient - true) > 1e-6 * abs(true) + rounding)
