"""What one row adds to each cost, beside its derivative with respect to the prediction."""

import math
from typing import Any

import numpy as np

COSTS = ("mse", "half-mse", "mae", "logistic")
MSE, HALF_MSE, MAE, LOGISTIC = range(4)
TITLES = {"mse": "MSE", "half-mse": "half MSE", "mae": "MAE", "logistic": "log loss"}

BEND = {"mse": 2.0, "half-mse": 1.0, "mae": 0.0, "logistic": 0.25}
"""Each row's second derivative: constant for squared error, and at most this for the logistic cost."""


# NumPy's exp rounds differently from the C library's, which compiled code calls. Single numbers
# take the C library's here too, so that both give the same bits. Arrays serve only pictures.
def exp(x: Any) -> Any:
    return np.exp(x) if isinstance(x, np.ndarray) else math.exp(x)


def terms(cost: int, prediction: Any, y: Any) -> tuple[Any, Any, Any, Any]:
    """A row's `value`, `doubt`, slope and score. Its cost is value + log(1 + doubt).

    Only the logistic cost has a doubt. The score is the squared error, or 1 for a right class.
    """
    error = prediction - y
    square = error * error
    if cost == MSE:
        return square, 0.0, 2.0 * error, square
    if cost == HALF_MSE:
        return 0.5 * square, 0.0, error, square
    if cost == MAE:
        return abs(error), 0.0, 1.0 * (error > 0) - 1.0 * (error < 0), square
    # log(1 + exp(-margin)), arranged so that exp never overflows. Its slope is sigmoid(prediction) - y.
    side = 2.0 * y - 1.0
    margin = side * prediction
    doubt = exp(-abs(margin))
    wrong = 1.0 * (margin < 0)
    slope = -side * (wrong + (1.0 - wrong) * doubt) / (1.0 + doubt)
    return -wrong * margin, doubt, slope, 1.0 * ((prediction > 0) == (y > 0))


def loss(cost: int, predictions: Any, y: Any) -> tuple[Any, Any]:
    """Each row's cost and slope, for arrays."""
    value, doubt, slope, _ = terms(cost, predictions, y)
    return value + np.log1p(doubt), slope
