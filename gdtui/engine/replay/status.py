"""How a descent is doing. The answer depends on the step alone, never on how it was reached."""

import numpy as np

from gdtui.engine.arrays import Flags, Floats
from gdtui.engine.interrupt import CheckCancel, never_cancel
from gdtui.engine.records import MILESTONES, PER_DOUBLING, Records
from gdtui.engine.replay.segment import Segment
from gdtui.engine.state import BLOWN_UP, Status

REVIEWS = MILESTONES[3::4]
"""The steps, counted from the last edit, at which a run is examined for a stall."""

LEVEL = 1e-4  # the share of a network's cost that counts as no progress
CREEP = 0.02  # the mean slope of mae, for each unit that the predictions move, that counts as none


def alpha_limit(segment: Segment) -> float | None:
    """The largest stable alpha, where there is an exact one: squared error, all rows, no adaptive optimizer."""
    return _full_batch_limit(segment) if segment.exact else None


def _full_batch_limit(segment: Segment) -> float | None:
    model, widening = segment.model, segment.settings.widening
    if segment.settings.schedule:
        return None
    if not (widening and model.cost and model.cost.squared and model.curvature and model.curvature.limit):
        return None
    return widening * model.curvature.limit


def is_safe(segment: Segment) -> bool:
    """Whether theory promises that it converges, rounding apart."""
    limit = alpha_limit(segment)
    return limit is not None and segment.model.optimum is not None and segment.settings.alpha < limit * (1 - 1e-12)


def status(segment: Segment, step: int, here: Records) -> Status:
    """`here` is the step's record on all rows."""
    around = segment.window(max(step - 1, segment.start), step + 1)
    if around.last == step:
        return "exploded"
    if segment.model.converged(here.theta, here.gradient, segment.origin.theta)[0]:
        return "converged"
    if step == segment.start:
        return "descending" if step else "ready"
    if here.cost[0] > _diverging_above(segment) and (not segment.exact or here.cost[0] > around.cost[0]):
        return "diverging"
    if _frozen(segment, around[-2:])[0] or _has_stalled(segment, step):
        return "stalled"
    return "descending"


def may_turn(segment: Segment, records: Records, current: Status, check_cancel: CheckCancel = never_cancel) -> Flags:
    """For a whole chunk at once, the steps at which the status could turn from `current` to a stop.

    Batch runs are looked at only at the reviews, since each look costs a pass over all rows.
    """
    turns = np.zeros(len(records), dtype=bool)
    reviews = REVIEWS + segment.start
    turns[reviews[(reviews >= records.first) & (reviews <= records.last)] - records.first] = True
    if segment.batches.size:
        return turns
    full, model, origin = segment.on_all_rows(records, check_cancel), segment.model, segment.origin.theta
    # Under plain descent on a bowl the distance only shrinks, so the last step speaks for the chunk.
    steady = segment.settings.method.plain and is_safe(segment)
    if current != "converged" and (not steady or model.converged(full.theta[-1:], full.gradient[-1:], origin)):
        turns |= model.converged(full.theta, full.gradient, origin)
    if current != "diverging" and (threshold := _diverging_above(segment)) < np.inf:
        turns |= (full.cost > threshold) & np.append(True, full.cost[1:] > full.cost[:-1])
    if current not in ("stalled", "converged") and _frozen(segment, records[-2:]).any():
        turns[:-1] |= _frozen(segment, records)
    return turns


def _diverging_above(segment: Segment) -> float:
    """A cost that rises above this is diverging."""
    model, settings, origin = segment.model, segment.settings, segment.origin
    if settings.method.adaptive or is_safe(segment):
        return np.inf
    with np.errstate(all="ignore"):
        if model.cost is None:  # it may start at or below 0, so the first step's fall is a yardstick too
            cost = float(origin.cost[0])
            return cost + BLOWN_UP * (abs(cost) + float((settings.alpha * origin.gradient**2).min()))
        if not model.convex and model.table:
            return BLOWN_UP * max(float(origin.cost[0]), model.table.baseline)
        if model.cost.bounded_slope and not model.own_gradient and settings.alpha * settings.l2 <= 1:
            return np.inf
        usual = float(model.costs(np.vstack([origin.theta, np.zeros(model.size)])).max())
    limit = _full_batch_limit(segment)
    if limit is None or model.optimum is None or settings.alpha <= limit * (1 + 1e-12):
        return BLOWN_UP * usual
    return -np.inf if segment.exact else usual


