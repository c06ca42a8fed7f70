"""Alphas that work, for a user who has not chosen one."""

from gdtui.engine.arrays import Floats
from gdtui.engine.models.model import Model
from gdtui.engine.settings import Settings
from gdtui.figures import round_down


def default_alpha(model: Model, settings: Settings, theta: Floats) -> float:
    optimizer = settings.method
    if optimizer.adaptive:
        on_all_rows, on_batches = optimizer.crossing
        return round_down(model.journey(theta) / (on_batches if settings.batch_size else on_all_rows))
    alpha = model.safe_alpha(settings, theta)
    # Momentum adds up ten steps. Only a bowl that is descended on all its rows is sure to take that.
    is_bowl = model.cost and model.cost.curvature and not (settings.batch_size or model.own_gradient)
    if "momentum" in optimizer.options and not is_bowl:
        alpha *= 1 - settings.momentum
    return round_down(alpha)
