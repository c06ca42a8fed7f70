"""Whether a script's run is diverging. Its cost may be that of one batch, which goes up and down in a sound run."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gdtui.engine.arrays import Flags, Floats
from gdtui.engine.records import Records
from gdtui.engine.state import BLOWN_UP

RISES = 6  # in a row, before a cost counts as diverging
LATER = 20  # steps in which it must not come down again
FAR = 1e6  # times their start, at which parameters that move ever faster count as diverging


def cost_climbs(records: Records, early_costs: Floats) -> Flags:
    start = next(iter(early_costs[~np.isnan(early_costs)]), np.nan)
    places = np.arange(len(records))
    rises = places - np.maximum.accumulate(np.where(np.append(False, np.diff(records.cost) > 0), 0, places))
    is_sustained = rises >= np.clip(records.steps - 1, 2, RISES)
    return np.asarray(is_sustained & (records.cost > start + BLOWN_UP * abs(start)))


def stays_up(costs: Floats) -> Flags:
    known = np.append(np.where(np.isnan(costs), np.inf, costs), np.full(LATER, np.inf))
    return np.asarray(sliding_window_view(known, LATER + 1).min(axis=1) >= costs)


def overshoots(records: Records) -> Flags:
    """The gradient has turned round, which it does not when the cost only climbs with sorted rows."""
    return np.append(False, ~(np.einsum("ij,ij->i", records.gradient[1:], records.gradient[:-1]) >= 0))


def parameters_run_away(records: Records, start: Records) -> Flags:
    is_far = abs(records.theta) > FAR * (1 + abs(start.theta).max())
    if not is_far.any():
        return np.zeros(len(records), dtype=bool)
    slopes = abs(records.gradient).max(axis=1)
    is_steep = ~(slopes <= BLOWN_UP * abs(start.gradient).max())
    return np.asarray(is_far.any(axis=1) & is_steep & ~np.isnan(np.fmax(slopes, np.roll(slopes, 1))))
