"""Whether a run has learned its training rows' noise: a fit that is worse on them does better on the held-out ones."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from gdtui.analysis import wording
from gdtui.analysis.answer import Fix
from gdtui.analysis.attempts import SUITABLE, WORK, Attempt, affordable_steps, attempt, fit_cost
from gdtui.analysis.causes import Cause
from gdtui.analysis.forecast import Forecast
from gdtui.engine.arrays import Floats, place_of_lowest
from gdtui.engine.descent import Descent
from gdtui.engine.run import Run
from gdtui.figures import counted, figure, round_down

GAP, WIDE_GAP = 1.1, 2.0  # val_cost over the training cost


@dataclass(frozen=True)
class Overfitting:
    cause: Cause
    fixes: list[Fix]


def best_step(descent: Descent) -> int:
    """The one so far with the lowest val_cost: first among the checkpoints, and then around the best of them."""
    timeline, now, check = descent.timeline, descent.state.step, descent.interrupt.check
    chunks = [*timeline.checkpoints(now - 1), descent.moment.chunk]
    steps = np.concatenate([chunk.records.steps for chunk in chunks])
    k = place_of_lowest(np.concatenate([chunk.val_costs(check) for chunk in chunks]))
    first, last = int(steps[max(k - 1, 0)]), int(steps[min(k + 1, len(steps) - 1)])
    if (last - first) * descent.model.visits() > WORK and not descent.model.boosting:
        return int(steps[k])
    found = [(chunk.records.steps, chunk.val_costs(check)) for chunk in timeline.chunks(first, last, check)]
    nearby, costs = map(np.concatenate, zip(*found, strict=True))
    return int(nearby[place_of_lowest(costs)])


def overfitting(descent: Descent, best: int) -> Overfitting | None:
    """`best` is the best step so far."""
    cost, val_cost = fit_cost(descent), descent.state.val_cost
    assert val_cost is not None
    if descent.state.status in ("ready", "diverging", "exploded") or not val_cost > GAP * cost:
        return None
    earlier = descent.scratch(Run(descent.timeline, best, descent.run.end))
    stopped = Attempt((f"goto {best}",), earlier, 0, fit_cost(earlier))
    simpler = [min(filter(None, each), key=_val_cost, default=None) for each in _simpler(descent)]
    better = [each for each in (*simpler, stopped) if each and each.cost > cost and each.val_cost < 0.97 * val_cost]
    if not any(_is_convincing(descent, each) for each in better):
        return None
    # Stopping early mends only this step, so it has to be clearly the best to come first.
    better.sort(key=lambda each: each.val_cost * (1.1 if each is stopped else 1.0))
    held_out = descent.fit.model.data.held_out
    message = (
        f"It has learned noise in its training rows: the cost is {figure(cost)} on them, and {figure(val_cost)} on the "
        f"{counted(held_out.rows if held_out else 0, 'held-out row')}."
    )
    if stopped in better:
        message += f" Those did best at step {best:,}, with {figure(stopped.val_cost)}."
    else:
        message += " A simpler fit does worse on the first, and better on the second."
    return Overfitting(Cause("overfitting", (), message), [_fix(each, each is stopped, val_cost) for each in better])


def _val_cost(each: Attempt) -> float:
    return each.val_cost


def _simpler(descent: Descent) -> Iterator[list[Attempt | None]]:
    """For each way to make the model simpler, some strengths of it."""
    model, settings = descent.model, descent.settings
    steps = affordable_steps(descent) if model.convex else min(descent.state.step, affordable_steps(descent))
    alpha: dict[str, object] = {"alpha": SUITABLE} if model.convex else {}

    def tried(name: str, values: list[object]) -> list[Attempt | None]:
        found = (attempt(descent, steps, afresh=True, **{name: value}, **alpha) for value in dict.fromkeys(values))
        return [each and replace(each, commands=(*each.commands, f"step {each.steps}")) for each in found]

    lower = [degree for degree in (1, 2, 3, 4, 5, 7, settings.degree - 2) if 0 < degree < settings.degree]
    yield tried("degree", [*lower])
    if model.boosting:
        yield tried("boost", [depth for depth in (1, 2) if depth < settings.boost])
        yield tried("alpha", [round_down(settings.alpha / 4)])
        return
    penalties = [0.001, 0.01, 0.1, 1.0]
    if settings.layers:
        assert model.table is not None
        weights = model.start[model.parameters.penalised]
        penalties = [round_down(share * model.table.baseline / float(weights @ weights)) for share in (0.05, 0.5, 2)]
        yield tried("layers", [width for width in (2, 4) if width < max(settings.layers)])
    yield tried("l2", [penalty for penalty in penalties if penalty > settings.l2])


def _held_out_losses(descent: Descent) -> Floats:
    fit = descent.fit
    with np.errstate(all="ignore"):
        return np.asarray(fit.model.cost.loss(*fit.on_rows(fit.model.data.held_out_places, descent.interrupt.check)))


def _is_convincing(descent: Descent, other: Attempt) -> bool:
    """A few held-out rows can favour another fit by luck. So it must win row by row, or the gap must be wide."""
    model = descent.fit.model
    ours = _held_out_losses(descent)
    gains = ours - _held_out_losses(other.end)
    if model.is_flexible:
        if ours.mean() >= WIDE_GAP * fit_cost(descent):
            return True
        doubt = 2.0
    else:
        doubt = 4.0
    return len(gains) >= 8 and bool(gains.mean() > doubt * gains.std(ddof=1) / math.sqrt(len(gains)))


def _fix(each: Attempt, stops_early: bool, unfixed: float) -> Fix:
    message = f"{wording.commands(each.commands)}: val_cost {figure(each.val_cost)} instead of {figure(unfixed)}"
    forecast = Forecast("converged", 0) if each.end.state.status == "converged" else Forecast("slow")
    if stops_early:
        message += ", by stopping early"
    return Fix(each.commands, forecast, not stops_early, each.end.cost, 0, False, message, each.val_cost)
