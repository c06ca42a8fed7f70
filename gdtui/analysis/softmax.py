"""The optimum of softmax regression, by Newton's method."""

import numpy as np

from gdtui.analysis import newton
from gdtui.engine.arrays import Floats
from gdtui.engine.costs import softmax
from gdtui.engine.interrupt import CheckCancel
from gdtui.engine.models.network import Network

HESSIAN_WORK = 100_000_000  # rows times the square of the parameters, up to which it is sought


class _Cost:
    def __init__(self, model: Network) -> None:
        self.model, self.x, self.classes = model, model.rows[:, :-1], model.widths[-1]

    def value(self, theta: Floats) -> float:
        return self.model.cost_and_gradient(theta, self.model.rows)[0]

    def derivatives(self, theta: Floats) -> tuple[Floats, Floats]:
        model, x, classes = self.model, self.x, self.classes
        chances = softmax(model.predict(theta, model.rows))
        weighted = (x[:, :, None] * chances[:, None, :]).reshape(len(x), -1)
        hessian = -weighted.T @ weighted
        for k in range(classes):
            hessian[k::classes, k::classes] += weighted[:, k::classes].T @ x
        ridge = np.diag(model.ridge_gradient(np.ones(model.size)))
        return model.cost_and_gradient(theta, model.rows)[1], hessian / len(x) + ridge


def is_affordable(model: Network) -> bool:
    return not model.l1 and max(model.data.rows, model.size) * model.size**2 <= HESSIAN_WORK


def solve(model: Network, check_cancel: CheckCancel) -> tuple[newton.Solution, bool] | None:
    """Also whether the cost flattens out for ever, as it does where a class can be separated."""
    cost, start = _Cost(model), np.zeros(model.size)
    with np.errstate(all="ignore"):
        try:
            theta = newton.descend(cost, start, check_cancel)
            gradient, hessian = cost.derivatives(theta)
            sizes = np.outer(model.sensitivity, model.sensitivity)
            bends, directions = np.linalg.eigh(cost.derivatives(start)[1] / sizes)
            kept = bends > 1e-12 * bends.max()
            whitening = directions[:, kept] / np.sqrt(bends[kept])
            flattest = np.linalg.eigvalsh(whitening.T @ (hessian / sizes) @ whitening).min()
        except (np.linalg.LinAlgError, ValueError):
            return None
    by_class = theta.reshape(-1, cost.classes)
    by_class -= by_class.mean(axis=1, keepdims=True)  # adding the same to every class changes nothing
    is_flat = bool(abs(gradient / model.sensitivity).max() <= 1e-8)
    return newton.Solution(theta, is_flat), bool(not model.l2 and flattest < 1e-7)
