"""The one step loop. The interpreter runs it for a few steps, and numba compiles it for many.

It writes a log with one record for each step:

    parameters | gradient | cost | score | the optimizer's memory

A record holds all that the next one is made from, so any record serves as a checkpoint.
Each row of a table is the features, then a 1 if there is a bias, then the target.
"""

from collections.abc import Callable
from typing import NamedTuple

from gdtui.engine.costs import loss
from gdtui.engine.optimizers import Floats, Rule, shrink, update

Custom = Callable[[Floats, Floats], None]
"""Stands in for `measure`, given the record and the rows: a formula, or a user's own code."""


class Model(NamedTuple):
    size: int  # parameters
    weights: int  # those that a penalty acts on
    cost: int
    l1: float
    l2: float
    rows: int  # in the whole table, however few compressed rows stand for them


def predict(row: Floats, theta: Floats) -> float:
    # Four sums at once: a single one would wait for each addition before starting the next.
    a = b = c = d = 0.0
    blocks = len(theta) // 4
    for k in range(blocks):
        a += row[4 * k] * theta[4 * k]
        b += row[4 * k + 1] * theta[4 * k + 1]
        c += row[4 * k + 2] * theta[4 * k + 2]
        d += row[4 * k + 3] * theta[4 * k + 3]
    prediction = (a + b) + (c + d)
    for j in range(4 * blocks, len(theta)):
        prediction += row[j] * theta[j]
    return prediction


def measure(record: Floats, rows: Floats, count: int, model: Model) -> None:
    """Fill in the gradient, cost and score at the record's parameters, as means over `count` rows."""
    size, share = model.size, 1.0 / count
    theta, gradient = record[:size], record[size : 2 * size]
    cost = score = 0.0
    for i in range(len(rows)):
        row = rows[i]
        value, slope, mark = loss(model.cost, predict(row, theta), row[size])
        cost += value
        score += mark
        slope *= share
        for j in range(size):
            gradient[j] = (gradient[j] if i else 0.0) + slope * row[j]
    cost /= count
    if model.l1 > 0 or model.l2 > 0:
        for j in range(model.weights):
            cost += model.l2 * theta[j] * theta[j] + model.l1 * abs(theta[j])
            gradient[j] += 2.0 * model.l2 * theta[j]  # l1 has no slope at 0, so `shrink` applies it instead
    record[2 * size] = cost
    record[2 * size + 1] = score / count


def survey(log: Floats, rows: Floats, count: int, model: Model) -> None:
    """Measure each record on the same rows."""
    for k in range(len(log)):
        measure(log[k], rows, count, model)


def descend(
    log: Floats, rows: Floats, batch: int, left: int, model: Model, rule: Rule, ceiling: float, custom: Custom | None
) -> int:
    """Fill the log from its first record on, and return how many records stay below `ceiling`.

    With a `batch` size the rows are in the order of use, and `left` of them remain in the
    current epoch. With 0, every step uses them all.
    """
    size = model.size
    first, last, count = 0, 0 if batch else len(rows), model.rows
    for k in range(1, len(log)):
        old, new = log[k - 1], log[k]
        update(rule, old[:size], old[size : 2 * size], old[2 * size + 2 :], new[:size], new[2 * size + 2 :])
        if model.l1 > 0:
            shrink(new[: model.weights], rule.alpha * model.l1)
        if batch:
            count = min(batch, left)
            first, last = last, last + count
            left = left - count or model.rows
        if custom is None:
            measure(new, rows[first:last], count, model)
        else:
            custom(new, rows[first:last])
        finite = True
        for j in range(len(new)):
            finite &= abs(new[j]) < ceiling
        if not finite:
            return k
    return len(log)
