"""What trials showed, in words. Each sentence says only what was measured or worked out."""

import math

from gdtui.analysis.experiments import Experiments
from gdtui.analysis.forecast import Forecast
from gdtui.analysis.trial import Trial
from gdtui.figures import counted, figure

WRONG_CODE = "There is no forecast for a gradient that is not the true one."
ENDINGS = {
    "diverging": "It will not converge.",
    "separable": "It cannot converge.",
    "bottomless": "It will not converge, at any alpha: the cost falls until it overflows or leaves its domain.",
}


def commands(lines: tuple[str, ...]) -> str:
    return ", ".join(line if len(line) <= 40 else f"{line[:37]}..." for line in lines)


def outlook(lab: Experiments, trial: Trial, forecast: Forecast, settling_limit: float | None) -> str:
    if forecast.ending in ENDINGS:
        return ENDINGS[forecast.ending]
    if forecast.ending == "converged":
        more = counted(forecast.steps or 0, "more step")
        if not forecast.steps:
            return "It has converged."
        return f"It will converge in {more}." if forecast.exact else f"It should converge in about {more}."
    if forecast.ending == "rounding":
        if not forecast.steps:
            return "Rounding will stall it first."
        more = counted(forecast.steps, "more step")
        return f"In exact arithmetic it would need {more}, but rounding will stall it first."
    if forecast.ending == "unstable":
        opening = f"It cannot converge: the optimum is stable only for an alpha below {figure(settling_limit, 2)}."
    elif forecast.ending == "stalled":
        opening = "It will stall without converging."
    else:
        opening = f"It needs more than {counted(forecast.more_than or 0)} to converge, if it ever does."
    return (
        f"{opening} After {counted(trial.steps, 'more step')} the cost is {_cost(trial)}{_beside_lowest(lab, trial)}."
    )


def _cost(trial: Trial) -> str:
    low, high = figure(trial.low), figure(trial.high)
    return f"about {figure(trial.level)}" if low == high or trial.is_falling else f"between {low} and {high}"


def _beside_lowest(lab: Experiments, trial: Trial) -> str:
    lowest = figure(lab.lowest(trial))
    if lab.knows_lowest(trial):
        return f", near the bottom at {lowest}" if lab.is_within(trial) else f", and the lowest is {lowest}"
    return "" if lab.is_within(trial) else f", and another trial reached {lowest}"


def achievement(lab: Experiments, trial: Trial, unfixed: Trial) -> str:
    """What a changed copy did, beside the run as it is."""
    forecast = trial.forecast
    if forecast.converges_in < math.inf:
        said = counted(int(forecast.converges_in))
        if not forecast.exact:
            said = f"about {said}"
        if forecast.converges_in < (unfixed.forecast.steps or 0):
            return f"{said} instead of {figure(unfixed.forecast.steps, 2)}"
        return said
    said = f"a cost of {figure(trial.level)} after {counted(trial.steps)}"
    if unfixed.level < math.inf and not trial.moves_optimum and figure(unfixed.level) != figure(trial.level):
        said += f" instead of {figure(unfixed.level)}"
    return f"{said}, near the bottom" if lab.knows_lowest(trial) and lab.is_within(trial) else said
