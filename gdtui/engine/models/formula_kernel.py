"""`loop.descend` for a formula, tuned: the formula becomes a list of operations, which one compiled loop runs.

Compiling each formula itself would take longer than millions of its steps. The rules of `linear_kernel` hold here too.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdtui.engine.arrays import Floats
from gdtui.engine.models.linear_kernel import Log, stays_below, update
from gdtui.engine.optimizers import with_alpha
from gdtui.expressions import FUNCTIONS, Node

ARITHMETIC = ("Mult", "Add", "Sub", "Div", "USub", "Pow", "abs", "sign")
MULT, ADD, SUB, DIV, NEGATE, POWER, ABS, SIGN = range(len(ARITHMETIC))
ELEMENTARY = ("sqrt", "exp", "log", "log10", "sin", "cos", "tan", "atan", "sinh", "cosh", "tanh")
CODES = {name: code for code, name in enumerate((*ARITHMETIC, *ELEMENTARY))}
SMALL_POWER = 8  # up to which a whole power is a product


class Spec(NamedTuple):
    operations: NDArray[np.uint32]  # a row for each: its code, and the places of its result and its two arguments
    results: NDArray[np.uint32]  # the places of each slope, and then of the cost
    values: Floats  # the parameters, and then each constant and each operation's result


def spec(names: Sequence[str], trees: Sequence[Node]) -> Spec | None:
    """None if one of the trees has an operation that the kernel lacks. A part that repeats is worked out once."""
    places: dict[object, int] = {name: k for k, name in enumerate(names)}
    values, operations = [0.0] * len(names), []

    def place_of(key: str | tuple[int, int, int], value: float = 0.0) -> int:
        if key not in places:
            places[key] = len(values)
            values.append(value)
            if isinstance(key, tuple):
                operations.append((key[0], places[key], *key[1:]))
        return places[key]

    def power(base: int, exponent: int) -> int:
        if exponent == 1:
            return base
        return place_of((MULT, power(base, exponent // 2), power(base, exponent - exponent // 2)))

    def place(node: Node) -> int:
        if not isinstance(node, tuple):
            return place_of(node) if isinstance(node, str) else place_of(node.hex(), node)
        if node[0] == "Pow" and isinstance(node[2], float) and node[2] in range(1, SMALL_POWER + 1):
            return power(place(node[1]), int(node[2]))
        arguments = [place(argument) for argument in node[1:]]
        return place_of((CODES[node[0]], arguments[0], arguments[-1]))

    try:
        results = [place(tree) for tree in trees]
    except KeyError:
        return None
    return Spec(np.array(operations, np.uint32).reshape(-1, 4), np.array(results, np.uint32), np.array(values))


def _from_the_c_library(name: str) -> Callable[[float], float]:
    function = getattr(math, name)
    return lambda u: function(u)


ELEMENTARY_FUNCTIONS = [_from_the_c_library(name) for name in ELEMENTARY]


def elementary(code: int, *arguments: Any) -> Any:
    try:
        return ELEMENTARY_FUNCTIONS[code](*arguments)
    except (ValueError, OverflowError):  # compiled code gives NaN or infinity, as NumPy does
        return FUNCTIONS[ELEMENTARY[code]].apply(*arguments)


def operate(code: int, u: Any, v: Any) -> Any:
    if code == MULT:
        return u * v
    if code == ADD:
        return u + v
    if code == SUB:
        return u - v
    if code == DIV:
        return u / v
    if code == NEGATE:
        return -u
    if code == POWER:
        return u**v
    if code == ABS:
        return abs(u)
    return np.sign(u) if code == SIGN else elementary(code - SIGN - 1, u)


def measure(log: Log, k: int, spec: Spec, size: int) -> None:
    values, operations = spec.values, spec.operations
    for j in range(size):
        values[j] = log.theta[k, j]
    for i in range(len(operations)):
        values[operations[i, 1]] = operate(operations[i, 0], values[operations[i, 2]], values[operations[i, 3]])
    for j in range(size):
        log.gradient[k, j] = values[spec.results[j]]
    log.cost[k] = values[spec.results[size]]


def evaluate(log: Log, rows: Floats, count: int, spec: Spec) -> None:
    for k in range(len(log.cost)):
        measure(log, k, spec, len(spec.results) - 1)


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
    if len(spec.results) == 2:
        return descend_with_size(log, spec, optimizer, rates, alphas, ceiling, 1)
    return descend_with_size(log, spec, optimizer, rates, alphas, ceiling, 2)


def descend_with_size(
    log: Log, spec: Spec, optimizer: int, rates: Any, alphas: Floats, ceiling: float, size: int
) -> int:
    for k in range(1, len(log.cost)):
        update(optimizer, log, k, size, with_alpha(rates, alphas[k - 1]))
        measure(log, k, spec, size)
        if not stays_below(log, k, size, ceiling):
            return k - 1
    return len(log.cost) - 1
