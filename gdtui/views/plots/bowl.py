"""The cost bowl: the true slice through the current point, with the ball on it."""

import numpy as np

from gdtui.analysis.slices import span
from gdtui.debugger.view_registry import view
from gdtui.engine.arrays import Floats
from gdtui.engine.models.model import points_along
from gdtui.views.axes import Axis
from gdtui.views.canvas import Canvas
from gdtui.views.plot import Plot
from gdtui.views.scene import Scene, title
from gdtui.views.script import bowl as script_bowl
from gdtui.views.theme import Ink

CLOSE = 24  # the frame closes in when the ball's moves are this many times smaller than it
FINEST = 0.02  # but the bowl stays at least this deep, relative to the cost at its bottom


@view("bowl", place=0, suits=lambda model: not model.boosting)
def draw(canvas: Canvas, scene: Scene) -> None:
    model, j = scene.model, scene.j
    if not model.has_cost:
        script_bowl.draw(canvas, scene, _held(scene))
        return
    inner = canvas.box(f"Cost bowl: {title(model, j)}{_held(scene)}", _legend(scene))
    here, following, trail = float(scene.theta[j]), float(scene.ahead.theta[-1, j]), scene.trail.theta[:, j]
    x = _range(scene, following)
    is_parabola = model.optimum is not None
    count = min(inner.width // 2, 32) | 1 if is_parabola else max(min(inner.width, 81), 3)
    values = np.linspace(x.low, x.high, count)
    curve = _costs_along(scene, values)
    lowest = model.bottom_along(scene.theta, j) if is_parabola else None
    if lowest is None:
        lowest = float(values[np.where(np.isnan(curve), np.inf, curve).argmin()])
    cost, next_cost, low_cost, *trail_costs = _costs_along(scene, np.append([here, following, lowest], trail))
    plot = Plot(inner, x, _heights(scene, x, curve, cost))
    plot.line(values, curve, Ink.CURVE)
    if not scene.hidden:
        slope = scene.slopes[j]
        reach = min(0.16 * x.span, 0.3 * plot.y.span / abs(slope)) * np.array([-1, 1])
        plot.line(here + reach, cost + slope * reach, Ink.OTHER, blend=True)
        plot.marks(trail, trail_costs, "•", Ink.DIM)
        if x.holds(lowest, 0.005):
            plot.marks([lowest], [low_cost], "x", Ink.GOOD)
        plot.marks([following], [next_cost], "○", Ink.BALL)
        if scene.state.status != "converged":
            if scene.pulls[j] < 0:
                plot.label(here, cost, "→", Ink.BALL, shift=1)
            elif scene.pulls[j] > 0:
                plot.label(here, cost, "←", Ink.BALL, shift=-1)
    plot.marks([here], [cost], "●", Ink.BALL)


def _held(scene: Scene) -> str:
    if scene.model.size == 1:
        return ""
    return f", at this {scene.label(1 - scene.j)}" if scene.model.size == 2 else ", others held"


def _legend(scene: Scene) -> str:
    if scene.model.sampled:
        return f"from {scene.model.sampled:,} rows"
    return "● now" if scene.hidden else "● now  ○ next  • before  x bottom"


def _costs_along(scene: Scene, values: Floats) -> Floats:
    return scene.model.costs(points_along(scene.theta, (scene.j, values)))


def _range(scene: Scene, following: float) -> Axis:
    """The last frame's range, unless the ball has left it or its moves have become too small to see."""
    model, j = scene.model, scene.j
    old: Axis | None = scene.cache.recall("bowl", (model, j))
    middle, half = span(scene.descent, j)
    if model.linear:
        swings = scene.batch_size or not (scene.segment and scene.segment.settings.method.plain)
        if swings:
            half = max(half, 1.25 * float(abs(scene.around.theta[:, j] - middle).max()))
        elif abs(following - middle) < 3 * half:
            half = max(half, 1.1 * abs(following - middle))
        half = max(half, _finest(scene, middle), 1e-3 * abs(middle))
    fits = old and old.holds(float(scene.theta[j]), 0.01) and (not model.linear or old.holds(middle, 0.1))
    if old and fits and not 2 * half * CLOSE < old.span:
        return old
    # When the ball has left, it is likely to go further; when it is closing in, it needs no spare room.
    new = Axis.around(middle, 3 * half if old and scene.state.status == "diverging" else half)
    scene.cache.keep("bowl", (model, j), new)
    return new


def _finest(scene: Scene, middle: float) -> float:
    model = scene.model
    if not (model.cost and model.cost.squared):
        return model.unit(scene.j) / 4
    depth = _costs_along(scene, np.array([middle]))[0]
    return float(np.sqrt(FINEST * depth) / model.sensitivity[scene.j])


def _heights(scene: Scene, x: Axis, curve: Floats, cost: float) -> Axis:
    finite = np.append(curve[np.isfinite(curve)], cost)
    low, high = float(finite.min()), float(finite.max())
    if not scene.model.convex:  # steep walls would flatten the wells between them
        high = min(high, max(cost + 0.2 * (cost - low), float(np.quantile(finite, 0.8))))
    key = scene.model, scene.j, x
    old: Axis | None = scene.cache.recall("bowl heights", key)
    if old and old.holds(low) and old.holds(cost) and high - low > old.span / 4:
        return old
    floor = 0.0 if scene.model.convex and low < 0.5 * high else low - 0.08 * (high - low)
    scene.cache.keep("bowl heights", key, new := Axis.over(floor, high))
    return new
