"""One line in plain words on what is happening."""

import numpy as np

from gdtui.engine.arrays import place_of_lowest
from gdtui.engine.state import direction
from gdtui.figures import counted, figure, listed
from gdtui.views.scene import Scene

LONG_NAME = 6  # characters
SEPARABLE = "There is no finite optimum: the classes are separable, so the weights grow."


def sentence(scene: Scene) -> str:
    status, share = scene.state.status, scene.alpha_share
    too_large = ""
    if share and share > 1:
        too_large = f"alpha is {figure(share, 3 if share < 10 else 2)} times its limit"
    if scene.hidden:
        return "The answer is hidden until you have chosen."
    if fault := scene.timeline.fault(scene.step):
        return f"Stopped: {fault}"
    if scene.segment is None:
        return _recorded(scene)
    if status == "exploded":
        return "Exploded: the next step would overflow. Lower alpha, then reset."
    if wrong := [scene.label(j) for j in np.flatnonzero(scene.disagreements).tolist()]:
        return f"Your gradient differs from the true one for {listed(wrong)}. 'gdtui check' says why."
    if status == "diverging":
        return f"Diverging: {too_large or 'alpha is too large'}, so the cost keeps growing."
    if overfit := _overfitting(scene):
        return overfit
    if status == "converged":
        return _converged(scene)
    if status == "stalled":
        return _stalled(scene)
    if scene.best and scene.best.separable and (scene.model.linear or scene.step):
        if not scene.model.linear:
            return "The weights will grow without end, since some classes are separable."
        return scene.best.note if scene.best.separable.columns else SEPARABLE
    if too_large:
        return f"This will diverge: {too_large}."
    if scene.model.boosting and not scene.cost > scene.previous_cost:
        begun = f"{counted(scene.step, 'tree')} so far." if scene.step else "It starts from the best constant."
        return f"{begun} The next tree is fitted to the residuals."
    if status == "ready":
        return _against_the_gradient(scene) or _away_from_best(scene) or f"At the start. {_advice(scene)}"
    return _on_the_way(scene)


def _overfitting(scene: Scene) -> str:
    """Only what the two curves show. Whether it is more than luck, `why` finds out."""
    val_cost = scene.state.val_cost
    if val_cost is None or not scene.descent.fit.model.is_flexible or not val_cost > 1.2 * scene.cost:
        return ""
    past = scene.validation.cost[: scene.validation.steps.searchsorted(scene.step, "right")]
    best = place_of_lowest(past)
    if past[-1] > 1.1 * past[best] and scene.path.cost[len(past) - 1] < scene.path.cost[best]:
        return "The cost has fallen, but the held-out cost has risen: it may be overfitting."
    if val_cost > 2 * scene.cost:
        return "The held-out cost is over twice the training cost: it may be overfitting."
    return ""


def _advice(scene: Scene) -> str:
    name, slope = scene.label(scene.j), scene.pulls[scene.j]
    if slope < 0:
        return f"{name} should go up: its gradient is negative."
    if slope > 0:
        return f"{name} should go down: its gradient is positive."
    return f"{name} should stay: the cost is flat along it." if slope == 0 else ""


def _against_the_gradient(scene: Scene) -> str:
    """When the batch, or the optimizer's memory, takes the chosen parameter uphill."""
    name, j, settings = scene.label(scene.j), scene.j, scene.descent.settings
    pull, move = scene.pulls[j], scene.ahead.theta[-1, j] - scene.theta[j]
    if np.sign(move) * np.sign(pull) > 0 and not settings.method.plain:
        return f"{name} should go {direction(pull)}, but {settings.optimizer} still carries it {direction(-move)}."
    if np.sign(pull) * np.sign(scene.slopes[j]) < 0:
        return f"This batch sends {name} {direction(pull)}, though all the rows together say {direction(-pull)}."
    return ""


def _away_from_best(scene: Scene) -> str:
    """Downhill along one parameter need not be towards its best value, while the others are not at theirs."""
    if scene.best_theta is None or scene.batch_size or scene.model.size == 1:
        return ""
    left = scene.best_theta - scene.theta
    is_away = (np.sign(left) * np.sign(scene.slopes) > 0) & (abs(left) > 0.01 * abs(scene.best_theta))
    if not is_away.any():
        return ""
    j = scene.j if is_away[scene.j] else int(is_away.argmax())
    name, way, best = scene.label(j), direction(scene.slopes[j]), figure(scene.best_theta[j], 3)
    if scene.model.size == 2:
        other = scene.label(1 - j)
        return f"{name} should go {way} for this {other}, though its best is {best} once {other} is right too."
    return f"{name} should go {way} as the others stand, though its best is {best}."


