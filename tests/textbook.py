"""Gradient descent in plain NumPy, written without gdtui, to check gdtui against."""

import numpy as np
from scipy.special import expit

COSTS = ["mse", "half-mse", "mae", "logistic"]
OPTIMIZERS = ["gd", "momentum", "nesterov", "adagrad", "rmsprop", "adam"]


def cost_of(x, y, w, b, cost="mse", l1=0.0, l2=0.0):
    z = x @ w + b
    rows = {
        "mse": (z - y) ** 2,
        "half-mse": (z - y) ** 2 / 2,
        "mae": abs(z - y),
        "logistic": np.logaddexp(0, z) - y * z,
    }
    return rows[cost].mean() + l2 * np.sum(w**2) + l1 * np.sum(abs(w))


def batches(rows, size, seed):
    rng = np.random.default_rng(seed)
    while True:
        order = rng.permutation(rows) if size else np.arange(rows)
        for first in range(0, rows, size or rows):
            yield order[first : first + (size or rows)]


def descend(x, y, steps, alpha, cost="mse", optimizer="gd", batch_size=None, seed=42, l1=0.0, l2=0.0, bias=True):
    """The weights, then b, with the update rules as PyTorch documents them."""
    theta, v, s = np.zeros((3, x.shape[1] + 1))
    for t, rows in zip(range(1, steps + 1), batches(len(x), batch_size, seed), strict=False):
        z = x[rows] @ theta[:-1] + theta[-1]
        e = z - y[rows]
        slope = {"mse": 2 * e, "half-mse": e, "mae": np.sign(e), "logistic": expit(z) - y[rows]}[cost]
        g = np.append(x[rows].T @ slope / len(rows) + 2 * l2 * theta[:-1], slope.mean() * bias)
        if optimizer in ("momentum", "nesterov"):
            v = g if t == 1 else 0.9 * v + g
            g = g + 0.9 * v if optimizer == "nesterov" else v
        elif optimizer == "adagrad":
            s = s + g**2
            g = g / (np.sqrt(s) + 1e-10)
        elif optimizer == "rmsprop":
            s = 0.99 * s + 0.01 * g**2
            g = g / (np.sqrt(s) + 1e-8)
        elif optimizer == "adam":
            v, s = 0.9 * v + 0.1 * g, 0.999 * s + 0.001 * g**2
            g = v / (1 - 0.9**t) / (np.sqrt(s / (1 - 0.999**t)) + 1e-8)
        theta = theta - alpha * g
        theta[:-1] = np.sign(theta[:-1]) * np.maximum(abs(theta[:-1]) - alpha * l1, 0)
    return theta
