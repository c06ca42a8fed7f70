"""Networks and boosting, warm and with their preparation, against scikit-learn."""

import warnings

import numpy as np
from sklearn.datasets import make_friedman1, make_moons
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.neural_network import MLPClassifier
from steps import seconds

from gdtui import Descent


def network(x, y, layers, optimizer, batch_size, epochs):
    solver = {"solver": "adam"} if optimizer == "adam" else {"solver": "sgd", "momentum": 0}
    rule = {"batch_size": batch_size, "max_iter": epochs, "n_iter_no_change": epochs, "learning_rate_init": 0.01}
    twin = MLPClassifier(layers, alpha=0, **solver, **rule)
    setup = {"layers": layers, "cost": "logistic", "optimizer": optimizer, "batch_size": batch_size, "alpha": 0.01}
    with warnings.catch_warnings(action="ignore"):
        return seconds(lambda: twin.fit(x, y)) / seconds(lambda: Descent(x, y, **setup).epoch(epochs))


def measure():
    moons = make_moons(500, noise=0.2, random_state=0)
    x = np.random.default_rng(0).normal(size=(5000, 20))
    for optimizer in ("gd", "adam"):
        against = f"{optimizer}: times faster than MLPClassifier"
        yield f"2-8-8-1, batches of 10, {against}", network(*moons, (8, 8), optimizer, 10, 100), ">= 10"
        yield f"2-8-8-1, all 500 rows, {against}", network(*moons, (8, 8), optimizer, 500, 1000), ">= 2"
        yield f"20-64-1, batches of 64, {against}", network(x, x[:, 0] * x[:, 1] > 0, (64,), optimizer, 64, 30), ">= 2"
    for rows in (500, 10_000):
        x, y = make_friedman1(rows, noise=1, random_state=0)
        theirs = seconds(lambda x=x, y=y: GradientBoostingRegressor(random_state=42).fit(x, y), 3)
        ours = seconds(lambda x=x, y=y: Descent(x, y, boost=3).step(100), 3)
        yield f"100 trees on {rows:,} x 10: time over GradientBoostingRegressor's", ours / theirs, "<= 1.2"
