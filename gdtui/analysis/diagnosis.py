"""The answer to `why`: a forecast, the causes of any trouble, and the fixes."""

from dataclasses import dataclass

from gdtui.analysis import causes, fixes
from gdtui.analysis.causes import STRETCHED, Cause
from gdtui.analysis.fixes import Fix
from gdtui.analysis.forecast import Forecast, best_alpha, forecast
from gdtui.analysis.reference import best
from gdtui.engine.costs import COSTS
from gdtui.engine.descent import Descent
from gdtui.engine.models.linear import Linear
from gdtui.engine.optimizers import OPTIMIZERS
from gdtui.engine.replay.status import alpha_limit
from gdtui.figures import counted, figure


@dataclass(frozen=True)
class Diagnosis:
    alpha_limit: float | None
    alpha_best: float | None
    condition: float | None
    forecast: Forecast
    causes: list[Cause]
    fixes: list[Fix]


def diagnose(descent: Descent) -> Diagnosis:
    problem = descent.model
    found: list[Cause] = []
    offers: list[Fix | None] = []
    table = problem.linear
    if table and table.own_gradient and (wrong := _about_code(descent)):
        return Diagnosis(None, None, None, Forecast(None, False, "wrong-code", descent.theta), [wrong], [])
    outlook = forecast(descent)
    if table and table.classes and best(table).separable:
        outlook = Forecast(None, False, "separable", outlook.theta)
        message = (
            "A boundary can separate the two classes, so larger weights always lower the cost and there is no "
            "optimum to reach. A penalty on the weights gives it one."
        )
        found.append(Cause("separable", (), message))
    elif not outlook.healthy and outlook.ending != "bottomless":
        alphas = fixes.other_alphas(descent, outlook)
        found += _about_alpha(descent, outlook, alphas)
        offers += alphas[:1] if found or outlook.ending != "stalled" else []
        if table and _valley_matters(table, outlook, alphas):
            found += causes.stretches(table)
    if table:
        known = {cause.id for cause in found}
        found += [cause for cause in causes.ties(table) if cause.id not in known]
        offers += fixes.for_table(descent, table, found, slow=not outlook.healthy) if found else []
    elif outlook.ending == "converged":
        resting = causes.resting_place(problem, outlook.theta)
        if resting:
            found.append(resting[0])
            offers.append(fixes.from_elsewhere(descent, resting[1]))
    elif outlook.ending == "slow" and descent.settings.optimizer == "gd":
        offers.append(fixes.tried(descent, {"optimizer": "momentum"}, descent.settings.alpha))
    helpful = [fix for fix in offers if fix and _helps(fix, outlook)]
    condition = table.curvature.condition if table and table.cost.squared else None
    ranked = sorted(helpful, key=lambda fix: fix.rank)
    ranked = [fix for fix in ranked if fix is ranked[0] or fix.forecast.ending in ("converged", "stalled")]
    return Diagnosis(alpha_limit(descent.segment), best_alpha(descent), condition, outlook, found, ranked)


def _helps(fix: Fix, outlook: Forecast) -> bool:
    if fix.forecast.ending in ("diverging", "bottomless") or (
        fix.forecast.ending in ("slow", "rounding") and outlook.ending != "diverging"
    ):
        return False
    if fix.forecast.ending == outlook.ending == "stalled":
        return fix.forecast.level < outlook.level - 1e-3 * abs(outlook.level)
    if outlook.healthy or outlook.ending != "converged" or outlook.steps is None:
        return True
    return fix.forecast.steps is not None and fix.forecast.steps < 0.8 * outlook.steps


def _valley_matters(table: Linear, outlook: Forecast, alphas: list[Fix]) -> bool:
    """Whether the bowl's shape holds the run back, whatever its alpha."""
    if any(fix.forecast.healthy for fix in alphas):
        return False
    return (table.curvature.condition or 1) >= (STRETCHED if outlook.ending == "stalled" else STRETCHED / 10)


def _about_code(descent: Descent) -> Cause | None:
    """With a wrong gradient, nothing that the curvature says holds."""
    segment = descent.segment
    if segment.fault and descent.state.status == "exploded":
        return Cause("wrong-code", (), f"Your code failed: {segment.fault}")
    if segment.disagreements(descent.state.step).any() or segment.disagreements(segment.start).any():
        return Cause("wrong-code", (), "Your gradient differs from the true one. 'gdtui check' names the mistake.")
    return None


def _about_alpha(descent: Descent, outlook: Forecast, alphas: list[Fix]) -> list[Cause]:
    alpha, limit = descent.settings.alpha, alpha_limit(descent.segment)
    said = f"Alpha {figure(alpha)}"
    if outlook.ending == "diverging":
        if limit and alpha >= limit * (1 - 1e-12):
            growth = "as much as" if alpha <= limit * (1 + 1e-12) else "more than"
            message = (
                f"{said} is {figure(alpha / limit, 3)} times the limit of {figure(limit)}: "
                f"each step overshoots the bottom by {growth} the one before."
            )
        else:
            message = f"{said} is too large here: the steps overshoot, until the cost has no finite value."
        return [Cause("alpha-too-large", (), message)]
    if outlook.ending == "stalled" and not limit:
        return _about_jitter(descent, outlook)
    if not alphas:
        return []
    other = alphas[0]
    now, then = outlook.steps, other.forecast.steps
    sooner = other.forecast.ending == "stalled" and outlook.ending == "slow"
    if not (sooner or other.forecast.healthy or (then is not None and (now is None or 10 * then <= now))):
        return []
    evidence = f"with {figure(other.alpha, 3)} it would " + (f"take {counted(then)}" if then else "reach the bottom")
    if other.alpha > alpha:
        share = f", {figure(100 * alpha / limit, 2)}% of the limit" if limit else ""
        return [Cause("alpha-too-small", (), f"{said} is needlessly small{share}: {evidence}.")]
    return [Cause("alpha-too-large", (), f"{said} overshoots almost as far as it came, at every step: {evidence}.")]


def _about_jitter(descent: Descent, outlook: Forecast) -> list[Cause]:
    problem, size = descent.model, descent.segment.batches.size
    cost, lowest = problem.cost_at(outlook.theta), best(problem).cost
    above = None if lowest is None else max(cost - lowest, 0.0)
    where = "around the bottom" + (f", about {figure(above, 2)} above the lowest cost" if above else "")
    if (outlook.theta == descent.segment.origin.theta[0]).all():
        message = f"Alpha {figure(descent.settings.alpha)} is so small that each step is lost in rounding."
        return [Cause("alpha-too-small", (), message)]
    if size:
        message = (
            f"Each step sees only {counted(size, 'row')}, whose gradient differs from the whole table's, so the run "
            f"jitters {where}. Larger batches or a smaller alpha make the jitter smaller."
        )
        return [Cause("batch-noise", (), message)]
    # The steps of mae and of adaptive optimizers do not fade near the bottom, so a little bouncing is how they end.
    if problem.data and (problem.cost is COSTS["mae"] or OPTIMIZERS[descent.settings.optimizer].adaptive):
        little = 0.05 * problem.data.spread if problem.cost is COSTS["mae"] else 0.01 * cost
        if above is None or above < little:
            return []
    return [Cause("alpha-too-large", (), f"With alpha {figure(descent.settings.alpha)} the steps bounce {where}.")]
