"""How a descent is doing. The answer depends on the step alone, never on how it was reached."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from gdtui.engine.compiler import Pulse, no_pulse
from gdtui.engine.optimizers import OPTIMIZERS, widening
from gdtui.engine.regression import Regression
from gdtui.engine.segment import Segment
from gdtui.engine.trace import MILESTONES, PER_DOUBLING, Trace

Status = Literal["ready", "descending", "converged", "stalled", "diverging", "exploded"]

REVIEWS = MILESTONES[3::4]
"""The steps, counted from the last edit, at which a run is examined for a stall."""
BLOWN_UP = 1e3  # times the cost at the last edit


def alpha_limit(segment: Segment) -> float | None:
    """The largest stable alpha, where there is an exact one: squared error, all rows, no adaptive optimizer."""
    return _full_batch_limit(segment) if segment.exact else None


def _full_batch_limit(segment: Segment) -> float | None:
    problem, factor = segment.problem, widening(segment.settings.rule)
    if not (isinstance(problem, Regression) and problem.squared and factor and problem.curvature.limit):
        return None
    return factor * problem.curvature.limit


def status(segment: Segment, step: int, here: Trace) -> Status:
    """`here` is the step's record on all rows."""
    around = segment.window(max(step - 1, segment.start), step + 1)
    if around.last == step:
        return "exploded"
    if segment.problem.settled(here.theta, here.gradient, segment.origin.theta)[0]:
        return "converged"
    if step == segment.start:
        return "descending" if step else "ready"
    if here.cost[0] > _ceiling(segment) and (not segment.exact or here.cost[0] > around.cost[0]):
        return "diverging"
    return "stalled" if _frozen(segment, around[-2:])[0] or _has_stalled(segment, step) else "descending"


def may_turn(segment: Segment, trace: Trace, current: Status, pulse: Pulse = no_pulse) -> NDArray[np.bool_]:
    """For a whole chunk at once, the steps at which the status could turn from `current` to a stop.

    Batch runs are looked at only at the reviews, since each look costs a pass over all rows.
    """
    turns = np.zeros(len(trace), dtype=bool)
    reviews = REVIEWS + segment.start
    turns[reviews[(reviews >= trace.first) & (reviews <= trace.last)] - trace.first] = True
    if segment.schedule.size:
        return turns
    full = segment.on_all_rows(trace, pulse)
    # Under plain descent on a bowl the distance only shrinks, so the last step speaks for the chunk.
    steady = segment.settings.optimizer == "gd" and is_safe(segment)
    origin = segment.origin.theta
    if current != "converged" and (not steady or segment.problem.settled(full.theta[-1:], full.gradient[-1:], origin)):
        turns |= segment.problem.settled(full.theta, full.gradient, origin)
    if current != "diverging" and (ceiling := _ceiling(segment)) < np.inf:
        turns |= (full.cost > ceiling) & np.append(True, full.cost[1:] > full.cost[:-1])
    if current not in ("stalled", "converged") and _frozen(segment, trace[-2:]).any():
        turns[:-1] |= _frozen(segment, trace)
    return turns


def is_safe(segment: Segment) -> bool:
    """Whether theory promises that it converges, rounding apart."""
    limit = alpha_limit(segment)
    quadratic = isinstance(segment.problem, Regression) and segment.problem.quadratic
    return quadratic and limit is not None and segment.settings.alpha < limit * (1 - 1e-12)


def _ceiling(segment: Segment) -> float:
    """A cost that rises above this is diverging."""
    problem, settings = segment.problem, segment.settings
    if OPTIMIZERS[settings.optimizer].adaptive or is_safe(segment):
        return np.inf
    cost = float(segment.origin.cost[0])
    with np.errstate(all="ignore"):
        if not isinstance(problem, Regression):
            return cost + BLOWN_UP * (abs(cost) + float((settings.alpha * segment.origin.gradient**2).min()))
        if not (problem.squared or problem.custom or settings.alpha * settings.l2 > 1):
            return np.inf  # the gradient is bounded, so the steps are
        limit = _full_batch_limit(segment)
        too_large = limit is not None and settings.alpha > limit * (1 + 1e-12) and problem.quadratic
        if too_large and segment.exact:
            return -np.inf
        cost = float(problem.costs(np.vstack([segment.origin.theta, np.zeros(problem.size)])).max())
        return cost * (1 if too_large else BLOWN_UP)


def _frozen(segment: Segment, trace: Trace) -> NDArray[np.bool_]:
    """For each step but the last, whether rounding leaves the next one exactly the same."""
    return np.asarray((trace.log[1:] == trace.log[:-1]).all(axis=1) & (not segment.schedule.size))


def _has_stalled(segment: Segment, step: int) -> bool:
    settings, schedule = segment.settings, segment.schedule
    patience = max(256, min(8 * schedule.per_epoch, 20_000), 20 / (1 - max(settings.momentum, settings.beta1)))
    return step - segment.start >= patience and jitters(segment, step)


def jitters(segment: Segment, step: int) -> bool:
    """Whether it was getting nowhere at the last review, even if it is too early to call that a stall."""
    if step - segment.start < 64:
        return False
    review = int(REVIEWS[REVIEWS.searchsorted(step - segment.start, "right") - 1])
    if review not in segment.verdicts:
        with np.errstate(all="ignore"):
            segment.verdicts[review] = _goes_nowhere(segment, review)
    return segment.verdicts[review]


def _goes_nowhere(segment: Segment, review: int) -> bool:
    """Whether, over the latter half of its steps, it moved to and fro without getting anywhere."""
    problem, marks = segment.problem, segment.marks
    steps = MILESTONES[review >= MILESTONES][-2 * PER_DOUBLING - 1 :] + segment.start
    path = marks.theta[marks.steps.searchsorted(steps)]
    # Along the bowl's own directions, a slow crawl does not hide behind a fast zigzag.
    turned = path @ problem.curvature.directions.T if isinstance(problem, Regression) else path
    latter = turned[PER_DOUBLING:]
    if (abs(latter[-1] - latter[0]) > 0.5 * abs(np.diff(latter, axis=0)).sum(axis=0)).any():
        return False
    if segment.schedule.size:
        return True
    path = path * (problem.norms if isinstance(problem, Regression) else 1.0)
    earlier, later = (np.ptp(half, axis=0).max() for half in (path[:PER_DOUBLING], path[PER_DOUBLING:]))
    if is_safe(segment):
        return bool(later <= 1e-12 * abs(path[-1]).max())
    return bool(0.5 * earlier <= later <= 4 * earlier or later == 0) and _ceiling(segment) > -np.inf
