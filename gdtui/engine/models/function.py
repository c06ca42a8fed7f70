"""A cost without data: any function of the parameters."""

from collections.abc import Callable

import numpy as np

from gdtui.engine.arrays import Flags, Floats
from gdtui.engine.interrupt import CheckCancel, never_cancel
from gdtui.engine.models.model import TOLERANCE, Model
from gdtui.engine.parameters import Parameters
from gdtui.engine.records import Records
from gdtui.engine.settings import Settings
from gdtui.errors import InputError


class Function(Model):
    """Without a gradient, it is differentiated numerically."""

    has_cost = True

    def __init__(
        self,
        cost: Callable[[Floats], float],
        start: Floats,
        gradient: Callable[[Floats], Floats] | None = None,
        parameters: Parameters | None = None,
    ) -> None:
        super().__init__(parameters or Parameters.linear(len(start), bias=False))
        self._cost, self._gradient, self._start = cost, gradient, start

    @property
    def start(self) -> Floats:
        return self._start

    def cost_and_gradient(self, theta: Floats, rows: Floats) -> tuple[float, Floats]:
        return self._cost(theta.copy()), self._slope(theta)

    def _slope(self, theta: Floats) -> Floats:
        return self._gradient(theta.copy()) if self._gradient else central_differences(self.costs, theta)

    def costs(self, thetas: Floats) -> Floats:
        return _at_each(self._cost, thetas, np.empty(len(thetas)))

    def gradients(self, thetas: Floats) -> Floats:
        return _at_each(self._slope, thetas, np.empty(thetas.shape))

    def evaluate(self, thetas: Floats, check_cancel: CheckCancel = never_cancel) -> Records:
        records = Records.at(thetas)
        records.cost[:], records.gradient[:] = self.costs(thetas), self.gradients(thetas)
        return records

    def hessian(self, theta: Floats) -> Floats | None:
        rough = central_differences(self.gradients, theta)
        return np.asarray(rough / 2 + rough.T / 2) if np.isfinite(rough).all() else None

    def converged(self, thetas: Floats, gradients: Floats, start: Floats) -> Flags:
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
        if not gradient.any() or self.size > 200 or (hessian := self.hessian(theta)) is None:
            return True
        bends, directions = np.linalg.eigh(hessian)
        return bool((abs(gradient @ directions) <= abs(bends) * reach + 1e-4 * abs(gradient).max()).all())

    def safe_alpha(self, settings: Settings, theta: Floats) -> float:
        """Half the shortest of a few line searches, since a cost can be flat at the start and steep further on."""
        journey = self.journey(theta)
        found: list[float] = []
        with np.errstate(all="ignore"):
            for _ in range(20):
                gradient, cost = self.gradients(theta[None])[0], self.costs(theta[None])[0]
                alphas = journey / abs(gradient).max() * 2.0 ** np.arange(-30, 40)
                falls = cost - self.costs(theta - np.outer(alphas, gradient))
                # On a parabola, a step earns half of what the slope promises exactly when it lands on the bottom.
                longest = int((falls >= 0.499 * alphas * (gradient @ gradient) - 1e-14 * abs(cost)).argmin()) - 1
                if longest < 0 or (found and falls[longest] < 1e-9 * abs(cost)):
                    break
                found.append(alphas[longest])
                theta = theta - alphas[longest] * gradient
            if not found:  # there is no bottom, or this is it
                return 0.1 * journey / (float(abs(gradient).max()) or 10 * journey)
        return max(min(found), found[0] / 1000) / 2  # at a crease, the searches shrink without end

    def is_stable(self, settings: Settings, theta: Floats, widening: float) -> bool:
        hessian = self.hessian(theta)
        return hessian is not None and bool(settings.alpha * abs(hessian).max() < 1.5 * min(widening, 1))


def _at_each(function: Callable[[Floats], Floats | float], thetas: Floats, values: Floats) -> Floats:
    """Away from the path, a point where the user's function fails is merely undefined."""
    for k, theta in enumerate(thetas):
        try:
            values[k] = function(theta.copy())
        except InputError:
            values[k] = np.nan
    return values


def central_differences(function: Callable[[Floats], Floats], theta: Floats) -> Floats:
    """The derivative along each parameter, of a function that takes one row for each point."""
    nudges = 6e-6 * np.maximum(abs(theta), 1.0)  # near the cube root of the rounding error, which is best
    with np.errstate(all="ignore"):
        rise = function(theta + np.diag(nudges)) - function(theta - np.diag(nudges))
        return np.asarray((rise.T / (2 * nudges)).T)
