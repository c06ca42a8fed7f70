"""Gradient descent, as the textbook has it. A model may bring a tuned copy of this loop, tested against it."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from gdtui.engine.arrays import Floats
from gdtui.engine.optimizers import shrink, with_alpha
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
    alphas: Floats,
    records: Records,
    ceiling: float,
) -> Progress:
    """Fill each record from the one before it, for as long as all its numbers stay below `ceiling`."""
    update, rates = settings.method.rule, settings.rates
    theta, gradient, cost, memory = records.theta, records.gradient, records.cost, records.memory
    places = [(row, slice(None) if about else 0) for row, about in enumerate(settings.method.memory.values())]
    for k, rows, alpha in zip(range(1, len(records)), batches, alphas.tolist(), strict=False):
        before = [memory[k - 1][place] for place in places]
        theta[k] = update(theta[k - 1], gradient[k - 1], before, memory[k], with_alpha(rates, alpha))
        if settings.l1:
            theta[k] = np.where(parameters.penalised, shrink(theta[k], alpha * settings.l1), theta[k])
        try:
            cost[k], gradient[k] = cost_and_gradient(theta[k], rows)
        except InputError as error:
            return Progress(k - 1, str(error))
        is_modest = theta[k] @ theta[k] + gradient[k] @ gradient[k] + abs(cost[k]) < 1e200  # which is quick to tell
        if not (is_modest or abs(np.concatenate([theta[k], gradient[k], cost[k : k + 1], *memory[k]])).max() < ceiling):
            return Progress(k - 1)
    return Progress(len(records) - 1)
