"""A network with four hidden units that learns XOR: the built-in `xor`, and a pattern for `--code`."""

import numpy as np
from numpy.typing import NDArray

X = np.array([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])
y = np.array([0.0, 1.0, 1.0, 0.0])
HIDDEN = 4
SHAPES = {"W1": (2, HIDDEN), "b1": (HIDDEN,), "W2": (HIDDEN, 1), "b2": (1,)}  # in the order of theta

alpha = 0.1
start = np.random.default_rng(0).normal(size=4 * HIDDEN + 1)  # equal weights would stay equal for ever


def forward(theta: NDArray[np.float64]) -> tuple[NDArray[np.float64], ...]:
    inner, bias, outer = theta[: 2 * HIDDEN], theta[2 * HIDDEN : 3 * HIDDEN], theta[3 * HIDDEN : -1]
    hidden = np.tanh(X @ inner.reshape(2, HIDDEN) + bias)
    return hidden, outer, hidden @ outer + theta[-1]


def cost(theta: NDArray[np.float64]) -> float:
    return float(np.mean((forward(theta)[2] - y) ** 2))


def gradient(theta: NDArray[np.float64]) -> NDArray[np.float64]:
    hidden, outer, prediction = forward(theta)
    slope = 2 * (prediction - y) / len(y)
    back = np.outer(slope, outer) * (1 - hidden**2)
    return np.concatenate([(X.T @ back).ravel(), back.sum(axis=0), hidden.T @ slope, [slope.sum()]])
