"""The optimum of a linear model with any cost and penalties, by Newton's method.

The corners of |error| and of the l1 penalty are rounded off, as sqrt(x² + width²), and the width shrinks until it no
longer matters. The work is done on standardised columns, where it loses the fewest digits.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from gdtui.engine.arrays import Floats
from gdtui.engine.interrupt import CheckCancel
from gdtui.engine.models.linear import Linear
from gdtui.engine.settings import Settings

MOST_STEPS = 60  # at each width
FINEST = 1e-9  # the last width, relative to the target's spread


@dataclass(frozen=True, eq=False)
class Solution:
    theta: Floats  # in the units of the model that was asked about
    is_flat: bool  # whether its own gradient shows it to be the optimum


class Smooth(Protocol):
    def value(self, theta: Floats) -> float: ...

    def derivatives(self, theta: Floats) -> tuple[Floats, Floats]:
        """The gradient and the Hessian."""


class _Smoothed:
    def __init__(self, model: Linear) -> None:
        parameters = model.parameters
        self.standard = Linear(model.data, Settings(scale=True, bias=parameters.has_bias, cost=model.cost_name))
        rows = self.standard.step_rows
        self.x, self.y, self.count = rows[:, :-1], rows[:, -1], model.data.rows
        self.cost, self.unit = model.cost, 1.0 if model.classes else model.data.spread
        ratio = model.scaling.scale / self.standard.scaling.scale  # the penalties act on the model's own weights
        self.l1, self.l2 = parameters.join(model.l1 * ratio, 0.0), parameters.join(model.l2 * ratio**2, 0.0)
        self.width = self.unit

    def value(self, theta: Floats) -> float:
        z = self.x @ theta
        losses = self.cost.loss(z, self.y)
        if not self.cost.curvature:
            losses = np.hypot(losses, self.width)
        return float(losses.sum() / self.count + self.l2 @ theta**2 + self.l1 @ np.hypot(theta, self.width))

    def derivatives(self, theta: Floats) -> tuple[Floats, Floats]:
        z = self.x @ theta
        slopes, bends = self.cost.slope(z, self.y), self.standard.bends(z, self.y)
        if not self.cost.curvature:
            losses = self.cost.loss(z, self.y)
            rounded = np.hypot(losses, self.width)
            slopes, bends = slopes * (losses / rounded), (self.width / rounded) ** 2 / rounded
        size = np.hypot(theta, self.width)
        gradient = self.x.T @ slopes / self.count + 2 * self.l2 * theta + self.l1 * theta / size
        penalties = 2 * self.l2 + self.l1 * (self.width / size) ** 2 / size
        return gradient, (self.x.T * bends) @ self.x / self.count + np.diag(penalties)


def solve(model: Linear, check_cancel: CheckCancel) -> Solution | None:
    """None if the numbers are too large or too small to work with."""
    with np.errstate(all="ignore"):
        cost = _Smoothed(model)
        theta = np.zeros(model.size) if model.classes else cost.standard.bowl.bottom
        has_corners = model.l1 or not model.cost.curvature
        widths = cost.unit * np.geomspace(1, FINEST, 10) if has_corners else [cost.unit]
        try:
            for width in widths:
                cost.width = width
                theta = descend(cost, theta, check_cancel)
            gradient, _ = cost.derivatives(theta)
        except np.linalg.LinAlgError:
            return None
        # A penalty can be so large that it holds a weight at 0 to within its own rounding.
        pull = abs(gradient) - 1e-6 * (cost.l1 + 2 * cost.l2 * abs(theta))
        typical = cost.unit if model.cost.squared else 1.0
        is_flat = bool((pull <= (1e-5 if has_corners else 1e-8) * typical).all())
        theta = np.where((cost.l1 > 0) & (abs(theta) < 100 * cost.width), 0.0, theta)
        theta = model.adopt(theta, cost.standard)
    return Solution(theta, is_flat) if np.isfinite(theta).all() else None


def descend(cost: Smooth, theta: Floats, check_cancel: CheckCancel) -> Floats:
    value = cost.value(theta)
    for _ in range(MOST_STEPS):
        check_cancel()
        gradient, hessian = cost.derivatives(theta)
        sizes = np.sqrt(hessian.diagonal())
        sizes[~(sizes > 0)] = 1.0
        damped = hessian / sizes / sizes[:, None] + 1e-13 * np.eye(len(theta))  # columns may repeat each other
        move = -np.linalg.solve(damped, gradient / sizes) / sizes
        promised = -(gradient @ move)
        if not promised > 1e-14 * value:  # too little to show in the cost, but it still sharpens the parameters
            return theta + move if cost.value(theta + move) <= value * (1 + 1e-13) else theta
        for share in 0.5 ** np.arange(60):
            if (lower := cost.value(theta + share * move)) <= value - 0.1 * share * promised:
                break
        else:
            return theta
        theta, value = theta + share * move, lower
    return theta
