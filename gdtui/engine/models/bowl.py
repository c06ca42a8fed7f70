"""The shape that a table's columns give to the cost of a line.

For squared error it is an exact bowl, whose bottom is the least-squares fit. For other costs it is the bowl that
their curvature stays under.
"""

from functools import cached_property, partial

import numpy as np

from gdtui.engine import matrices
from gdtui.engine.arrays import Floats
from gdtui.engine.costs import Cost
from gdtui.engine.data import Data
from gdtui.engine.interrupt import check_current, on_matrix
from gdtui.engine.models.curvature import Curvature
from gdtui.engine.models.scaling import Scaling

FLAT = 1e-12  # a direction this much flatter than the steepest, after scaling, is rounding


class Bowl:
    def __init__(self, data: Data, scaling: Scaling, rows: Floats, cost: Cost, l2: float) -> None:
        self._data, self._scaling, self._parameters = data, scaling, scaling.parameters
        self._cost, self._l2 = cost, l2
        self.root = self._root(rows[:, :-1], 1.0)
        """`root @ move` is as long as the move's effect on the predictions, in root mean square."""
        self.sensitivity = _column_norms(self.root)

    def _root(self, x: Floats, ratio: Floats | float) -> Floats:
        """A matrix whose square is the Hessian, up to the cost's constant factor."""
        root = x / np.sqrt(self._data.rows)
        if not (self._l2 and self._cost.curvature):
            return np.asarray(root)
        check_current()
        stacked = np.zeros((len(root) + self._parameters.weights, self._parameters.size))
        stacked[: len(root)] = root
        np.fill_diagonal(stacked[len(root) :], np.sqrt(2 * self._l2 / self._cost.curvature) * ratio)
        check_current()
        return stacked

    @cached_property
    def _least_squares(self) -> tuple[Floats, Floats]:
        """The fit in original units, and the directions that change nothing, in standard units.

        It is solved on standardised columns, where it loses the fewest digits.
        """
        data, parameters = self._data, self._parameters
        standard = Scaling.standard(data, parameters)
        rows = standard.compressed(data)
        check_current()
        root = self._root(rows[:, :-1], self._scaling.scale / standard.scale)
        target = np.append(rows[:, -1] / np.sqrt(data.rows), np.zeros(len(root) - len(rows)))
        if parameters.has_bias:  # the first row is the target's mean, which is b; its rounding would swamp the rest
            target[0] = 0.0
        norms = _column_norms(root)
        solution, free = matrices.least_squares(root / norms, target, FLAT)
        theta = parameters.join(parameters.weights_of(solution / norms), data.mean[-1])
        flat = np.where(abs(free) > FLAT, free, 0.0) / norms
        if len(flat):  # of the many optima, take the one with the smallest weights, as scikit-learn does
            flat_w, w = parameters.weights_of(flat) / standard.scale, parameters.weights_of(theta) / standard.scale
            theta -= on_matrix(np.linalg.lstsq, flat_w.T, w)[0] @ flat
        line = standard.to_original(theta)
        effect = abs(line) * parameters.join(np.hypot(data.mean, data.std)[:-1], 1.0)
        return np.where(effect > 4e-16 * parameters.size * effect.max(), line, 0.0), flat

    @cached_property
    def bottom(self) -> Floats:
        line = self._least_squares[0]
        return self._scaling.from_original(self._parameters.weights_of(line), self._parameters.bias_of(line))

    @property
    def flat(self) -> Floats:
        """One row for each direction in which the parameters can move without changing the cost."""
        return self._least_squares[1]

    @property
    def rank(self) -> int:
        return self._parameters.size - len(self.flat)

    @cached_property
    def curvature(self) -> Curvature:
        """A cost made of straight lines has none of its own, so it borrows that of half the squared error."""
        with np.errstate(all="ignore"):
            singular = matrices.singular_values(self.root)[: self.rank]
            values = (self._cost.curvature or 1.0) * singular**2
        return Curvature(values, partial(matrices.singular_directions, self.root, singular), exact=self._cost.squared)

    def bottom_along(self, theta: Floats, j: int) -> float:
        along = self.root[:, j] / self.sensitivity[j]
        return float(theta[j] - along @ (self.root @ (theta - self.bottom)) / self.sensitivity[j])

    def distance(self, thetas: Floats) -> Floats:
        """From the bottom's predictions, relative to the target's spread."""
        with np.errstate(all="ignore"):
            return _lengths(self.root / self._data.spread @ (thetas - self.bottom).T)

    @cached_property
    def _whitening(self) -> Floats:
        """Turns a gradient into the change of predictions that it calls for, jointly and for each parameter."""
        jointly = on_matrix(partial(np.linalg.pinv, rtol=FLAT), self.root / self.sensitivity).T
        return np.asarray(np.vstack([jointly, np.eye(self._parameters.size)]) / self.sensitivity)

    def pull(self, gradients: Floats) -> Floats:
        """The size of each gradient, freed of the columns' sizes and correlations."""
        return _lengths(self._whitening @ gradients.T)

    def whitened(self, x: Floats) -> Floats:
        """The same rows, in columns that are uncorrelated and of size 1."""
        return x @ self._whitening[: len(self.root)].T


def _lengths(columns: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("ij,ij->j", columns, columns)))


def _column_norms(matrix: Floats) -> Floats:
    with np.errstate(all="ignore"):
        norms = _lengths(matrix) if matrix.shape[1] > matrices.WIDE else np.zeros(matrix.shape[1])
    doubtful = ~((norms > 1e-140) & (norms < 1e140))  # hypot is slow, but its squares never leave the range
    norms[doubtful] = np.hypot.reduce(matrix[:, doubtful], axis=0, initial=0.0)
    return np.where(norms > 0, norms, 1.0)
