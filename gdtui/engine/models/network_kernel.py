"""`loop.descend` and `Network.cost_and_gradient`, tuned for small steps: one number at a time, for numba to compile.

The rules of `linear_kernel` hold here too, since the interpreter must give the same bits.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from gdtui.engine.activations import ACTIVATIONS
from gdtui.engine.arrays import Flags, Floats, Steps
from gdtui.engine.models.linear_kernel import COST_CODES, LOGISTIC, Log, logistic_terms, row_terms, stays_below, update
from gdtui.engine.optimizers import shrink, with_alpha
from gdtui.engine.parameters import Parameters
from gdtui.engine.settings import Settings

ACTIVATION_CODES = {name: code for code, name in enumerate(ACTIVATIONS)}
RELU, TANH, SOFTMAX = ACTIVATION_CODES["relu"], ACTIVATION_CODES["tanh"], COST_CODES["softmax"]


class Spec(NamedTuple):
    widths: Steps  # the features, each hidden layer, and the outputs
    penalised: Flags
    activation: int
    cost: int
    l1: float
    l2: float
    rows: int  # in the whole table
    outputs: Floats  # room for one row's features and each unit's output, layer after layer
    slopes: Floats  # and for the loss's slope along each unit's sum


def spec(widths: tuple[int, ...], parameters: Parameters, settings: Settings, rows: int) -> Spec:
    codes = ACTIVATION_CODES[settings.activation], COST_CODES[settings.cost]
    room = np.zeros((2, sum(widths)))
    return Spec(np.array(widths, np.int64), parameters.penalised, *codes, settings.l1, settings.l2, rows, *room)


def activate(code: int, z: float) -> float:
    if code == RELU:
        return 0.0 if z < 0 else z
    return math.tanh(z) if code == TANH else 0.5 + 0.5 * math.tanh(z / 2)


def activation_slope(code: int, a: float) -> float:
    if code == RELU:
        return 1.0 if a > 0 else 0.0
    return 1.0 - a * a if code == TANH else a * (1.0 - a)


def forward(theta: Floats, row: Floats, spec: Spec) -> None:
    for j in range(spec.widths[0]):
        spec.outputs[j] = row[j]
    place = first = 0  # of the layer in theta, and of its inputs among the outputs
    for layer in range(1, len(spec.widths)):
        inputs, units = spec.widths[layer - 1], spec.widths[layer]
        a, z, biases = spec.outputs[first:], spec.outputs[first + inputs :], theta[place + inputs * units :]
        for u in range(units):
            z[u] = biases[u]
        for j in range(inputs):
            weights, value = theta[place + j * units :], a[j]
            for u in range(units):
                z[u] += value * weights[u]
        if layer < len(spec.widths) - 1:
            for u in range(units):
                z[u] = activate(spec.activation, z[u])
        place, first = place + (inputs + 1) * units, first + inputs


def softmax_terms(z: Floats, slopes: Floats, y: int) -> tuple[float, float]:
    likeliest, total = 0, 0.0
    for u in range(len(z)):
        if z[u] > z[likeliest]:
            likeliest = u
    for u in range(len(z)):
        slopes[u] = math.exp(z[u] - z[likeliest])
        total += slopes[u]
    for u in range(len(z)):
        slopes[u] /= total
    slopes[y] -= 1.0
    return math.log(total) - (z[y] - z[likeliest]), 1.0 if likeliest == y else 0.0


def output_terms(y: float, spec: Spec) -> tuple[float, float]:
    """The row's loss and score. It also fills in the last layer's slopes."""
    first = len(spec.outputs) - spec.widths[len(spec.widths) - 1]
    if spec.cost == SOFTMAX:
        return softmax_terms(spec.outputs[first:], spec.slopes[first:], int(y))
    z = spec.outputs[first]
    if spec.cost == LOGISTIC:
        loss, odds, spec.slopes[first] = logistic_terms(z, y)
        return loss + math.log1p(odds), 1.0 if (z > 0) == (y > 0) else 0.0
    loss, spec.slopes[first] = row_terms(spec.cost, z, y)
    return loss, (z - y) * (z - y)


def backward(theta: Floats, gradient: Floats, spec: Spec) -> None:
    """Add the row's share to the gradient."""
    place, end = len(theta), len(spec.outputs)
    for layer in range(len(spec.widths) - 1, 0, -1):
        inputs, units = spec.widths[layer - 1], spec.widths[layer]
        place, end = place - (inputs + 1) * units, end - units
        a, earlier, dz = spec.outputs[end - inputs :], spec.slopes[end - inputs :], spec.slopes[end:]
        db = gradient[place + inputs * units :]
        for u in range(units):
            db[u] += dz[u]
        for j in range(inputs):
            weights, dw, value = theta[place + j * units :], gradient[place + j * units :], a[j]
            for u in range(units):
                dw[u] += value * dz[u]
            if layer > 1:
                pull = 0.0
                for u in range(units):
                    pull += weights[u] * dz[u]
                earlier[j] = pull * activation_slope(spec.activation, value)


def measure(log: Log, k: int, rows: Floats, count: int, spec: Spec) -> None:
    theta, gradient = log.theta[k], log.gradient[k]
    cost = score = 0.0
    for j in range(len(theta)):
        gradient[j] = 0.0
    for i in range(len(rows)):
        forward(theta, rows[i], spec)
        loss, right = output_terms(rows[i, spec.widths[0] + 1], spec)
        backward(theta, gradient, spec)
        cost, score = cost + loss, score + right
    cost /= count
    for j in range(len(theta)):
        gradient[j] /= count
    if spec.l1 > 0 or spec.l2 > 0:
        for j in range(len(theta)):
            if spec.penalised[j]:
                cost += spec.l2 * theta[j] * theta[j] + spec.l1 * abs(theta[j])
                gradient[j] += 2.0 * spec.l2 * theta[j]
    log.cost[k], log.score[k] = cost, score / count


def evaluate(log: Log, rows: Floats, count: int, spec: Spec) -> None:
    for k in range(len(log.cost)):
        measure(log, k, rows, count, spec)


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
    """Fill the log from its first record on, and return how many steps stay below `ceiling`."""
    size, first, last = len(spec.penalised), 0, 0 if batch else len(rows)
    for k in range(1, len(log.cost)):
        update(optimizer, log, k, size, with_alpha(rates, alphas[k - 1]))
        if spec.l1 > 0:
            for j in range(size):
                if spec.penalised[j]:
                    log.theta[k, j] = shrink(log.theta[k, j], alphas[k - 1] * spec.l1)
        if batch:
            first, last = last, last + min(batch, left)
            left = left - (last - first) or spec.rows
        measure(log, k, rows[first:last], last - first, spec)
        if not stays_below(log, k, size, ceiling):
            return k - 1
    return len(log.cost) - 1
