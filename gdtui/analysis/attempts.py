"""Changed copies of a run that are really run, for models whose lowest cost is not known."""

import math
from dataclasses import dataclass

import numpy as np

from gdtui.analysis.experiments import command_for
from gdtui.analysis.forecast import sound_alpha
from gdtui.analysis.trial import copy_of
from gdtui.engine.descent import Descent
from gdtui.errors import InputError

WORK = 300_000_000  # cells for one attempt: about a fifth of a second
FEWEST_STEPS, MOST_STEPS = 20, 10_000
SUITABLE = "suitable"  # as an alpha: one that suits the changed copy


def affordable_steps(descent: Descent) -> int:
    """Counted in work and not in time, so that the same question always gets the same answer."""
    steps = WORK // descent.model.visits(descent.segment.batches.size)
    return int(float(f"{np.clip(steps, FEWEST_STEPS, MOST_STEPS):.1g}"))


@dataclass(frozen=True, eq=False)
class Attempt:
    commands: tuple[str, ...]
    end: Descent
    steps: int
    cost: float  # towards the end, without penalties; infinite if it diverged

    @property
    def val_cost(self) -> float:
        known = self.end.state.val_cost
        return math.inf if known is None or math.isinf(self.cost) else known


def fit_cost(descent: Descent) -> float:
    """The training cost without penalties, which is the one to set beside val_cost."""
    model = descent.model.table
    return descent.cost - float(model.penalty(descent.theta)) if model else descent.cost


def attempt(descent: Descent, steps: int, afresh: bool = False, **changes: object) -> Attempt | None:
    """None if the changes cannot be made. They are made one by one, as their commands would make them."""
    copy, commands = copy_of(descent), ["reset"] if afresh else []
    try:
        if afresh:
            copy.reset()
        for name, value in changes.items():
            value = float(f"{sound_alpha(copy):.3g}") if value == SUITABLE else value
            if name != "alpha" or value != copy.settings.alpha:
                copy.set(**{name: value})
                commands.append(command_for(name, value))
    except InputError:
        return None
    first, costs = copy.state.step, []
    for share in (0.85, 0.9, 0.95, 1):  # one step's cost may be a lucky one
        if copy.state.status not in ("converged", "diverging", "exploded"):
            copy.proceed(first + math.ceil(share * steps) - copy.state.step)
        if copy.completed().status == "stalled":
            copy.goto(first + math.ceil(share * steps))
        costs.append(fit_cost(copy))
    has_diverged = copy.completed().status in ("diverging", "exploded")
    cost = math.inf if has_diverged else costs[-1]
    if not has_diverged and costs != sorted(costs, reverse=True):
        cost = sum(costs) / len(costs)
    return Attempt(tuple(commands), copy, copy.state.step - first, cost)
