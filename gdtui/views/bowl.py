"""The cost bowl: the true slice through the current point, with the ball on it."""

import numpy as np

from gdtui.analysis import slices
from gdtui.engine.optimizers import Floats
from gdtui.engine.regression import SAMPLE
from gdtui.views.axes import Axis
from gdtui.views.canvas import Canvas
from gdtui.views.plot import Plot
from gdtui.views.scene import Scene, symbol, title
from gdtui.views.theme import Ink

CLOSE = 24  # the frame closes in when the ball's moves are this many times smaller than it
FINEST = 0.02  # but the bowl stays at least this deep, relative to the cost at its bottom


def draw(canvas: Canvas, scene: Scene) -> None:
    problem, j, here = scene.problem, scene.j, float(scene.theta[scene.j])
    held = "" if problem.size == 1 else f", at this {symbol(problem, 1 - j)}" if problem.size == 2 else ", others held"
    legend = "● now" if scene.hidden else "● now  ○ next  • before  x bottom"
    sampled = scene.table is not None and scene.table.sampled
    inner = canvas.box(f"Cost bowl: {title(problem, j)}{held}", f"from {SAMPLE:,} rows" if sampled else legend)

    def along(values: Floats) -> Floats:
        return problem.costs(slices.points(scene.theta, (j, values)))

    following = float(scene.ahead.theta[-1, j])
    x = _range(scene, following)
    smooth = scene.table is not None and scene.table.quadratic
    values = np.linspace(x.low, x.high, min(inner.width // 2, 32) | 1 if smooth else max(min(inner.width, 81), 3))
    curve, trail = along(values), scene.trail.theta[:, j]
    lowest = slices.bottom(scene.table, scene.theta, j) if scene.table and smooth else values[_lowest(curve)]
    cost, next_cost, low_cost, *trail_costs = along(np.append([here, following, lowest], trail))
    plot = Plot(inner, x, _heights(scene, x, curve, cost))
    plot.line(values, curve, Ink.CURVE)
    if not scene.hidden:
        reach = min(0.16 * x.span, 0.3 * plot.y.span / abs(scene.slopes[j])) * np.array([-1, 1])
        plot.line(here + reach, cost + scene.slopes[j] * reach, Ink.OTHER, blend=True)
        plot.marks(trail, trail_costs, "•", Ink.DIM)
        if x.holds(lowest, 0.005):
            plot.marks([lowest], [low_cost], "x", Ink.GOOD)
        plot.marks([following], [next_cost], "○", Ink.BALL)
        if way := int(np.sign(-scene.slopes[j])) * (scene.state.status != "converged"):
            plot.label(here, cost, "→" if way > 0 else "←", Ink.BALL, shift=way)
    plot.marks([here], [cost], "●", Ink.BALL)


def _lowest(curve: Floats) -> int:
    return int(np.where(np.isnan(curve), np.inf, curve).argmin())


def _range(scene: Scene, following: float) -> Axis:
    """The last frame's range, unless the ball has left it or its moves have become too small to see."""
    problem, j, here = scene.problem, scene.j, float(scene.theta[scene.j])
    old: Axis | None = scene.memory.recall("bowl", (problem, j))
    middle, half = slices.span(problem, scene.theta, scene.run.segments[0].origin.theta[0], j)
    if scene.table:
        if scene.segment.schedule.size or scene.settings.optimizer != "gd":  # these swing, so leave them room
            half = max(half, 1.25 * float(abs(scene.around.theta[:, j] - middle).max()))
        elif abs(following - middle) < 3 * half:
            half = max(half, 1.1 * abs(following - middle))
        depth = float(problem.costs(slices.points(scene.theta, (j, np.array([middle]))))[0])
        finest = np.sqrt(FINEST * depth) / scene.table.norms[j] if scene.table.squared else slices.unit(problem, j) / 4
        half = max(half, float(finest), 1e-3 * abs(middle))
    fits = old and old.holds(here, 0.01) and (not scene.table or old.holds(middle, 0.1))
    if old is None or not fits or 2 * half * CLOSE < old.span:
        # When the ball has left, it is likely to go further; when it is closing in, it needs no spare room.
        old = Axis.around(middle, half * (3 if old and scene.state.status == "diverging" else 1))
        scene.memory.keep("bowl", (problem, j), old)
    return old


def _heights(scene: Scene, x: Axis, curve: Floats, cost: float) -> Axis:
    finite = np.append(curve[np.isfinite(curve)], cost)
    low, high = float(finite.min()), float(finite.max())
    if not scene.table:  # steep walls would flatten the wells between them
        high = min(high, max(cost + 0.2 * (cost - low), float(np.quantile(finite, 0.8))))
    old: Axis | None = scene.memory.recall("bowl heights", (scene.problem, scene.j, x))
    if old and old.holds(low) and old.holds(cost) and high - low > old.span / 4:
        return old
    floor = 0.0 if scene.table and low < 0.5 * high else low - 0.08 * (high - low)
    scene.memory.keep("bowl heights", (scene.problem, scene.j, x), new := Axis.over(floor, high))
    return new
