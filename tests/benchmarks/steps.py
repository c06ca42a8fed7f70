"""The engine, warm and with its preparation, against what people would write instead."""

import resource
import time
from functools import partial

import numpy as np
from sklearn.linear_model import SGDRegressor

from gdtui import Debugger, Descent

RNG = np.random.default_rng(0)


def seconds(work, repeats=5):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def table(rows, width):
    x = RNG.normal(size=(rows, width))
    return x, x @ RNG.normal(size=width) + RNG.normal(size=rows)


def plain(x, y, alpha, steps):
    w, b, n, log = np.zeros(x.shape[1]), 0.0, len(y), []
    for _ in range(steps):
        errors = x @ w + b - y
        log.append(np.mean(errors**2))
        w, b = w - alpha * 2 / n * (x.T @ errors), b - alpha * 2 / n * errors.sum()


def mini_batch(x, y, alpha, epochs):
    w, b, rng = np.zeros(x.shape[1]), 0.0, np.random.default_rng(42)
    for _ in range(epochs):
        order = rng.permutation(len(y))
        for first in range(0, len(y), 64):
            rows = order[first : first + 64]
            batch = x[rows]
            errors = batch @ w + b - y[rows]
            w, b = w - alpha * 2 / len(rows) * (batch.T @ errors), b - alpha * 2 / len(rows) * errors.sum()


def adam(x, y, alpha, steps):
    x = np.c_[x, np.ones(len(y))]
    theta, m, v = np.zeros((3, x.shape[1]))
    for t in range(1, steps + 1):
        g = 2 / len(y) * (x.T @ (x @ theta - y))
        m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
        theta = theta - alpha * m / (1 - 0.9**t) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8)


def logistic(x, y, alpha, steps):
    w, b, log = np.zeros(x.shape[1]), 0.0, []
    for _ in range(steps):
        p = 1 / (1 + np.exp(-(x @ w + b)))
        log.append(-np.mean(y * np.log(p) + (1 - y) * np.log(1 - p)))
        errors = p - y
        w, b = w - alpha / len(y) * (x.T @ errors), b - alpha * errors.mean()


def absolute(x, y, alpha, steps):
    w, b, log = np.zeros(x.shape[1]), 0.0, []
    for _ in range(steps):
        errors = x @ w + b - y
        log.append(np.mean(abs(errors)))
        signs = np.sign(errors)
        w, b = w - alpha / len(y) * (x.T @ signs), b - alpha * signs.mean()


def double_well(alpha, steps):
    w = 2.0
    for _ in range(steps):
        w -= alpha * (4 * w**3 - 6 * w + 1)


def one_at_a_time(x, y, steps, *fields):
    descent = Descent(x, y, alpha=2e-4)
    for _ in range(steps):
        state = descent.step()
        for name in fields:
            getattr(state, name)


def faster(theirs, ours):
    return seconds(theirs, 2) / seconds(ours)


def sgd(rows, width, epochs):
    x, y = table(rows, width)
    model = SGDRegressor(penalty=None, learning_rate="constant", eta0=2e-3, max_iter=epochs, tol=None)
    return seconds(lambda: model.fit(x, y)) / seconds(lambda: Descent(x, y, alpha=1e-3, batch_size=1).epoch(epochs))


def measure():
    rent = Debugger("rent").descent.model.data.table
    x, y = rent[:, :1].copy(), rent[:, -1].copy()
    Descent(x, y).step(100_000)
    before, long = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, Descent(x, y, alpha=1e-7)
    whole = seconds(lambda: long.step(100_000_000), 1)
    yield (
        "100 million steps: MB of growth",
        (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024,
        "<= 50",
    )
    slowest = max(seconds(lambda step=step: long.goto(step), 1) for step in RNG.integers(0, 10**8, 30))
    yield "100 million steps: the slowest of 30 jumps back, in % of the run", 100 * slowest / whole, "<= 1"

    def watched(*conditions):
        return seconds(lambda: Descent(x, y, alpha=1e-7).proceed(3_000_000, conditions))

    ratio = watched("cost > 2 * prev_cost", "abs(dw) < 1e-30 and step > 10") / watched()
    yield "continue with two breakpoints: times slower than with none", ratio, "<= 3"
    ratio = faster(lambda: plain(x, y, 2e-4, 300_000), lambda: Descent(x, y, alpha=2e-4).step(300_000))
    yield "300,000 steps on rent: times faster than NumPy", ratio, ">= 300"
    ratio = faster(lambda: adam(x, y, 0.01, 300_000), lambda: Descent(x, y, alpha=0.01, optimizer="adam").step(300_000))
    yield "Adam, 300,000 steps on rent: times faster than NumPy", ratio, ">= 150"
    ratio = faster(lambda: plain(x, y, 2e-4, 5000), lambda: one_at_a_time(x, y, 5000))
    yield "one step() at a time on rent: times faster than NumPy", ratio, ">= 1"
    ratio = faster(lambda: plain(x, y, 2e-4, 5000), lambda: one_at_a_time(x, y, 5000, "cost", "w"))
    yield "the same, reading the cost and w at each", ratio, ">= 1"
    formula = {"formula": "w**4 - 3*w**2 + w", "alpha": 1e-7, "start_w": 2}
    ratio = faster(lambda: double_well(1e-7, 1_000_000), lambda: Descent(**formula).step(1_000_000))
    yield "a formula, a million steps: times faster than plain Python", ratio, ">= 2"
    x, y = table(1_000_000, 4)
    ratio = faster(lambda: plain(x, y, 0.1, 1500), lambda: Descent(x, y, alpha=0.1).step(1500))
    yield "1,500 steps on 1,000,000 x 4: times faster than NumPy", ratio, ">= 100"
    yield "SGD, 3 epochs, 1,000,000 x 4: times faster than SGDRegressor", sgd(1_000_000, 4, 3), ">= 2"
    yield "SGD, 3 epochs, 100,000 x 50: times faster than SGDRegressor", sgd(100_000, 50, 3), ">= 2"
    yield "SGD, 2,000 epochs, 500 x 4: times faster than SGDRegressor", sgd(500, 4, 2000), ">= 1.5"
    x, y = table(500, 4)
    ratio = faster(lambda: mini_batch(x, y, 0.1, 1000), lambda: Descent(x, y, alpha=0.1, batch_size=64).epoch(1000))
    yield "batches of 64, 1,000 epochs, 500 x 4: times faster than NumPy", ratio, ">= 10"
    for rows, width, targets in ((100_000, 10, (1, 2)), (2_000, 500, (1.5, 1.5))):
        x, values = table(rows, width)
        for cost, loop, y, target in zip(
            ("logistic", "mae"), (logistic, absolute), (1.0 * (values > 0), values), targets, strict=True
        ):
            ratio = faster(
                partial(loop, x, y, 0.1, 200),
                lambda x=x, y=y, cost=cost: Descent(x, y, alpha=0.1, cost=cost).step(200).cost,
            )
            yield f"{cost}, 200 steps, {rows:,} x {width}: times faster than NumPy", ratio, f">= {target}"
