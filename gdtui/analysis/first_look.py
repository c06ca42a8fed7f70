"""What is worth saying about a table as soon as it is opened. Nothing here takes a step."""

import math

from gdtui.analysis.forecast import Forecast, OnBowl, by_leaps, is_exact, sound_alpha
from gdtui.analysis.markers import find_markers
from gdtui.analysis.reference import best
from gdtui.analysis.trial import copy_of
from gdtui.engine.descent import Descent
from gdtui.figures import counted, figure

SLOW = 1_000_000  # steps
SMALL = 20_000  # values, up to which other costs than squared error are forecast too


def first_look(descent: Descent) -> list[str]:
    line = descent.model.linear
    table = descent.run.problem.data
    notes = [marker.message for marker in find_markers(table)] if table else []
    if not line:
        return notes
    if (line.curvature.condition or 1) < SLOW / 100 or not (found := _quick_forecast(descent)):
        return notes
    steps = found.steps or found.more_than or math.inf
    if steps < SLOW or found.ending not in ("converged", "slow", "rounding") or steps == math.inf:
        return notes
    note = f"As it stands, it needs {'about' if found.steps else 'more than'} {figure(float(f'{steps:.2g}'))} steps."
    scaled = copy_of(descent)
    scaled.set(scale=True)
    scaled.set(alpha=float(f"{sound_alpha(scaled):.3g}"))
    cured = _quick_forecast(scaled)
    if cured and cured.converges_in < steps / 10:
        note += f" Scaled, it needs about {counted(int(cured.converges_in))}: press f, or type 'fix'."
    else:
        note += " Press w, or type 'why', for what would help."
    return [*notes, note]


def _quick_forecast(descent: Descent) -> Forecast | None:
    line = descent.model.linear
    assert line is not None
    if is_exact(descent):
        return OnBowl(line, descent.theta, descent.settings.alpha).forecast(stalled=False)
    if line.data.table.size > SMALL or line.own_gradient or best(line).theta is None:
        return None
    leapt = by_leaps(descent, taken=0)
    return leapt[0] if leapt else None
