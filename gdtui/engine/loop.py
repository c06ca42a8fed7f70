"""Gradient descent, as the textbook has it. A model may bring a tuned copy of this loop, tested against it."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from gdtui.engine.arrays import Floats
from gdtui.engine.optimizers import shrink
from gdtui.engine.parameters import Parameters
from gdtui.engine.records import Records
from gdtui.engine.settings import Settings
from gdtui.errors import InputError


class Progress(NamedTuple):
    steps: int  # that were taken
    fault: str = ""  # why the next one failed, if not by overflow


def descend(
    cost_and_gradient: Callable[[Floats, Floats], tuple[float, Floats]],
    parameters: Parameters,
    settings: Settings,
    batches: Iterable[Floats],
    records: Records,
    ceiling: float,
) -> Progress:
    """Fill each record from the one before it, for as long as all its numbers stay below `ceiling`."""
    update, rates = settings.method.rule, settings.rates
    theta, gradient, cost, memory = records.theta, records.gradient, records.cost, records.memory
    for k, rows in zip(range(1, len(records)), batches, strict=False):
        theta[k] = update(theta[k - 1], gradient[k - 1], memory[k - 1], memory[k], rates)
        if settings.l1:
            weights = parameters.weights_of(theta[k])
            weights[:] = shrink(weights, settings.alpha * settings.l1)
        try:
            cost[k], gradient[k] = cost_and_gradient(theta[k], rows)
        except InputError as error:
            return Progress(k - 1, str(error))
        if not abs(np.concatenate([theta[k], gradient[k], cost[k : k + 1], *memory[k]])).max() < ceiling:
            return Progress(k - 1)
    return Progress(len(records) - 1)