def _recorded(scene: Scene) -> str:
    """Only what the numbers show: the rule behind them is not known."""
    offer = " 'why' (key w) explains." if scene.listing else ""
    if scene.state.status == "exploded":
        return f"Exploded: the numbers stop being finite here.{offer}"
    if scene.state.status == "diverging":
        return f"Diverging: it is running away, faster and faster.{offer}"
    if scene.timeline.ends_at(scene.step):
        return "This is the end of the run."
    if note := scene.timeline.cut_short(scene.step):
        return note
    advice = _advice(scene)
    if advice and len(scene.label(scene.j)) > LONG_NAME:  # with its reason, it would not fit on one line
        advice = advice.partition(":")[0] + "."
    if scene.step and scene.state.cost is not None and scene.state.cost > scene.previous_cost:
        return f"The cost rose in the last step. {advice}".strip()
    return f"{'Descending' if scene.step else 'At the start'}. {advice}".strip()


def _stalled(scene: Scene) -> str:
    if scene.model.levels_off:
        return "Stalled: the cost has stopped falling. 'why' (key w) tries what might help."
    if scene.descent.settings.schedule and not np.ptp(scene.around.theta, axis=0).any():
        return "Stalled: the schedule has taken alpha too low to move anything."
    if scene.batch_size:
        return "Stalled: each batch pulls its own way, so it jitters around the bottom."
    if abs(np.ptp(scene.around.theta, axis=0)).max() <= 1e-12 * abs(scene.theta).max():
        return "Stalled: the steps are so small that rounding swallows them."
    return "Stalled: the steps do not shrink, so it bounces around the bottom."


def _converged(scene: Scene) -> str:
    model = scene.model
    if scene.best and scene.best.separable:
        return "The gradient has faded to nothing, since some classes are separable."
    if model.network and model.network.hidden:
        return "The gradient is 0, so nothing moves. 'why' (key w) looks for a lower cost."
    if model.convex and model.scaled and (model.l1 or model.l2):
        return "Converged. With a penalty, scaling moves this optimum."
    if model.convex:
        return "Converged: every parameter is at its best value."
    if model.formula and (hessian := model.hessian(scene.theta)) is not None:
        bends = np.linalg.eigvalsh(hessian)
        if bends[0] < -1e-6 * abs(bends).max():
            return "The slope is 0, but this is a saddle or a hilltop, not a minimum."
    return "Converged to a minimum, which may be only local: another start may do better."


def _on_the_way(scene: Scene) -> str:
    cost, before, best, share = scene.cost, scene.previous_cost, scene.best_theta, scene.alpha_share
    if uphill := _against_the_gradient(scene):
        return uphill
    if scene.batch_size:
        return "Each step follows one batch, whose gradient only roughly matches the full one."
    if cost > before + 1e-12 * abs(before):
        return "The cost went up: the last step went past the bottom."
    fall = max(before - cost, cost - scene.ahead.cost[-1])  # the next step counts, since alpha may just have changed
    if best is not None and fall < 1e-4 * abs(cost):
        left = abs(best - scene.theta)
        far = left > 0.01 * abs(best)
        if not far.any():
            return "Nearly there: the steps shrink as the bowl flattens."
        slowest = int(np.where(far, left / (abs(best) + left + 1e-300), 0.0).argmax())
        return f"Crawling: the cost barely moves, yet {scene.label(slowest)} is still far from its best value."
    if away := _away_from_best(scene):
        return away
    if np.prod(np.sign(scene.ahead.gradient[:, scene.j])) < 0 and len(scene.ahead) == 2:
        if share and share > 0.5 and scene.descent.settings.method.plain:
            leader = scene.label(int((abs(scene.slopes) * scene.model.sensitivity).argmax()))  # the others follow it
            return f"{leader} overshoots the bottom, but by less each time: alpha is {share:.0%} of its limit."
        return f"The next step takes {scene.label(scene.j)} past the bottom of its bowl."
    return f"Descending. {_advice(scene)}"
