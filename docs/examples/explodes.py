"""Works on five rows and explodes on five hundred. Try: gdtui check docs/examples/explodes.py"""


def gradient(X, y, w, b):
    error = X @ w + b - y
    return 2 * X.T @ error, 2 * error.sum()
