"""The one step loop. The interpreter runs it for a few steps, and numba compiles it for many.

It writes a log with one record for each step:

    parameters | gradient | cost | score | the optimizer's memory

A record holds all that the next one is made from, so any record serves as a checkpoint.
Each row of a table is the features, then a 1 if there is a bias, then the target.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from gdtui.engine.costs import terms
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


def predict(row: Floats, theta: Floats, size: int) -> float:
    # Four sums at once: a single one would wait for each addition before starting the next.
    a = b = c = d = -0.0
    for k in range(size // 4):
        a += row[4 * k] * theta[4 * k]
        b += row[4 * k + 1] * theta[4 * k + 1]
        c += row[4 * k + 2] * theta[4 * k + 2]
        d += row[4 * k + 3] * theta[4 * k + 3]
    for j in range(size % 4):
        d += row[size - size % 4 + j] * theta[size - size % 4 + j]
    return (a + b) + (c + d)


def measure(record: Floats, rows: Floats, count: int, model: Model, size: int) -> None:
    """Fill in the gradient, cost and score at the record's parameters, as means over `count` rows."""
    share, gradient = 1.0 / count, record[size:]
    cost = score = doubts = 0.0
    for i in range(len(rows)):
        row = rows[i]
        value, doubt, slope, mark = terms(model.cost, predict(row, record, size), row[size])
        cost += value
        score += mark
        doubts += doubt + doubts * doubt  # a sum of logarithms is the logarithm of a product, which is quicker
        if doubts > 1e300:
            cost, doubts = cost + math.log1p(doubts), 0.0
        for j in range(size):
            gradient[j] = (gradient[j] if i else 0.0) + slope * (share * row[j])
    cost = (cost + math.log1p(doubts) if doubts else cost) / count
    if model.l1 > 0 or model.l2 > 0:
        for j in range(model.weights):
            cost += model.l2 * record[j] * record[j] + model.l1 * abs(record[j])
            gradient[j] += 2.0 * model.l2 * record[j]  # l1 has no slope at 0, so `shrink` applies it instead
    record[2 * size] = cost
    record[2 * size + 1] = score / count


def survey(log: Floats, rows: Floats, count: int, model: Model) -> None:
    """Measure each record on the same rows."""
    for k in range(len(log)):
        measure(log[k], rows, count, model, model.size)


def descend(
    log: Floats, rows: Floats, batch: int, left: int, model: Model, rule: Rule, ceiling: float, custom: Custom | None
) -> int:
    """Fill the log from its first record on, and return how many records stay below `ceiling`.

    With a `batch` size the rows are in the order of use, and `left` of them remain in the
    current epoch. With 0, every step uses them all.
    """
    arguments = log, rows, batch, left, model, rule, ceiling
    if custom is None:
        # Given a fixed size, the compiler unrolls the short loops, which halves the time of a step.
        if model.size == 2:
            return _descend(*arguments, None, 2)
        if model.size == 3:
            return _descend(*arguments, None, 3)
        if model.size == 4:
            return _descend(*arguments, None, 4)
        if model.size == 5:
            return _descend(*arguments, None, 5)
    return _descend(*arguments, custom, model.size)


def _descend(
    log: Floats,
    rows: Floats,
    batch: int,
    left: int,
    model: Model,
    rule: Rule,
    ceiling: float,
    custom: Custom | None,
    size: int,
) -> int:
    first, last, count = 0, 0 if batch else len(rows), model.rows
    for k in range(1, len(log)):
        old, new = log[k - 1], log[k]
        update(rule, size, old, old[size:], old[2 * size + 2 :], new, new[2 * size + 2 :])
        if model.l1 > 0:
            shrink(new[: model.weights], rule.alpha * model.l1)
        if batch:
            count = min(batch, left)
            first, last = last, last + count
            left = left - count or model.rows
        if custom is None:
            measure(new, rows[first:last], count, model, size)
        else:
            custom(new, rows[first:last])
        finite = True
        for j in range(2 * size + 2):
            finite &= abs(new[j]) < ceiling
        for value in new[2 * size + 2 :]:
            finite &= abs(value) < ceiling
        if not finite:
            return k
    return len(log)
