"""Contours of the cost over two parameters, with the paths of the runs."""

from functools import cache

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import NDArray

from gdtui.debugger.view_registry import view
from gdtui.engine.arrays import Floats
from gdtui.engine.models.model import points_along
from gdtui.figures import figure
from gdtui.views.axes import Axis
from gdtui.views.canvas import Canvas
from gdtui.views.layout import as_many_as_fit
from gdtui.views.plot import Plot, edges
from gdtui.views.scene import Path, Scene
from gdtui.views.theme import SHADES, Ink, run_ink

POINTS = 60  # of a path: the first third all, and the rest evenly thinned


@view("contours", place=10, suits=lambda model: model.has_cost and model.size > 1)
def draw(canvas: Canvas, scene: Scene) -> None:
    model = scene.model
    i, j = pair = sorted((scene.j, scene.workspace.against))
    heading = f"Contours: {scene.label(i)} across, {scene.label(j)} up"
    inner = canvas.box(f"{heading}, others held" if model.size > 2 else heading, _footer(scene, canvas.width - 6))
    plot = Plot(inner, *_ranges(scene, pair, Plot.dots_for(inner)))
    if not plot.dots.all():
        return
    key = model, pair, plot.x, plot.y, plot.dots.tolist(), np.delete(scene.theta, pair).tolist()
    if (bands := scene.cache.recall("contour bands", key)) is None:
        scene.cache.keep("contour bands", key, bands := _bands(_heights(scene, pair, plot)))
    if not scene.others and not canvas.plain:  # several paths would be lost among the lines
        plot.pattern(edges(bands), Ink.CONTOUR)
    paths = [(other, len(other.steps), run_ink(number)) for number, other in scene.others.items()]
    for path, count, ink in (*paths, (scene.path, int(scene.path.steps.searchsorted(scene.step)) + 1, Ink.BALL)):
        points = _thinned(path, count)
        plot.line(points[:, i], points[:, j], ink)
    for number, other in scene.others.items():
        plot.label(other.theta[-1, i], other.theta[-1, j], str(number), run_ink(number))
    if scene.best_theta is not None:
        plot.marks([scene.best_theta[i]], [scene.best_theta[j]], "x", Ink.GOOD)
    plot.marks([scene.theta[i]], [scene.theta[j]], "●", Ink.BALL)
    plot.area.shade(bands[2::4, 1::2])


def _footer(scene: Scene, room: int) -> str:
    model, parts = scene.model, ["shaded is high"]
    if model.sampled:
        parts.append(f"from {model.sampled:,} rows")
    elif model.curvature and model.curvature.exact and (condition := model.curvature.condition):
        parts.append(f"stretched {figure(condition, 2)} to 1" if condition > 1.05 else "round")
    parts += ["● now"] if scene.best_theta is None else ["x best", "● now"]
    return as_many_as_fit(parts, room)


def _thinned(path: Path, count: int) -> Floats:
    if count <= POINTS:
        return path.theta[:count]
    stride = 1 << (count // POINTS).bit_length()
    return path.theta[np.r_[: POINTS // 3, POINTS // 3 : count : stride, count - 1]]


def _ranges(scene: Scene, pair: list[int], dots: tuple[int, int]) -> tuple[Axis, Axis]:
    """A frame around the start, the ball and the optimum, in which a round bowl looks round."""
    best, here = scene.best_theta, scene.theta[pair]
    corners = np.array([scene.path.theta[0], scene.theta, *([] if best is None else [best])])[:, pair]
    if scene.model.convex:
        middle = best[pair] if best is not None else corners.mean(axis=0)
        half = 1.15 * abs(corners - middle).max(axis=0)
        half = half if half.any() else np.array([scene.model.unit(j) for j in pair])
        # Equal units would squeeze an unscaled path into one column, and free ones would hide the valley.
        weights = (scene.model.sensitivity[pair] / scene.model.sensitivity[pair].max()) ** 0.75
    else:
        middle, half, weights = np.zeros(2), np.full(2, 1.25 * max(abs(corners).max(), 1.0)), np.ones(2)
    per_dot = (half * weights / dots).max()
    key = scene.model, pair, dots, best is None
    old: tuple[Axis, Axis] | None = scene.cache.recall("contours", key)
    half = per_dot * np.array(dots) / weights
    if old and all(axis.holds(value) and axis.span < 16 * h for axis, value, h in zip(old, here, half, strict=True)):
        return old
    half *= 2 if old else 1
    new = Axis.around(middle[0], half[0]), Axis.around(middle[1], half[1])
    scene.cache.keep("contours", key, new)
    return new


@cache
def _spreading(nodes: int, dots: int) -> Floats:
    """Takes a polynomial's values at Chebyshev's nodes to its values at each dot."""
    at_nodes = chebyshev.chebvander(chebyshev.chebpts1(nodes), nodes - 1)
    return np.asarray(chebyshev.chebvander(np.linspace(-1, 1, dots), nodes - 1) @ np.linalg.inv(at_nodes))


def _heights(scene: Scene, pair: list[int], plot: Plot) -> Floats:
    """The cost at every dot, from the top row down.

    A formula is cheap enough to ask at each. Anything else is interpolated, which is exact for a
    quadratic from 3 nodes each way.
    """
    across, up = plot.dots.tolist()
    nodes = 11 if scene.model.optimum is None else 3
    if scene.model.formula:
        nodes = 0
    shares = (chebyshev.chebpts1(nodes) if nodes else np.linspace(-1, 1, dots) for dots in (across, up))
    xs, ys = np.meshgrid(
        *(axis.middle + axis.span / 2 * share for axis, share in zip((plot.x, plot.y), shares, strict=True))
    )
    points = points_along(scene.theta, (pair[0], xs.ravel()), (pair[1], ys.ravel()))
    costs = scene.model.costs(points).reshape(xs.shape)
    return (_spreading(nodes, up) @ costs @ _spreading(nodes, across).T if nodes else costs)[::-1]


def _bands(heights: Floats) -> NDArray[np.int64]:
    """How many levels lie below each dot. Levels enclose growing areas, so that rings are evenly spaced."""
    finite = np.sort(heights[::2, ::2][np.isfinite(heights[::2, ::2])])
    if not (len(finite) and finite[-1] - finite[0] > 1e-13 * abs(finite[-1])):
        return np.zeros(heights.shape, dtype=np.int64)
    levels = finite[(len(finite) * (np.arange(1, SHADES + 1) / (SHADES + 1)) ** 1.7).astype(int)]
    # Each level is one dot's height, and in a bowl the opposite dot is just as high but for rounding,
    # which varies with NumPy's build. Lifting the level a little puts both below it.
    levels += 1e-9 * (levels - finite[0])
    return np.asarray(levels.searchsorted(heights), np.int64)
