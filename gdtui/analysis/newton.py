"""The optimum of a linear model with any cost and penalties, by Newton's method.

The corners of |error| and of the l1 penalty are rounded off, as sqrt(x² + width²), and the width shrinks until it no
longer matters. The work is done on standardised columns, where it loses the fewest digits.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from gdtui.engine.arrays import Floats
from gdtui.engine.interrupt import CheckCancel, on_matrix
from gdtui.engine.matrices import gram
from gdtui.engine.models.linear import Linear
from gdtui.engine.settings import Settings

PIECE = 100_000  # cells that are worked on at a time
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


class _Losses:
    """The mean loss of the rows."""

    def __init__(self, standard: Linear, check_cancel: CheckCancel) -> None:
        self.standard, self.cost, self._check_cancel = standard, standard.cost, check_cancel

    def _pieces(self) -> Iterator[tuple[Floats, Floats]]:
        rows = self.standard.step_rows
        size = max(PIECE // rows.shape[1], 2 * rows.shape[1])
        for first in range(0, len(rows), size):
            self._check_cancel()
            yield rows[first : first + size, :-1], rows[first : first + size, -1]

    def value(self, theta: Floats, width: float) -> float:
        losses = (self.cost.loss(x @ theta, y) for x, y in self._pieces())
        total = sum((each if self.cost.curvature else np.hypot(each, width)).sum() for each in losses)
        return float(total / self.standard.data.rows)

    def derivatives(self, theta: Floats, width: float) -> tuple[Floats, Floats]:
        gradient, hessian = np.zeros(len(theta)), np.zeros((len(theta), len(theta)))
        for x, y in self._pieces():
            z = x @ theta
            slopes, bends = self.cost.slope(z, y), self.standard.bends(z, y)
            if not self.cost.curvature:
                losses = self.cost.loss(z, y)
                rounded = np.hypot(losses, width)
                slopes, bends = slopes * (losses / rounded), (width / rounded) ** 2 / rounded
            gradient += x.T @ slopes
            hessian += on_matrix(gram, x * np.sqrt(np.maximum(bends, 0.0))[:, None])
        return gradient / self.standard.data.rows, hessian / self.standard.data.rows


class _Nearby:
    """The bowl that matches smooth losses at one point. It answers without a pass over the rows."""

    def __init__(self, losses: "_Losses | _Nearby", theta: Floats) -> None:
        self.theta, self.height = theta, losses.value(theta, 0.0)
        self.gradient, self.hessian = losses.derivatives(theta, 0.0)

    def value(self, theta: Floats, width: float) -> float:
        move = theta - self.theta
        return float(self.height + move @ (self.gradient + self.hessian @ move / 2))

    def derivatives(self, theta: Floats, width: float) -> tuple[Floats, Floats]:
        return self.gradient + self.hessian @ (theta - self.theta), self.hessian


@dataclass(frozen=True, eq=False)
class _Smoothed:
    """The losses with the penalties."""

    losses: _Losses | _Nearby
    l1: Floats
    l2: Floats
    width: float

    def value(self, theta: Floats) -> float:
        return float(self.losses.value(theta, self.width) + self.l2 @ theta**2 + self.l1 @ np.hypot(theta, self.width))

    def derivatives(self, theta: Floats) -> tuple[Floats, Floats]:
        (gradient, hessian), size = self.losses.derivatives(theta, self.width), np.hypot(theta, self.width)
        penalties = 2 * self.l2 + self.l1 * (self.width / size) ** 2 / size
        return gradient + 2 * self.l2 * theta + self.l1 * theta / size, hessian + np.diag(penalties)


def _sharpening(cost: _Smoothed, theta: Floats, check_cancel: CheckCancel) -> Floats:
    """From wide corners down to the cost's own."""
    for width in cost.width * np.geomspace(1 / FINEST, 1, 10):
        theta = descend(replace(cost, width=width), theta, check_cancel)
    return theta


def _by_bowls(cost: _Smoothed, theta: Floats, check_cancel: CheckCancel) -> Floats:
    """Proximal Newton: the penalty's corners are worked out on the bowl nearby, so the rows get few passes."""
    value = cost.value(theta)
    for _ in range(MOST_STEPS):
        move = _sharpening(replace(cost, losses=_Nearby(cost.losses, theta)), theta, check_cancel) - theta
        share = next((each for each in 0.5 ** np.arange(30) if cost.value(theta + each * move) <= value), 0.0)
        theta, before = theta + share * move, value
        if before - (value := cost.value(theta)) <= 1e-13 * value:
            break
    return theta


def solve(model: Linear, check_cancel: CheckCancel) -> Solution | None:
    """None if the numbers are too large or too small to work with."""
    parameters, unit = model.parameters, 1.0 if model.classes else model.data.spread
    with np.errstate(all="ignore"):
        standard = Linear(model.data, Settings(scale=True, bias=parameters.has_bias, cost=model.cost_name))
        ratio = model.scaling.scale / standard.scaling.scale  # the penalties act on the model's own weights
        l1, l2 = parameters.join(model.l1 * ratio, 0.0), parameters.join(model.l2 * ratio**2, 0.0)
        cost = _Smoothed(_Losses(standard, check_cancel), l1, l2, FINEST * unit)
        theta = np.zeros(model.size) if model.classes else standard.bowl.bottom
        has_corners = model.l1 or not model.cost.curvature
        try:
            if not has_corners:
                theta = descend(cost, theta, check_cancel)
            elif model.cost.curvature and standard.step_rows.size > PIECE:
                theta = _by_bowls(cost, theta, check_cancel)
            else:
                theta = _sharpening(cost, theta, check_cancel)
            gradient, _ = cost.derivatives(theta)
        except np.linalg.LinAlgError:
            return None
        # A penalty can be so large that it holds a weight at 0 to within its own rounding.
        pull = abs(gradient) - 1e-6 * (cost.l1 + 2 * cost.l2 * abs(theta))
        typical = unit if model.cost.squared else 1.0
        is_flat = bool((pull <= (1e-5 if has_corners else 1e-8) * typical).all())
        theta = np.where((cost.l1 > 0) & (abs(theta) < 100 * cost.width), 0.0, theta)
        theta = model.adopt(theta, standard)
    return Solution(theta, is_flat) if np.isfinite(theta).all() else None


def descend(cost: Smooth, theta: Floats, check_cancel: CheckCancel) -> Floats:
    value = cost.value(theta)
    for _ in range(MOST_STEPS):
        check_cancel()
        gradient, hessian = cost.derivatives(theta)
        sizes = np.sqrt(hessian.diagonal())
        sizes[~(sizes > 0)] = 1.0
        damped = hessian / sizes / sizes[:, None] + 1e-13 * np.eye(len(theta))  # columns may repeat each other
        move = -on_matrix(np.linalg.solve, damped, gradient / sizes) / sizes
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
