"""Classes over two features, and the boundary that a classifier draws between them."""

import numpy as np

from gdtui.debugger.commands.fit import class_text
from gdtui.engine.arrays import Floats
from gdtui.engine.fit import Fit
from gdtui.views import points
from gdtui.views.canvas import Canvas
from gdtui.views.plot import Plot, edges
from gdtui.views.scene import Scene
from gdtui.views.theme import Ink

MARKS = "o+*#%&=$?~"
INKS = (Ink.OTHER, Ink.CURVE, Ink.GOOD, Ink.SECOND, Ink.THIRD)
GRID = 56, 36  # the most points across and up at which a model is asked; the dots between are interpolated


def draw(canvas: Canvas, scene: Scene, fit: Fit) -> None:
    model, rows = fit.model, points.training(fit)
    table, names = model.data.whole, [*map(class_text, fit.class_names)]
    is_straight = model.linear and model.data.degree == 1
    pair = _chosen_pair(scene, table.width) if is_straight else _telling_pair(rows)
    has_boundary = is_straight or table.width == 2  # a slice through more features would not fit the points
    legend = ", ".join(f"{mark} is {name}" for mark, name in zip(MARKS, names, strict=False))
    if not has_boundary:
        legend = f"x is wrong, {legend.replace(' is ', ' ')}"
    elif table.width > 2:
        legend += ", others at their mean"
    heading = f"{'Boundary' if has_boundary else 'Classes'}: {table.features[pair[1]]} by {table.features[pair[0]]}"
    xs, ys = rows.x[:, pair].T
    inner = canvas.box(heading, points.footer(fit, legend, marks_held_out=False))
    plot = Plot(inner, points.padded(xs), points.padded(ys))
    if not plot.dots.all():
        return
    stride = max(4 * len(xs) // plot.area.cells.size, 1)
    shown = np.arange(0, len(xs), stride)
    if len(np.unique(rows.y[shown])) < len(np.unique(rows.y)) or not is_straight:  # classes may take turns
        shown = np.random.default_rng(0).permutation(len(xs))[: len(shown)]
    for k in range(len(names)):
        own = shown[rows.y[shown] == k]
        plot.marks(xs[own], ys[own], MARKS[k % len(MARKS)], INKS[k % len(INKS)])
    if is_straight:
        _straight(plot, scene, pair, model.data.mean[:-1].copy())
    elif has_boundary:
        plot.pattern(edges(_likeliest_at_each_dot(plot, fit)), Ink.BALL)
    else:
        wrong = shown[model.likeliest(rows.z[shown]) != rows.y[shown]]
        plot.marks(xs[wrong], ys[wrong], "x", Ink.BAD)


def _chosen_pair(scene: Scene, width: int) -> list[int]:
    first, second = scene.j % width, scene.workspace.against % width
    return sorted((first, second if second != first else (first + 1) % width))


def _telling_pair(rows: points.Points) -> list[int]:
    """The two features in which the classes' means lie furthest apart."""
    means = np.array([rows.x[rows.y == k].mean(axis=0) for k in np.unique(rows.y)])
    apart = np.nan_to_num(means.std(axis=0) / rows.x.std(axis=0))
    return sorted(np.argsort(-apart, kind="stable")[:2].tolist())


def _straight(plot: Plot, scene: Scene, pair: list[int], point: Floats) -> None:
    w = np.array(scene.state.original_w)
    point[pair] = plot.x.middle, plot.y.middle
    # In units of the frame, the boundary is a line at some distance from the middle.
    spans = np.array([plot.x.span, plot.y.span])
    normal = w[pair] * spans
    length = np.hypot(*normal)
    foot = -(w @ point + (scene.state.original_b or 0.0)) / length * (normal / length)
    ends = point[pair] + (foot + np.outer([-1, 1], normal[::-1] * (1, -1) / length)) * spans
    plot.line(ends[:, 0], ends[:, 1], Ink.BALL)


def _likeliest_at_each_dot(plot: Plot, fit: Fit) -> Floats:
    """From the top row down."""
    (across, up), (columns, rows) = plot.dots, np.minimum(plot.dots, GRID)
    xs, ys = np.meshgrid(np.linspace(plot.x.low, plot.x.high, columns), np.linspace(plot.y.high, plot.y.low, rows))
    z = fit.outputs(np.column_stack([xs.ravel(), ys.ravel()])).T.reshape(-1, rows, columns)
    fine = _interpolation(up, rows) @ z @ _interpolation(across, columns).T
    return np.asarray(fine.argmax(axis=0) if len(fine) > 1 else fine[0] > 0, float)


def _interpolation(dots: int, known: int) -> Floats:
    """Takes values at some evenly spaced places to the straight lines between them."""
    return np.asarray(np.maximum(1 - abs(np.linspace(0, known - 1, dots)[:, None] - np.arange(known)), 0))
