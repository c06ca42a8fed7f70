"""What one row adds to each cost, and under it the derivative. z is the row's prediction, and y its target.

These functions take single numbers or arrays, and numba compiles them. So they use only arithmetic and NumPy's
elementwise functions. Softmax alone needs arrays, since its z has a score for each class.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Cost:
    title: str
    loss: Callable[[Any, Any], Any]
    slope: Callable[[Any, Any], Any]
    code: tuple[str, str]  # the loss and the slope, for an exported script
    words: tuple[str, str]  # the same, for the whiteboard
    curvature: float  # the most that the loss's second derivative can be; 0 for one made of straight lines
    squared: bool = False  # a multiple of the squared error, and so an exact bowl
    bounded_slope: bool = False  # then no step can be larger than some multiple of alpha
    classifies: bool = False  # y is the class, counted from 0. With two, z is the log of the odds
    multiclass: bool = False  # z has a column for each class


def squared_error(z: Any, y: Any) -> Any:
    return (z - y) * (z - y)


def squared_error_slope(z: Any, y: Any) -> Any:
    return 2.0 * (z - y)


def half_squared_error(z: Any, y: Any) -> Any:
    return 0.5 * ((z - y) * (z - y))


def half_squared_error_slope(z: Any, y: Any) -> Any:
    return z - y


def absolute_error(z: Any, y: Any) -> Any:
    return abs(z - y)


def absolute_error_slope(z: Any, y: Any) -> Any:
    return np.sign(z - y)


def log_loss(z: Any, y: Any) -> Any:
    """log(1 + exp(-margin)), arranged so that exp never overflows."""
    margin = (2.0 * y - 1.0) * z
    return np.maximum(-margin, 0.0) + np.log1p(np.exp(-abs(margin)))


def log_loss_slope(z: Any, y: Any) -> Any:
    sigmoid = 0.5 + 0.5 * np.tanh(z / 2)  # the same as 1 / (1 + exp(-z)), which can overflow
    return sigmoid - y


def softmax(z: Any) -> Any:
    """From each row's scores to its classes' probabilities. Taking off the highest keeps exp from overflowing."""
    weights = np.exp(z - z.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def one_hot(y: Any, classes: int) -> Any:
    return np.where(np.arange(classes) == y[:, None], 1.0, 0.0)


def cross_entropy(z: Any, y: Any) -> Any:
    """-log(the probability of the true class)."""
    z = z - z.max(axis=-1, keepdims=True)
    return np.log(np.exp(z).sum(axis=-1)) - z[..., np.arange(len(y)), y.astype(np.intp)]


def cross_entropy_slope(z: Any, y: Any) -> Any:
    return softmax(z) - one_hot(y, z.shape[-1])


COSTS = {
    "mse": Cost(
        "MSE",
        squared_error,
        squared_error_slope,
        code=("(z - y) ** 2", "2 * (z - y)"),
        words=("error²", "2 × error"),
        curvature=2.0,
        squared=True,
    ),
    "half-mse": Cost(
        "half MSE",
        half_squared_error,
        half_squared_error_slope,
        code=("(z - y) ** 2 / 2", "z - y"),
        words=("error² / 2", "error"),
        curvature=1.0,
        squared=True,
    ),
    "mae": Cost(
        "MAE",
        absolute_error,
        absolute_error_slope,
        code=("np.abs(z - y)", "np.sign(z - y)"),
        words=("|error|", "sign(error)"),
        curvature=0.0,
        bounded_slope=True,
    ),
    "logistic": Cost(
        "log loss",
        log_loss,
        log_loss_slope,
        code=("np.logaddexp(0, z) - y * z", "np.exp(-np.logaddexp(0, -z)) - y"),
        words=("log loss", "error"),
        curvature=0.25,
        bounded_slope=True,
        classifies=True,
    ),
    "softmax": Cost(
        "log loss",
        cross_entropy,
        cross_entropy_slope,
        code=(
            "np.logaddexp.reduce(z, axis=1) - (z * y).sum(axis=1)",
            "np.exp(z - np.logaddexp.reduce(z, axis=1, keepdims=True)) - y",
        ),
        words=("log loss", "error"),
        curvature=0.5,
        bounded_slope=True,
        classifies=True,
        multiclass=True,
    ),
}
