"""The bowl of a script: its own cost along one parameter or, if it computes none, what its gradient implies."""

import numpy as np

from gdtui.engine.parameters import norm
from gdtui.views.axes import Axis
from gdtui.views.canvas import Canvas, width_of
from gdtui.views.layout import wrapped
from gdtui.views.plot import Plot
from gdtui.views.scene import Scene
from gdtui.views.script.slices import STEP, Place, Slice
from gdtui.views.theme import Ink

ROUNDING = 1e-6  # of the cost: what single precision can change it by


def draw(canvas: Canvas, scene: Scene, held: str) -> None:
    j, name = scene.j, "Cost bowl" if scene.knows_cost else "Implied bowl"
    along_step = scene.workspace.along_step
    heading = f"{name}: along the step" if along_step else f"{name}: {scene.label(j)}"
    if scene.model.is_pytorch:
        held = ", this batch"
    elif along_step:
        held = ""
    if width_of(heading + held) <= canvas.width - 6:
        heading += held
    if not np.isfinite(scene.theta).all():
        _say(canvas.box(heading), "There is no bowl where a parameter is not finite. Step back.")
        return
    if not scene.knows_cost and scene.timeline.fault(scene.step):
        _say(canvas.box(heading), "No bowl: the script stops before it has a gradient here. Step back.")
        return
    if not along_step:
        found = scene.cache.slices.get(Place(scene.timeline, j, scene.step), scene.theta, _reach(scene))
    elif 0 < scene.move < np.inf:
        move = scene.ahead.theta[1] - scene.theta
        found = scene.cache.slices.get(Place(scene.timeline, STEP, scene.step), scene.theta, 1.0, move)
    else:
        _say(canvas.box(heading), "No bowl: the parameters do not move from here, so there is no direction.")
        return
    is_current = found is not None and found.place.step == scene.step
    if found and found.known:
        legend = _legend(scene, found) if is_current else f"at step {found.place.step:,}, drawing…"
        if is_current and scene.model.is_pytorch and not scene.model.parameters.is_sampled:
            hinted = f"{legend}  d: along {'a parameter' if along_step else 'the step'}"
            legend = hinted if width_of(hinted) <= canvas.width - 6 else legend
        _plot(canvas.box(heading, legend), scene, found)
    elif found and is_current:
        _say(canvas.box(heading), f"No bowl: {found.failure or 'the cost around this step could not be told.'}")
    else:
        _say(canvas.box(heading), "drawing…")


def _legend(scene: Scene, found: Slice) -> str:
    if _is_flat(scene, found):
        return "flat, to within rounding"
    if found.place.j == STEP:
        return "in steps: ● now  ○ next  x bottom"
    return "● now  ○ next  • before  x bottom"


def _is_flat(scene: Scene, found: Slice) -> bool:
    finite = found.costs[np.isfinite(found.costs)]
    return scene.model.is_pytorch and bool(np.ptp(finite) <= ROUNDING * abs(finite).max())


def _say(canvas: Canvas, text: str) -> None:
    for y, line in enumerate(wrapped(text, canvas.width - 2)):
        canvas.write(1, y, line, Ink.DIM)


def _reach(scene: Scene) -> float:
    """Half the width of a range that should show the chosen parameter's moves."""
    here, following = float(scene.theta[scene.j]), float(scene.ahead.theta[-1, scene.j])
    start = float(scene.path.of(scene.j)[0])
    block = scene.model.parameters.block_at(scene.j)
    usual = norm(block.of(scene.theta)) / block.size**0.5 if block.size > 1 else here / 4
    distances = np.abs([2.5 * (following - here), 1.25 * (start - here), usual])
    return float(distances[np.isfinite(distances)].max(initial=0.0)) or 1.0


def _plot(canvas: Canvas, scene: Scene, found: Slice) -> None:
    j, x = scene.j, found.x
    here, following, trail = float(scene.theta[j]), float(scene.ahead.theta[-1, j]), scene.trail.theta[:, j]
    gradient = scene.slopes[j]
    if found.place.j == STEP:
        here, following, trail, gradient = 0.0, 1.0, np.empty(0), 0.0
    nudge = x.span / 200
    cost, next_cost, left, right = found.at([here, following, here - nudge, here + nudge])
    plot = Plot(canvas, x, _heights(scene, found, cost))
    plot.line(found.values, found.costs, Ink.CURVE)
    if np.isfinite(slope := (right - left) / (2 * nudge)):
        reach = min(0.16 * x.span, 0.3 * plot.y.span / abs(slope)) * np.array([-1, 1])
        plot.line(here + reach, cost + slope * reach, Ink.OTHER, blend=True)
    plot.marks(trail, found.at(trail), "•", Ink.DIM)
    if (bottom := found.bottom) is not None and not _is_flat(scene, found):
        plot.marks([bottom], found.at([bottom]), "x", Ink.GOOD)
    if len(scene.ahead) > 1:
        plot.marks([following], [next_cost], "○", Ink.BALL)
    if gradient < 0:
        plot.label(here, cost, "→", Ink.BALL, shift=1)
    elif gradient > 0:
        plot.label(here, cost, "←", Ink.BALL, shift=-1)
    plot.marks([here], [cost], "●", Ink.BALL)


def _heights(scene: Scene, found: Slice, cost: float) -> Axis:
    finite = found.costs[np.isfinite(found.costs)]
    low = float(finite.min())
    cost = cost if np.isfinite(cost) else low
    if _is_flat(scene, found):
        return Axis.around(low, abs(low) / 10)
    # Steep walls would flatten the wells between them.
    high = min(float(finite.max()), max(cost + 0.3 * (cost - low), float(np.quantile(finite, 0.8))))
    key = scene.timeline, found.place.j, found.x
    old: Axis | None = scene.cache.recall("bowl heights", key)
    if old and old.holds(low) and old.holds(cost) and high - low > old.span / 3:
        return old
    floor = 0.0 if 0 <= low < 0.5 * high else low - 0.08 * (high - low)
    scene.cache.keep("bowl heights", key, new := Axis.over(floor, high))
    return new