def _frozen(segment: Segment, records: Records) -> Flags:
    """For each step but the last, whether rounding leaves the next one exactly the same."""
    if segment.batches.size or segment.settings.schedule or segment.model.boosting:  # a later step may still differ
        return np.zeros(len(records) - 1, dtype=bool)
    theta, gradient, memory = records.theta, records.gradient, records.memory
    same = ((theta[1:] == theta[:-1]) & (gradient[1:] == gradient[:-1])).all(axis=1)
    return np.asarray(same & (memory[1:] == memory[:-1]).all(axis=(1, 2)))


def _has_stalled(segment: Segment, step: int) -> bool:
    settings = segment.settings
    coasting = [20 / (1 - getattr(settings, name)) for name in ("momentum", "beta1") if name in settings.method.options]
    patience = max(256, min(8 * segment.batches.per_epoch, 20_000), *coasting)
    return step - segment.start >= patience and jitters(segment, step)


def jitters(segment: Segment, step: int) -> bool:
    """Whether it was getting nowhere at the last review, even if it is too early to call that a stall."""
    if step - segment.start < 64:
        return False
    review = int(REVIEWS[REVIEWS.searchsorted(step - segment.start, "right") - 1])
    examine = _goes_nowhere
    if segment.model.levels_off:
        review, examine = 1 << (review.bit_length() - 1), _has_levelled_off
    if review not in segment.stall_reviews:
        with np.errstate(all="ignore"):
            segment.stall_reviews[review] = examine(segment, review)
    return segment.stall_reviews[review]


def _has_levelled_off(segment: Segment, review: int) -> bool:
    """Whether the cost is no lower than after a half and a quarter of its steps. These are powers of two."""
    checkpoints = segment.checkpoints
    steps = segment.start + np.array([review // 4, review // 2, review])
    *before, now = segment.on_all_rows(checkpoints[checkpoints.steps.searchsorted(steps)]).cost
    return bool(now >= (1 - LEVEL) * max(before))


def _only_creeps(segment: Segment, before: Floats, now: Floats, steps: int) -> bool:
    """A cost with corners ends along a crease that is all but level, which can take a hundred times its descent."""
    line, settings = segment.model.linear, segment.settings
    if line is None or line.cost.curvature or settings.schedule or not (segment.exact and settings.method.plain):
        return False
    mean_gradient = (before - now) / (settings.alpha * steps)
    return bool(mean_gradient.any() and line.bowl.pull(mean_gradient[None])[0] < CREEP)


def _goes_nowhere(segment: Segment, review: int) -> bool:
    """Whether, over the latter half of its steps, it moved to and fro without getting anywhere."""
    model, checkpoints = segment.model, segment.checkpoints
    steps = MILESTONES[review >= MILESTONES][-2 * PER_DOUBLING - 1 :] + segment.start
    path = checkpoints.theta[checkpoints.steps.searchsorted(steps)]
    # Along the bowl's own directions, a slow crawl does not hide behind a fast zigzag.
    turned = path @ model.curvature.directions.T if model.curvature else path
    latter = turned[PER_DOUBLING:]
    if _only_creeps(segment, path[PER_DOUBLING], path[-1], int(steps[-1] - steps[PER_DOUBLING])):
        return True
    if (abs(latter[-1] - latter[0]) > 0.5 * abs(np.diff(latter, axis=0)).sum(axis=0)).any():
        return False
    if segment.batches.size:
        return True
    path = path * model.sensitivity
    earlier, later = (np.ptp(half, axis=0).max() for half in (path[:PER_DOUBLING], path[PER_DOUBLING:]))
    if is_safe(segment):
        return bool(later <= 1e-12 * abs(path[-1]).max())
    return bool(0.5 * earlier <= later <= 4 * earlier or later == 0) and _diverging_above(segment) > -np.inf
