"""Linear regression with nothing wrong. Try: gdtui --code docs/examples/correct.py"""

import numpy as np


def gradient(X, y, w, b):
    error = X @ w + b - y
    return 2 * X.T @ error / len(y), 2 * error.mean()


def gradient_descent(X, y, alpha=0.0002, steps=1000):
    w, b = np.zeros(X.shape[1]), 0.0
    for _ in range(steps):
        dw, db = gradient(X, y, w, b)
        w, b = w - alpha * dw, b - alpha * db
    return w, b
