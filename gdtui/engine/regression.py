"""A linear model on a table: its scaling, its cost, its curvature and, for squared error, its optimum."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gdtui.engine.compiler import CHUNK_VISITS, Pulse, loops, no_pulse
from gdtui.engine.costs import BEND, COSTS, loss
from gdtui.engine.curvature import Curvature
from gdtui.engine.data import Data
from gdtui.engine.loop import Model
from gdtui.engine.optimizers import Floats
from gdtui.engine.problem import TOLERANCE, Problem
from gdtui.engine.settings import Settings
from gdtui.errors import InputError

TINY = 16  # so few rows are left uncompressed, so that a perfect fit shows exactly 0
SAMPLE = 1000  # rows behind a picture, where the table cannot be compressed
FLAT = 1e-12  # a direction this much flatter than the steepest, after scaling, is rounding

Gradient = Callable[[Floats, Floats, Floats, float], tuple[Floats, float]]
"""A user's own (X, y, w, b) -> (dw, db)."""


class WrongShape(InputError):
    """A user's gradient does not fit the parameters, so no step can be taken with it anywhere."""


class Regression(Problem):
    shift: Floats
    scale: Floats

    def __init__(self, data: Data, settings: Settings, gradient: Gradient | None = None) -> None:
        self.data, self.cost, self.scaled, self.gradient = data, settings.cost, settings.scale, gradient
        self.features = data.features
        size = data.width + settings.bias
        self.model = Model(size, data.width, COSTS.index(self.cost), settings.l1, settings.l2, data.rows)
        self.squared = self.cost in ("mse", "half-mse")
        self.quadratic = self.squared and not settings.l1  # an exact bowl, with the same curvature everywhere
        self.classes = data.classes if self.cost == "logistic" else None
        self.shift, self.scale = self._standard if self.scaled else (np.zeros(data.width), np.ones(data.width))
        self.custom = self._with_own_gradient if gradient else None

    @property
    def _standard(self) -> tuple[Floats, Floats]:
        """StandardScaler's shift and scale. Without a bias, a shift would change the model."""
        mean, std = self.data.mean[:-1], self.data.std[:-1]
        return mean * self.bias, np.where(std > 2 * np.spacing(abs(mean)), std, 1.0)

    def _trimmed(self, rows: Floats) -> Floats:
        return rows if self.bias else np.ascontiguousarray(np.delete(rows, -2, axis=1))

    def _prepared(self, rows: Floats) -> Floats:
        recoded = self.classes not in (None, (0, 1))
        if self.scaled or recoded:
            rows = rows - np.append(self.shift, (0, 0))
            rows /= np.append(self.scale, (1, 1))
            if self.classes:
                rows[:, -1] = rows[:, -1] == self.classes[1]
        return self._trimmed(rows)

    @cached_property
    def rows(self) -> Floats:
        """The whole table, as it is descended."""
        return self._prepared(self.data.table)

    def rows_at(self, index: NDArray[np.intp]) -> Floats:
        return self._prepared(self.data.table[index])

    @cached_property
    def sample(self) -> Floats:
        if self.data.rows <= SAMPLE:
            return self.rows
        return self.rows_at(np.random.default_rng(0).choice(self.data.rows, SAMPLE, replace=False))

    @property
    def sampled(self) -> bool:
        """Whether `costs` rests on a sample."""
        return not self.squared and self.data.rows > SAMPLE

    @cached_property
    def compressed(self) -> Floats:
        if self.data.rows <= TINY:
            return self.rows
        return self._trimmed(self.data.compressed(self.shift, self.scale))

    @property
    def _exact_rows(self) -> Floats:
        return self.compressed if self.squared else self.rows

    @property
    def step_rows(self) -> Floats:
        return self.rows if self.custom else self._exact_rows

    def survey(self, thetas: Floats, pulse: Pulse = no_pulse) -> Floats:
        log = np.zeros((len(thetas), 2 * self.size + 2))
        log[:, : self.size] = thetas
        rows = self._exact_rows
        survey, piece = loops(len(log) * rows.size, pulse).survey, max(CHUNK_VISITS // rows.size, 1)
        with np.errstate(all="ignore"):
            for first in range(0, len(log), piece):
                pulse()
                survey(log[first : first + piece], rows, self.data.rows, self.model)
        return log

    def costs(self, thetas: Floats) -> Floats:
        rows, count = (self.compressed, self.data.rows) if self.squared else (self.sample, len(self.sample))
        w = thetas[:, : self.weights]
        with np.errstate(all="ignore"):
            cost = loss(self.model.cost, thetas @ rows[:, :-1].T, rows[:, -1])[0].sum(axis=1) / count
            if self.model.l1 or self.model.l2:
                cost += (self.model.l2 * w * w + self.model.l1 * abs(w)).sum(axis=1)
        return np.asarray(cost)

    def _with_own_gradient(self, record: Floats, rows: Floats) -> None:
        assert self.gradient is not None
        theta, d = record[: self.size], self.weights
        dw, db = self.gradient(rows[:, :d].copy(), rows[:, -1].copy(), theta[:d].copy(), self.split(theta)[1] or 0.0)
        record[self.size : 2 * self.size] = np.append(dw + 2 * self.model.l2 * theta[:d], db)[: self.size]
        record[2 * self.size : 2 * self.size + 2] = self.costs(theta[None])[0], 0.0  # only so that overflow shows

    def to_original(self, theta: Floats) -> Floats:
        return self._unscaled(theta, self.shift, self.scale) if self.scaled else theta

    def _unscaled(self, theta: Floats, shift: Floats, scale: Floats) -> Floats:
        line = theta.copy()
        with np.errstate(all="ignore"):
            line[..., : self.weights] /= scale
            if self.bias:
                line[..., -1] -= line[..., :-1] @ shift
        return line

    def from_original(self, line: Floats) -> Floats:
        """A b that the line lacks is 0, and one that this model lacks is left out."""
        theta = np.zeros((*line.shape[:-1], self.size))
        with np.errstate(all="ignore"):
            theta[..., : self.weights] = line[..., : self.weights] * self.scale
            if self.bias:
                theta[..., -1] = line[..., self.weights :].sum(axis=-1) + line[..., : self.weights] @ self.shift
        return theta

    def adopt(self, theta: Floats, other: Problem) -> Floats:
        assert isinstance(other, Regression)
        same = (other.scaled, other.bias) == (self.scaled, self.bias)
        return theta if same else self.from_original(other.to_original(theta))

    def _root(self, design: Floats, ratio: Floats | float = 1.0) -> Floats:
        """A matrix whose square is the Hessian, up to the cost's constant factor."""
        root = design / np.sqrt(self.data.rows)
        if not (self.model.l2 and BEND[self.cost]):
            return np.asarray(root)
        ridge = np.eye(self.weights, self.size) * np.sqrt(2 * self.model.l2 / BEND[self.cost])
        return np.vstack([root, ridge * np.reshape(ratio, (-1, 1))])

    @cached_property
    def root(self) -> Floats:
        """`root @ move` is as long as the move's effect on the predictions, in root mean square."""
        return self._root(self.compressed[:, :-1])

    @cached_property
    def norms(self) -> Floats:
        """How far one unit of each parameter moves the predictions."""
        return _norms(self.root)

    @cached_property
    def _solution(self) -> tuple[Floats, Floats]:
        """Least squares in original units, and the directions that change nothing, in standard units.

        It is solved on standardised columns, where it loses the fewest digits.
        """
        shift, scale = self._standard
        rows = self._trimmed(self.data.compressed(shift, scale))
        root = self._root(rows[:, :-1], self.scale / scale)
        target = np.append(rows[:, -1] / np.sqrt(self.data.rows), np.zeros(len(root) - len(rows)))
        if self.bias:  # the first row is the target's mean, which is b here, and whose rounding would swamp the rest
            target[0] = 0.0
        norms = _norms(root)
        u, singular, vt = np.linalg.svd(root / norms)
        rank = int((singular > FLAT * singular[0]).sum())
        theta = (target @ u[:, :rank] / singular[:rank]) @ vt[:rank] / norms
        if self.bias:
            theta[-1] = self.data.mean[-1]
        flat = np.where(abs(vt[rank:]) > FLAT, vt[rank:], 0.0) / norms
        if len(flat):  # of the many optima, take the one with the smallest weights, as scikit-learn does
            theta -= (
                np.linalg.lstsq(flat[:, : self.weights].T / scale[:, None], theta[: self.weights] / scale)[0] @ flat
            )
        line = self._unscaled(theta, shift, scale)
        effect = abs(line) * np.append(np.hypot(self.data.mean, self.data.std)[:-1], 1.0)[: self.size]
        return np.where(effect > 4e-16 * self.size * effect.max(), line, 0.0), flat

    @property
    def flat(self) -> Floats:
        """One row for each direction in which the weights can move without changing the cost."""
        return self._solution[1]

    @cached_property
    def optimum(self) -> Floats:
        """The bottom of the bowl, for a `quadratic` cost."""
        return self.from_original(self._solution[0])

    @cached_property
    def curvature(self) -> Curvature:
        """Exact for squared error, and an upper bound for the logistic cost. For mae it is that of half-mse."""
        _, singular, directions = np.linalg.svd(self.root, full_matrices=False)
        rank = self.size - len(self.flat)
        with np.errstate(all="ignore"):
            return Curvature((BEND[self.cost] or 1.0) * singular[:rank] ** 2, directions[:rank])

    def distance(self, thetas: Floats) -> Floats:
        """From the optimum's predictions, relative to the target's spread, for a `quadratic` cost."""
        with np.errstate(all="ignore"):
            gaps = self.root / self.data.spread @ (thetas.T - self.optimum[:, None])
            return np.asarray(np.sqrt(np.einsum("ij,ij->j", gaps, gaps)))

    @cached_property
    def _whitening(self) -> Floats:
        """Turns a gradient into the change of predictions that it calls for, jointly and for each parameter."""
        return np.vstack([np.linalg.pinv(self.root / self.norms, rtol=FLAT).T, np.eye(self.size)]) / self.norms

    def shortfall(self, thetas: Floats, gradients: Floats) -> Floats:
        """How many times further from the optimum these points are than counts as converged."""
        if self.quadratic:
            return self.distance(thetas) / TOLERANCE
        with np.errstate(all="ignore"):
            pull = self._whitening @ self.slopes(thetas, gradients).T / (self.data.spread if self.squared else 1.0)
            return np.asarray(np.sqrt(np.einsum("ij,ij->j", pull, pull)) / (TOLERANCE / 10))

    def settled(self, thetas: Floats, gradients: Floats, start: Floats) -> NDArray[np.bool_]:
        near = self.shortfall(thetas, gradients) <= 1
        if self.classes and not (self.model.l1 or self.model.l2) and near.any():
            near &= self._bends_every_way(thetas[near.argmax()])
        return near

    def _bends_every_way(self, theta: Floats) -> bool:
        """Where classes can be separated the slope fades too, but the curvature fades with it."""
        design = self.rows[:, :-1]
        with np.errstate(all="ignore"):
            doubt = np.exp(-abs(design @ theta))
            weighted = design @ self._whitening[: len(self.root)].T * (np.sqrt(doubt) / (1 + doubt))[:, None]
        bends = np.linalg.eigvalsh(weighted.T @ weighted / len(design))
        return bool((bends > 1e-7).sum() >= self.size - len(self.flat))


def _norms(matrix: Floats) -> Floats:
    norms = np.hypot.reduce(matrix, axis=0, initial=0.0)
    return np.where(norms > 0, norms, 1.0)
