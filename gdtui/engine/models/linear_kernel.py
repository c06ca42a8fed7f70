"""`loop.descend` and `Linear.cost_and_gradient`, tuned: one number at a time, for numba to compile.

The interpreter runs the same code for a few steps, and must give the same bits. So there is no `fastmath`, no power,
and no function whose rounding differs between NumPy and the C library. Only `sum_many` is free of that, since
the interpreter is never given a step that is large enough for it.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from gdtui.engine.arrays import Floats, Steps
from gdtui.engine.costs import COSTS, Cost
from gdtui.engine.optimizers import OPTIMIZERS, Optimizer, gradient_descent, shrink, with_alpha
from gdtui.engine.parameters import Parameters
from gdtui.engine.records import Records
from gdtui.engine.settings import Settings

# Compiled code cannot take an object, so a cost or an optimizer goes by its place in its table.
COST_CODES = {name: code for code, name in enumerate(COSTS)}
OPTIMIZER_CODES = {name: code for code, name in enumerate(OPTIMIZERS)}
LOGISTIC, MAE = COST_CODES["logistic"], COST_CODES["mae"]
LARGE = 400_000  # cells in one step, which is then always compiled

Sums = tuple[float, float, float]
"""The rows' losses; the product of their 1 + odds, less 1, so that one logarithm serves all; and their scores."""


class Spec(NamedTuple):
    size: int  # parameters
    weights: int  # those that a penalty acts on
    cost: int
    classifies: bool
    l1: float
    l2: float
    rows: int  # in the whole table, however few compressed rows stand for them


class Log(NamedTuple):
    steps: Steps
    theta: Floats
    gradient: Floats
    cost: Floats
    score: Floats
    memory: Floats


def spec(parameters: Parameters, settings: Settings, rows: int) -> Spec:
    cost, classifies = COST_CODES[settings.cost], COSTS[settings.cost].classifies
    return Spec(parameters.size, parameters.weights, cost, classifies, settings.l1, settings.l2, rows)


def log_of(records: Records) -> Log:
    return Log(records.steps, records.theta, records.gradient, records.cost, records.score, records.memory)


def _for_one_row(cost: Cost) -> Callable[..., Any]:
    loss, slope = cost.loss, cost.slope

    def terms(z: float, y: float) -> tuple[float, float]:
        return loss(z, y), slope(z, y)

    return terms


def _for_each_parameter(optimizer: Optimizer) -> Callable[..., Any]:
    rule = optimizer.rule

    def update(log: Log, k: int, size: int, rates: Any) -> None:
        for j in range(size):
            before, after = log.memory[k - 1, :, j], log.memory[k, :, j]
            log.theta[k, j] = rule(log.theta[k - 1, j], log.gradient[k - 1, j], before, after, rates)

    return update


ROW_TERMS = [_for_one_row(cost) for cost in COSTS.values() if not cost.multiclass]
UPDATES = [_for_each_parameter(optimizer) for optimizer in OPTIMIZERS.values()]


def row_terms(code: int, *arguments: Any) -> Any:
    return ROW_TERMS[code](*arguments)


def update(code: int, *arguments: Any) -> Any:
    return UPDATES[code](*arguments)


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


def logistic_terms(z: float, y: float) -> tuple[float, float, float]:
    """The log loss as loss + log(1 + odds), and its slope, from one exponential and no logarithm."""
    side = 2.0 * y - 1.0
    margin = side * z
    odds = math.exp(-abs(margin))
    wrong = 1.0 if margin < 0 else 0.0
    return -wrong * margin, odds, -side * (wrong + (1.0 - wrong) * odds) / (1.0 + odds)


def tally(z: float, y: float, sums: Sums, spec: Spec) -> tuple[Sums, float]:
    """With one more row, and that row's slope."""
    cost, product, score = sums
    if spec.cost == LOGISTIC:
        loss, odds, slope = logistic_terms(z, y)
        cost, product = cost + loss, product + (odds + product * odds)
        if product > 1e300:
            cost, product = cost + math.log1p(product), 0.0
    else:
        loss, slope = row_terms(spec.cost, z, y)
        cost += loss
    if spec.classifies:
        score += 1.0 if (z > 0) == (y > 0) else 0.0
    else:
        score += (z - y) * (z - y)
    return (cost, product, score), slope


def sum_many(theta: Floats, gradient: Floats, rows: Floats, share: float, spec: Spec) -> Sums:
    # Given a fixed cost, the compiler leaves its tests out of the loop.
    size, weights, cost, _, l1, l2, count = spec
    if cost == MAE:
        return sum_by_fours(theta, gradient, rows, share, Spec(size, weights, MAE, False, l1, l2, count), size)
    if cost == LOGISTIC:
        return sum_by_fours(theta, gradient, rows, share, Spec(size, weights, LOGISTIC, True, l1, l2, count), size)
    return sum_by_fours(theta, gradient, rows, share, spec, size)


