"""Swings round the answer for ever. Try: gdtui check docs/examples/never_settles.py"""


def train(xs, ys, learning_rate, epochs):
    w = b = dw = db = 0.0
    for _ in range(epochs):
        for x, y in zip(xs, ys, strict=True):
            dw += (w * x + b - y) * x / len(xs)
            db += (w * x + b - y) / len(xs)
        w -= learning_rate * dw
        b -= learning_rate * db
    return w, b
