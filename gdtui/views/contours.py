"""Contours of the cost over two parameters, with the paths of the runs."""

from functools import cache

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import NDArray

from gdtui.analysis import slices
from gdtui.engine.optimizers import Floats
from gdtui.engine.regression import SAMPLE
from gdtui.engine.surface import Formula
from gdtui.figures import figure
from gdtui.views.axes import Axis
from gdtui.views.canvas import Canvas
from gdtui.views.plot import Plot
from gdtui.views.scene import Path, Scene, symbol
from gdtui.views.theme import Ink, run_ink

POINTS = 60  # of a path: the first third all, and the rest evenly thinned


def draw(canvas: Canvas, scene: Scene) -> None:
    problem = scene.problem
    i, j = pair = sorted((scene.j, scene.workspace.against))
    across, up = symbol(problem, i), symbol(problem, j)
    condition = scene.table.curvature.condition if scene.table and scene.table.squared else None
    footer = (
        f"from {SAMPLE:,} rows" if scene.table and scene.table.sampled else "● now  x best" if scene.table else "● now"
    )
    footer += (
        f"  stretched {figure(condition, 2)} to 1" if condition and condition > 1.05 else "  round" * bool(condition)
    )
    inner = canvas.box(f"Contours: {across} across, {up} up{', others held' * (problem.size > 2)}", footer)
    plot = Plot(inner, *_ranges(scene, pair, Plot.dots_for(inner)))
    if not plot.dots.all():
        return
    key = problem, pair, plot.x, plot.y, plot.dots.tolist(), np.delete(scene.theta, pair).tolist()
    if (lines := scene.memory.recall("contour lines", key)) is None:
        scene.memory.keep(
            "contour lines",
            key,
            lines := _lines(_heights(scene, pair, plot), 5 if canvas.plain else 6 if plot.area.height < 14 else 8),
        )
    plot.pattern(lines, Ink.CONTOUR)
    paths = [(other, len(other.steps), run_ink(number)) for number, other in scene.others.items()]
    for path, count, ink in (*paths, (scene.path, int(scene.path.steps.searchsorted(scene.step)) + 1, Ink.BALL)):
        points = _thinned(path, count)
        plot.line(points[:, i], points[:, j], ink)
    for number, other in scene.others.items():
        plot.label(other.theta[-1, i], other.theta[-1, j], str(number), run_ink(number))
    if scene.best_theta is not None:
        plot.marks([scene.best_theta[i]], [scene.best_theta[j]], "x", Ink.GOOD)
    plot.marks([scene.theta[i]], [scene.theta[j]], "●", Ink.BALL)


def _thinned(path: Path, count: int) -> Floats:
    if count <= POINTS:
        return path.theta[:count]
    stride = 1 << (count // POINTS).bit_length()
    return path.theta[np.r_[: POINTS // 3, POINTS // 3 : count : stride, count - 1]]


def _ranges(scene: Scene, pair: list[int], dots: tuple[int, int]) -> tuple[Axis, Axis]:
    """A frame around the start, the ball and the optimum, in which a round bowl looks round."""
    best, here = scene.best_theta, scene.theta[pair]
    corners = np.array([scene.path.theta[0], scene.theta, *([] if best is None else [best])])[:, pair]
    if scene.table:
        middle = best[pair] if best is not None else corners.mean(axis=0)
        half = 1.15 * abs(corners - middle).max(axis=0)
        half = half if half.any() else np.array([slices.unit(scene.problem, j) for j in pair])
        # Equal units would squeeze an unscaled path into one column, and free ones would hide the valley.
        weights = (scene.table.norms[pair] / scene.table.norms[pair].max()) ** 0.75
    else:
        middle, half, weights = np.zeros(2), np.full(2, 1.25 * max(abs(corners).max(), 1.0)), np.ones(2)
    per_dot = (half * weights / dots).max()
    key = scene.problem, pair, dots, best is None
    old: tuple[Axis, Axis] | None = scene.memory.recall("contours", key)
    half = per_dot * np.array(dots) / weights
    if old and all(axis.holds(value) and axis.span < 16 * h for axis, value, h in zip(old, here, half, strict=True)):
        return old
    half *= 2 if old else 1
    new = Axis.around(middle[0], half[0]), Axis.around(middle[1], half[1])
    scene.memory.keep("contours", key, new)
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
    nodes = 0 if isinstance(scene.problem, Formula) else 3 if scene.table and scene.table.quadratic else 11
    shares = (chebyshev.chebpts1(nodes) if nodes else np.linspace(-1, 1, dots) for dots in (across, up))
    xs, ys = np.meshgrid(
        *(axis.middle + axis.span / 2 * share for axis, share in zip((plot.x, plot.y), shares, strict=True))
    )
    costs = scene.problem.costs(slices.points(scene.theta, (pair[0], xs.ravel()), (pair[1], ys.ravel()))).reshape(
        xs.shape
    )
    return (_spreading(nodes, up) @ costs @ _spreading(nodes, across).T if nodes else costs)[::-1]


def _lines(heights: Floats, count: int) -> NDArray[np.bool_]:
    """The dots at which the cost crosses a level. Levels enclose growing areas, so that rings are evenly spaced."""
    finite = np.sort(heights[::2, ::2][np.isfinite(heights[::2, ::2])])
    edges = np.zeros(heights.shape, dtype=bool)
    if len(finite) and finite[-1] - finite[0] > 1e-13 * abs(finite[-1]):
        levels = finite[(len(finite) * (np.arange(1, count) / count) ** 1.7).astype(int)]
        # Each level is one dot's height, and in a bowl the opposite dot is just as high but for rounding,
        # which varies with NumPy's build. Lifting the level a little puts both below it.
        levels += 1e-9 * (levels - finite[0])
        bands = levels.searchsorted(heights)
        edges[1:] |= bands[1:] != bands[:-1]
        edges[:, 1:] |= bands[:, 1:] != bands[:, :-1]
    return edges
