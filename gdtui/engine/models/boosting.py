"""Gradient boosting: descent on the predictions themselves. Each step is a tree, fitted to the negative gradient."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gdtui.engine.activations import sigmoid
from gdtui.engine.arrays import Flags, Floats, Steps
from gdtui.engine.models.table import TableModel
from gdtui.engine.parameters import Parameters
from gdtui.engine.settings import Settings
from gdtui.engine.training import Training
from gdtui.errors import InputError

SHOWN = 20  # rows, whose predictions are a state's parameters
Singles = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Tree:
    """An array for each thing that a node has. A row goes left if its feature is at most the threshold."""

    feature: Steps
    threshold: Floats
    left: Steps  # -1 in a leaf
    right: Steps
    rows: Steps  # that reach it
    value: Floats  # in a leaf, the move that would suit its rows best
    alpha: float  # the share of that move which was made

    def leaves(self, x: Singles) -> Steps:
        """Where each row ends."""
        nodes, rows = np.zeros(len(x), np.int64), np.arange(len(x))
        while (splits := self.left[nodes] >= 0).any():
            goes_left = x[rows, np.maximum(self.feature[nodes], 0)] <= self.threshold[nodes]
            nodes = np.where(splits, np.where(goes_left, self.left[nodes], self.right[nodes]), nodes)
        return nodes

    def moves(self, x: Singles) -> Floats:
        return self.alpha * self.value[self.leaves(x)]


def singles(x: Floats) -> Singles:
    """scikit-learn's trees compare in single precision."""
    with np.errstate(all="ignore"):
        return np.ascontiguousarray(x, np.float32)


class Boosting(TableModel):
    levels_off = True

    def __init__(self, data: Training, settings: Settings) -> None:
        parameters = Parameters.named({"F": (min(data.rows, SHOWN),)})
        super().__init__(parameters, data, replace(settings, scale=False))  # a tree splits alike at any scale
        self.val_sampled = 0
        self.depth, self.seed = settings.boost, settings.seed
        self.x, self.y = singles(data.x), np.ascontiguousarray(self.rows[:, -1])
        if not np.isfinite(self.x).all():
            raise InputError("boosting needs features below 3e38, since trees work in single precision")

    @property
    def boosting(self) -> "Boosting":
        return self

    def residuals(self, z: Floats, y: Floats) -> Floats:
        """The negative gradient. Squared error's is halved, so that alpha is the share of the way that a step goes."""
        if self.cost.squared:
            return y - z
        if self.classes:
            return y - sigmoid(z)
        return np.where(z > y, -1.0, 1.0)

    def grow(self, z: Floats, alpha: float, random: "np.random.RandomState") -> tuple[Tree, Steps]:
        """The next tree, and each row's leaf in it. `random` breaks ties between equally good splits."""
        from sklearn import config_context
        from sklearn.tree import DecisionTreeRegressor

        residuals = self.residuals(z, self.y)
        with config_context(skip_parameter_validation=True):
            fitted = DecisionTreeRegressor(max_depth=self.depth, random_state=random)
            nodes = fitted.fit(self.x, residuals, check_input=False).tree_
        leaves = nodes.apply(self.x)
        value = self._leaf_values(nodes.value[:, 0, 0], leaves, z, residuals)
        left, right, rows = nodes.children_left, nodes.children_right, nodes.n_node_samples
        return Tree(nodes.feature, nodes.threshold, left, right, rows, value, alpha), leaves

    def _leaf_values(self, means: Floats, leaves: Steps, z: Floats, residuals: Floats) -> Floats:
        """The mean residual is the best move only for squared error."""
        if self.cost.squared:
            return means.copy()
        if self.classes:  # one step of Newton's method
            chances = self.y - residuals
            slopes, bends = (np.bincount(leaves, each, len(means)) for each in (residuals, chances * (1 - chances)))
            return np.where(bends > 1e-150, slopes / np.maximum(bends, 1e-150), 0.0)
        errors, values = self.y - z, np.zeros(len(means))
        order = np.lexsort((errors, leaves))
        reached, firsts, counts = np.unique(leaves[order], return_index=True, return_counts=True)
        values[reached] = errors[order[firsts + (counts - 1) // 2]]  # the median, or the lower of two
        return values

    @cached_property
    def start(self) -> Floats:
        return np.full(self.size, self.best_constant[0])

    def placed(self, theta: Floats, w: Sequence[float] | None, b: float | None) -> Floats:
        if w or b is not None:
            raise InputError("boosting has no weights to set: its predictions are the sum of its trees")
        return theta

    def visits(self, batch_size: int = 0) -> int:
        return 300_000 + 50 * self.depth * self.x.size

    def converged(self, thetas: Floats, gradients: Floats, start: Floats) -> Flags:
        return np.zeros(len(thetas), dtype=bool)

    def safe_alpha(self, settings: Settings, theta: Floats) -> float:
        return 0.1  # as in scikit-learn
