"""Changes that might help a descent, each tried on a copy so that it comes with its own forecast."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from gdtui.analysis.causes import Cause
from gdtui.analysis.forecast import Forecast, best_alpha, forecast, sound_alpha
from gdtui.engine.arrays import Floats
from gdtui.engine.costs import COSTS
from gdtui.engine.descent import Descent
from gdtui.engine.models.linear import Linear
from gdtui.engine.optimizers import OPTIMIZERS
from gdtui.engine.run import Run
from gdtui.engine.timelines.replayed import Replayed
from gdtui.errors import InputError
from gdtui.figures import figure, round_down


@dataclass(frozen=True, eq=False)
class Fix:
    commands: tuple[str, ...]
    forecast: Forecast
    alpha: float
    changes_optimum: bool = False

    @property
    def rank(self) -> tuple[bool, bool, float, bool]:
        """Best is one that is quick enough, then one that leaves the optimum alone, then the quickest."""
        steps = self.forecast.steps if self.forecast.ending == "converged" else None
        steps_or_never = math.inf if steps is None else steps
        return steps_or_never > 10**6, self.changes_optimum, steps_or_never, self.forecast.ending != "stalled"


def _short(alpha: float) -> str:
    return figure(alpha).replace(",", "")


def _command(name: str, value: object) -> str:
    return (
        "scale on"
        if name == "scale"
        else f"alpha {value}"
        if name == "alpha"
        else f"set {name.replace('_', '-')} {value}"
    )


def tried(descent: Descent, changes: Mapping[str, object], alpha: float | None = None) -> Fix | None:
    """The changes, with this alpha or a sound one. A run that has climbed above its start goes back there first."""
    copy, commands = descent.scratch(), []
    try:
        if descent.state.status in ("diverging", "exploded") or descent.cost > descent.timeline.cost_at(0) > 0:
            copy.reset()
            commands.append("reset")
        copy.set(**changes)
        copy.set(alpha=float(f"{alpha or sound_alpha(copy):.3g}"))
    except InputError:
        return None
    commands += [_command(name, value) for name, value in changes.items()]
    if copy.settings.alpha != descent.settings.alpha:
        commands.append(_command("alpha", _short(copy.settings.alpha)))
    moves = "l2" in changes or ("scale" in changes and bool(descent.settings.l1 or descent.settings.l2))
    return Fix(tuple(commands), forecast(copy), copy.settings.alpha, moves) if set(commands) - {"reset"} else None


def other_alphas(descent: Descent, outlook: Forecast) -> list[Fix]:
    """Only alpha changes: to the best one where theory gives it, and otherwise to a few guesses."""
    problem, alpha = descent.model, descent.settings.alpha
    guesses: list[float | None] = [None]
    if best_alpha(descent) is None or not (problem.cost and problem.cost.squared):
        guesses.append(round_down(alpha * 10 if outlook.ending in ("slow", "converged") else alpha / 10))
    fixes = {fix.commands: fix for guess in guesses if (fix := tried(descent, {}, guess))}
    return sorted((fix for fix in fixes.values() if fix.forecast.ending != "diverging"), key=lambda fix: fix.rank)


def for_table(descent: Descent, problem: Linear, causes: list[Cause], slow: bool) -> Iterator[Fix | None]:
    ids, settings = {cause.id for cause in causes}, descent.settings
    scale = {} if problem.scaled else {"scale": True}
    if "separable" in ids:
        yield tried(descent, {**scale, "l2": 0.01})
        return
    if slow and scale:
        yield tried(descent, scale)
    if slow and descent.segment.batches.size:
        yield tried(descent, {**scale, "batch_size": "full"})
    elif slow and "collinear" in ids and settings.optimizer == "gd" and not settings.l1:
        yield tried(descent, {**scale, "optimizer": "momentum"})
    elif slow and OPTIMIZERS[settings.optimizer].adaptive and problem.cost is not COSTS["mae"]:
        yield tried(descent, {**scale, "optimizer": "gd"})
    if "collinear" in ids and not settings.l2:
        yield tried(descent, {**scale, "l2": 0.01})
    for cause in causes:
        if (
            cause.id in ("collinear", "constant-feature")
            and problem.parameters.weights > 1
            and not problem.own_gradient
        ):
            yield _without(descent, problem, cause)


def _without(descent: Descent, problem: Linear, cause: Cause) -> Fix:
    column = max(map(problem.data.features.index, cause.columns[:2]))
    smaller = descent.run.problem.without(column)
    copy = descent.scratch(Run(Replayed.from_options(smaller, vars(descent.settings) | {"alpha": None, "scale": True})))
    copy.set(alpha=float(f"{sound_alpha(copy):.3g}"))
    commands = (
        f"drop {problem.data.features[column]}",
        *["scale on"] * (not problem.scaled),
        f"alpha {_short(copy.settings.alpha)}",
    )
    return Fix(commands, forecast(copy), copy.settings.alpha, changes_optimum=cause.id == "collinear")


def from_elsewhere(descent: Descent, theta: Floats) -> Fix | None:
    w, b = descent.model.parameters.w_and_b(np.asarray(theta))
    place = {"w": ",".join(f"{x:.4g}" for x in w)} | ({} if b is None else {"b": f"{b:.4g}"})
    fix = tried(descent, place, descent.settings.alpha)
    return fix if fix and fix.forecast.ending == "converged" else tried(descent, place)
