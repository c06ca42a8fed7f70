"""Alphas that work, for a user who has not chosen one."""

from collections.abc import Collection

from gdtui.engine.arrays import Floats
from gdtui.engine.models.model import Model
from gdtui.engine.problem import Problem
from gdtui.engine.settings import Settings
from gdtui.figures import round_down


def default_alpha(model: Model, settings: Settings, theta: Floats) -> float:
    optimizer = settings.method
    if optimizer.adaptive:
        on_all_rows, on_batches = optimizer.crossing
        return round_down(model.journey(theta) / (on_batches if settings.batch_size else on_all_rows))
    alpha = model.safe_alpha(settings, theta)
    # Momentum adds up ten steps. Only a bowl that is descended on all its rows is sure to take that.
    is_bowl = model.convex and model.cost and model.cost.curvature and not (settings.batch_size or model.own_gradient)
    if "momentum" in optimizer.options and not is_bowl:
        alpha *= 1 - settings.momentum
    return round_down(alpha)


def suited(problem: Problem, new: Settings, old: Settings, given: Collection[str]) -> Settings:
    """For a new design: the scaling and alpha that it needs, unless the user has `given` them too."""
    if new.layers and not old.layers and "scale" not in given:
        new = new.changed({"scale": True})
    is_other_model = (new.kind, new.layers, new.activation) != (old.kind, old.layers, old.activation)
    if "alpha" in given or not (is_other_model or new.degree != old.degree):
        return new
    model = problem.model(new)
    alpha = default_alpha(model, new, model.start) if is_other_model else stable_alpha(model, new, model.start)
    return new.changed({"alpha": alpha})


def stable_alpha(model: Model, settings: Settings, theta: Floats) -> float:
    """The one that is set, unless it may be too large for this model."""
    if settings.widening and model.is_stable(settings, theta, settings.widening):
        return settings.alpha
    return min(settings.alpha, default_alpha(model, settings, theta))
