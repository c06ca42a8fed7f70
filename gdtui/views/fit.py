"""The data, with what the current parameters make of it."""

import numpy as np

from gdtui.engine.optimizers import Floats
from gdtui.engine.regression import Regression
from gdtui.views.axes import Axis
from gdtui.views.canvas import Canvas
from gdtui.views.plot import Plot
from gdtui.views.scene import Scene
from gdtui.views.theme import Ink

ERRORS = 8  # rows whose error is drawn
FEW = 30  # rows, each of which gets a mark of its own instead of a dot


def _padded(values: Floats) -> Axis:
    exact = Axis.over(values.min(), values.max())
    return Axis.around(exact.middle, 0.55 * exact.span)


def draw(canvas: Canvas, scene: Scene) -> None:
    table = scene.table
    assert table is not None
    rows = table.sample
    x, y = rows[:, : table.weights] * table.scale + table.shift, rows[:, -1]
    some = f"  {len(rows):,} of the rows" * (len(rows) < table.data.rows)
    if table.classes and table.weights > 1:
        return _boundary(canvas, scene, table, x, y, some)
    predictions, target = rows[:, :-1] @ scene.theta, table.data.target
    if table.weights > 1:
        inner, axis = canvas.box(f"Predicted (up) against actual {target}", f"on the line is right{some}"), _padded(y)
        plot = Plot(inner, axis, Axis.rounded(min(axis.low, predictions.min()), max(axis.high, predictions.max())))
        plot.line([axis.low, axis.high], [axis.low, axis.high], Ink.GOOD)
        return _points(plot, y, predictions)
    legend = "the curve is the chance of class 1" if table.classes else "upright lines are errors"
    inner, x = canvas.box(f"Fit: {target} by {table.features[0]}", legend + some), x[:, 0]
    plot = Plot(inner, _padded(x), _padded(y if table.classes or abs(y).min() > 2 * np.ptp(y) else np.append(y, 0)))
    grid = np.linspace(plot.x.low, plot.x.high, 40 if table.classes else 2)
    line = scene.state.original_w[0] * grid + (scene.state.original_b or 0.0)
    if len(y) > FEW:
        _points(plot, x, y)
    if not table.classes:
        chosen = (
            abs(x - np.linspace(x.min(), x.max(), ERRORS)[:, None]).argmin(axis=1) if len(x) > ERRORS else slice(None)
        )
        ends = np.column_stack([y[chosen], predictions[chosen], np.nan * y[chosen]])
        plot.line(np.repeat(x[chosen], 3), ends.ravel(), Ink.BAD)
    plot.line(grid, 1 / (1 + np.exp(-line)) if table.classes else line, Ink.BALL)
    if len(y) <= FEW:
        _points(plot, x, y)


def _points(plot: Plot, xs: Floats, ys: Floats) -> None:
    if len(xs) <= FEW:
        plot.marks(xs, ys, "•", Ink.CURVE)
    else:
        plot.scatter(xs, ys, Ink.CURVE)


def _boundary(canvas: Canvas, scene: Scene, table: Regression, x: Floats, y: Floats, some: str) -> None:
    first, second = scene.j % table.weights, scene.workspace.against % table.weights
    first, second = sorted((first, second if second != first else (first + 1) % table.weights))
    low, high = (f"{value:g}" for value in table.classes or ())
    footer = f"o is {low}, + is {high}{', others at their mean' * (table.weights > 2)}{some}"
    inner = canvas.box(f"Boundary: {table.features[second]} by {table.features[first]}", footer)
    plot = Plot(inner, _padded(x[:, first]), _padded(x[:, second]))
    shown = np.arange(0, len(y), max(4 * len(y) // max(plot.area.cells.size, 1), 1))
    for value, mark, ink in ((0, "o", Ink.OTHER), (1, "+", Ink.CURVE)):
        rows = shown[y[shown] == value]
        plot.marks(x[rows, first], x[rows, second], mark, ink)
    w, point = np.array(scene.state.original_w), table.data.mean[:-1].copy()
    point[[first, second]] = plot.x.middle, plot.y.middle
    # In units of the frame, the boundary is a line at some distance from the middle.
    spans = np.array([plot.x.span, plot.y.span])
    normal = w[[first, second]] * spans
    length = np.hypot(*normal)
    foot = -(w @ point + (scene.state.original_b or 0.0)) / length * (normal / length)
    ends = point[[first, second]] + (foot + np.outer([-1, 1], normal[::-1] * (1, -1) / length)) * spans
    plot.line(ends[:, 0], ends[:, 1], Ink.BALL)
