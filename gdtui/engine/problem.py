"""What a descent needs to know about the thing that it descends."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdtui.engine.compiler import Pulse, no_pulse
from gdtui.engine.loop import Custom, Model
from gdtui.engine.optimizers import Floats
from gdtui.errors import InputError

TOLERANCE = 1e-8
"""How near the optimum counts as converged, relative to the problem's own scale."""


class Problem(ABC):
    """A cost over parameters `theta`: the weights, then the bias if there is one.

    Methods that take `thetas` take one row for each point.
    """

    model: Model
    features: tuple[str, ...]  # one name for each weight
    custom: Custom | None = None

    @property
    def size(self) -> int:
        return self.model.size

    @property
    def weights(self) -> int:
        return self.model.weights

    @property
    def bias(self) -> bool:
        return self.size > self.weights

    @property
    def symbols(self) -> tuple[str, ...]:
        """Each parameter as commands and expressions spell it."""
        return (("w",) if self.weights == 1 else tuple(f"w[{j}]" for j in range(self.weights))) + ("b",) * self.bias

    @property
    @abstractmethod
    def step_rows(self) -> Floats:
        """The rows that a full-batch step visits."""

    @abstractmethod
    def survey(self, thetas: Floats, pulse: Pulse = no_pulse) -> Floats:
        """Records with the exact cost and gradient on all rows, without any optimizer's memory."""

    def cost_at(self, theta: Floats) -> float:
        """The exact cost at one point."""
        return float(self.survey(theta[None])[0, 2 * self.size])

    @abstractmethod
    def costs(self, thetas: Floats) -> Floats:
        """The cost at many points, quickly enough for a picture."""

    @abstractmethod
    def settled(self, thetas: Floats, gradients: Floats, start: Floats) -> NDArray[np.bool_]:
        """Which of these points count as converged."""

    def slopes(self, thetas: Floats, gradients: Floats) -> Floats:
        """The gradient with the l1 penalty's share. It is 0 for a weight that the penalty holds at 0."""
        if not (l1 := self.model.l1):
            return gradients
        slopes = gradients.copy()
        w, dw = thetas[..., : self.weights], gradients[..., : self.weights]
        slopes[..., : self.weights] = np.where(w == 0, dw - np.clip(dw, -l1, l1), dw + l1 * np.sign(w))
        return slopes

    def to_original(self, theta: Floats) -> Floats:
        """The parameters in the table's own units."""
        return theta

    def adopt(self, theta: Floats, other: "Problem") -> Floats:
        """The parameters here that give the line which `theta` gives in the other problem."""
        return theta

    def split(self, values: Floats) -> tuple[tuple[float, ...], float | None]:
        """One value for each parameter, as the weights' and the bias's."""
        return tuple(values[: self.weights].tolist()), float(values[-1]) if self.bias else None

    def placed(self, theta: Floats, start: Mapping[str, Any]) -> Floats:
        """`theta` with the `start_w` and `start_b` that are given."""
        theta = theta.copy()
        if isinstance(w := start.get("start_w"), tuple):
            if len(w) not in (1, self.weights):
                raise InputError(f"{len(w)} values were given for w, but there are {self.weights} weights")
            theta[: self.weights] = w
        if "start_b" in start:
            if not self.bias:
                raise InputError("a value was given for b, but this descent has no b")
            theta[-1] = start["start_b"]
        return theta