def sum_by_fours(theta: Floats, gradient: Floats, rows: Floats, share: float, spec: Spec, size: int) -> Sums:
    """Four rows share each load of theta and the gradient, and the compiler may add in any order."""
    sums = 0.0, 0.0, 0.0
    for j in range(size):
        gradient[j] = 0.0
    for i in range(len(rows) // 4):
        first, second, third, fourth = rows[4 * i], rows[4 * i + 1], rows[4 * i + 2], rows[4 * i + 3]
        a = b = c = d = 0.0
        for j in range(size):
            a, b = a + first[j] * theta[j], b + second[j] * theta[j]
            c, d = c + third[j] * theta[j], d + fourth[j] * theta[j]
        sums, a = tally(a, first[size], sums, spec)
        sums, b = tally(b, second[size], sums, spec)
        sums, c = tally(c, third[size], sums, spec)
        sums, d = tally(d, fourth[size], sums, spec)
        a, b, c, d = share * a, share * b, share * c, share * d
        for j in range(size):
            gradient[j] += a * first[j] + b * second[j] + c * third[j] + d * fourth[j]
    return sums


def measure(log: Log, k: int, rows: Floats, count: int, spec: Spec, size: int) -> None:
    """Fill in record k's gradient, cost and score, as means over `count` rows."""
    theta, gradient, share = log.theta[k], log.gradient[k], 1.0 / count
    sums, done = (0.0, 0.0, 0.0), 0
    if len(rows) * (size + 1) >= LARGE:
        sums, done = sum_many(theta, gradient, rows, share, spec), len(rows) // 4 * 4
    for i in range(done, len(rows)):
        row = rows[i]
        sums, slope = tally(predict(row, theta, size), row[size], sums, spec)
        for j in range(size):
            gradient[j] = (gradient[j] if i else 0.0) + slope * (share * row[j])
    cost, product, score = sums
    if product:
        cost += math.log1p(product)
    cost /= count
    if spec.l1 > 0 or spec.l2 > 0:
        for j in range(spec.weights):
            cost += spec.l2 * theta[j] * theta[j] + spec.l1 * abs(theta[j])
            gradient[j] += 2.0 * spec.l2 * theta[j]
    log.cost[k], log.score[k] = cost, score / count


def leap(theta: Floats, rows: Floats, spec: Spec, rates: Any, size: int) -> bool:
    """Plain steps of one row each and no penalty, which are not written down. False if their numbers grow large."""
    is_modest = True
    for i in range(len(rows)):
        row = rows[i]
        z = predict(row, theta, size)
        slope = tally(z, row[size], (0.0, 0.0, 0.0), spec)[1]
        for j in range(size):
            theta[j] = gradient_descent(theta[j], slope * row[j], theta, theta, rates)
        is_modest &= abs(z) < 1e100
    return is_modest


def stays_below(log: Log, k: int, size: int, ceiling: float) -> bool:
    below: bool = (abs(log.cost[k]) < ceiling) & (abs(log.score[k]) < ceiling)
    for j in range(size):
        below &= (abs(log.theta[k, j]) < ceiling) & (abs(log.gradient[k, j]) < ceiling)
    for kept in range(log.memory.shape[1]):
        for j in range(size):
            below &= abs(log.memory[k, kept, j]) < ceiling
    return below


def evaluate(log: Log, rows: Floats, count: int, spec: Spec) -> None:
    """Measure each record on the same rows."""
    for k in range(len(log.cost)):
        measure(log, k, rows, count, spec, spec.size)


def descend(
    log: Log,
    rows: Floats,
    batch: int,
    left: int,
    spec: Spec,
    optimizer: int,
    rates: Any,
    alphas: Floats,
    ceiling: float,
) -> int:
    """Fill the log from its first record on, and return how many stay below `ceiling`. Its steps may have gaps."""
    arguments = log, rows, batch, left, spec, optimizer, rates, alphas, ceiling
    # Given a fixed size, the compiler unrolls the short loops, which halves the time of a step.
    if spec.size == 2:
        return descend_with_size(*arguments, 2)
    if spec.size == 3:
        return descend_with_size(*arguments, 3)
    if spec.size == 4:
        return descend_with_size(*arguments, 4)
    if spec.size == 5:
        return descend_with_size(*arguments, 5)
    return descend_with_size(*arguments, spec.size)


def descend_with_size(
    log: Log,
    rows: Floats,
    batch: int,
    left: int,
    spec: Spec,
    optimizer: int,
    rates: Any,
    alphas: Floats,
    ceiling: float,
    size: int,
) -> int:
    first, count = 0, spec.rows
    last = 0 if batch else len(rows)
    for k in range(1, len(log.cost)):
        update(optimizer, log, k, size, with_alpha(rates, alphas[k - 1]))
        if spec.l1 > 0:
            for j in range(spec.weights):
                log.theta[k, j] = shrink(log.theta[k, j], alphas[k - 1] * spec.l1)
        skipped = log.steps[k] - log.steps[k - 1] - 1
        if skipped:
            if not leap(log.theta[k], rows[last : last + skipped], spec, rates, size):
                return k - 1
            last += skipped
        if batch:
            count = min(batch, left)
            first, last = last, last + count
            left = left - count or spec.rows
        measure(log, k, rows[first:last], count, spec, size)
        if not stays_below(log, k, size, ceiling):
            return k - 1
    return len(log.cost) - 1
