"""A script's cost, which it may compute at only some steps or at none, and the size of its move."""

import math

import numpy as np

from gdtui.engine.parameters import norm
from gdtui.views.scene import Scene


def latest_costs(scene: Scene) -> list[tuple[int, float]]:
    """The last two steps up to this one that have a cost, each with that cost. The latest is first."""
    if not scene.knows_cost:
        return []
    path = scene.path
    known = np.flatnonzero(~np.isnan(path.cost) & (path.steps <= scene.step))
    return [(int(path.steps[k]), float(path.cost[k])) for k in known[:-3:-1]]


def last_move(scene: Scene) -> float:
    """The length of the update that led here."""
    if not len(scene.trail) or scene.trail.last != scene.step - 1:
        return math.nan
    return norm(scene.theta - scene.trail.theta[-1])
