"""The data, with what the current parameters make of it."""

import numpy as np

from gdtui.debugger.view_registry import view
from gdtui.engine.arrays import Floats
from gdtui.engine.models.linear import Linear
from gdtui.views.axes import Axis
from gdtui.views.canvas import Canvas
from gdtui.views.plot import Plot
from gdtui.views.scene import Scene
from gdtui.views.theme import Ink

ERRORS = 8  # rows whose error is drawn
FEW = 30  # rows, each of which gets a mark of its own instead of a dot


@view("fit", place=20, suits=lambda model: model.linear)
def draw(canvas: Canvas, scene: Scene) -> None:
    line = scene.model.linear
    assert line is not None
    if line.data.width == 1:
        _line_through_points(canvas, scene, line)
    elif line.classes:
        _boundary(canvas, scene, line)
    else:
        _predicted_against_actual(canvas, scene, line)


def _footer(line: Linear, legend: str) -> str:
    return f"{legend}  {len(line.sample):,} of the rows" if len(line.sample) < line.data.rows else legend


def _padded(values: Floats) -> Axis:
    exact = Axis.over(values.min(), values.max())
    return Axis.around(exact.middle, 0.55 * exact.span)


def _points(plot: Plot, xs: Floats, ys: Floats) -> None:
    if len(xs) <= FEW:
        plot.marks(xs, ys, "•", Ink.CURVE)
    else:
        plot.scatter(xs, ys, Ink.CURVE)


def _predicted_against_actual(canvas: Canvas, scene: Scene, line: Linear) -> None:
    y, predictions = line.sample[:, -1], line.predict(scene.theta, line.sample)
    inner = canvas.box(f"Predicted (up) against actual {line.data.target}", _footer(line, "on the line is right"))
    axis = _padded(y)
    plot = Plot(inner, axis, Axis.rounded(min(axis.low, predictions.min()), max(axis.high, predictions.max())))
    plot.line([axis.low, axis.high], [axis.low, axis.high], Ink.GOOD)
    _points(plot, y, predictions)


def _line_through_points(canvas: Canvas, scene: Scene, line: Linear) -> None:
    x, y = line.scaling.original_features(line.sample)[:, 0], line.sample[:, -1]
    legend = "the curve is the chance of class 1" if line.classes else "upright lines are errors"
    inner = canvas.box(f"Fit: {line.data.target} by {line.data.features[0]}", _footer(line, legend))
    leaves_out_zero = line.classes or abs(y).min() > 2 * np.ptp(y)
    plot = Plot(inner, _padded(x), _padded(y if leaves_out_zero else np.append(y, 0)))
    grid = np.linspace(plot.x.low, plot.x.high, 40 if line.classes else 2)
    z = scene.state.original_w[0] * grid + (scene.state.original_b or 0.0)
    if len(y) > FEW:
        _points(plot, x, y)
    if not line.classes:
        chosen = np.arange(len(x))
        if len(x) > ERRORS:
            chosen = abs(x - np.linspace(x.min(), x.max(), ERRORS)[:, None]).argmin(axis=1)
        ends = np.column_stack([y[chosen], line.predict(scene.theta, line.sample[chosen]), np.nan * y[chosen]])
        plot.line(np.repeat(x[chosen], 3), ends.ravel(), Ink.BAD)
    plot.line(grid, 1 / (1 + np.exp(-z)) if line.classes else z, Ink.BALL)
    if len(y) <= FEW:
        _points(plot, x, y)


def _boundary(canvas: Canvas, scene: Scene, line: Linear) -> None:
    data, x, y = line.data, line.scaling.original_features(line.sample), line.sample[:, -1]
    first, second = scene.j % data.width, scene.workspace.against % data.width
    first, second = sorted((first, second if second != first else (first + 1) % data.width))
    legend = "o is {:g}, + is {:g}".format(*data.classes)
    if data.width > 2:
        legend += ", others at their mean"
    inner = canvas.box(f"Boundary: {data.features[second]} by {data.features[first]}", _footer(line, legend))
    plot = Plot(inner, _padded(x[:, first]), _padded(x[:, second]))
    shown = np.arange(0, len(y), max(4 * len(y) // max(plot.area.cells.size, 1), 1))
    for value, mark, ink in ((0, "o", Ink.OTHER), (1, "+", Ink.CURVE)):
        rows = shown[y[shown] == value]
        plot.marks(x[rows, first], x[rows, second], mark, ink)
    w, point = np.array(scene.state.original_w), data.mean[:-1].copy()
    point[[first, second]] = plot.x.middle, plot.y.middle
    # In units of the frame, the boundary is a line at some distance from the middle.
    spans = np.array([plot.x.span, plot.y.span])
    normal = w[[first, second]] * spans
    length = np.hypot(*normal)
    foot = -(w @ point + (scene.state.original_b or 0.0)) / length * (normal / length)
    ends = point[[first, second]] + (foot + np.outer([-1, 1], normal[::-1] * (1, -1) / length)) * spans
    plot.line(ends[:, 0], ends[:, 1], Ink.BALL)
