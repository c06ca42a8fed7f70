"""The data, with what the current parameters make of it."""

import numpy as np

from gdtui.debugger.view_registry import view
from gdtui.engine.fit import Fit
from gdtui.views import boundary, points
from gdtui.views.axes import Axis
from gdtui.views.canvas import Canvas
from gdtui.views.plot import Plot
from gdtui.views.scene import Scene
from gdtui.views.theme import Ink

ERRORS = 8  # rows whose error is drawn


@view("fit", place=20, suits=lambda model: model.table)
def draw(canvas: Canvas, scene: Scene) -> None:
    fit = scene.descent.fit
    if fit.model.data.whole.width == 1:
        _curve_through_points(canvas, fit)
    elif fit.model.classes:
        boundary.draw(canvas, scene, fit)
    else:
        _predicted_against_actual(canvas, fit)


def _predicted_against_actual(canvas: Canvas, fit: Fit) -> None:
    rows, others = points.training(fit), points.held_out(fit)
    heading = f"Predicted (up) against actual {fit.model.data.target}"
    inner, axis = canvas.box(heading, points.footer(fit, "on the line is right")), points.padded(rows.y, others.y)
    plot = Plot(inner, axis, Axis.rounded(min(axis.low, rows.z.min()), max(axis.high, rows.z.max())))
    plot.line([axis.low, axis.high], [axis.low, axis.high], Ink.GOOD)
    points.draw(plot, rows.y, rows.z)
    points.draw_held_out(plot, others.y, others.z)


def _curve_through_points(canvas: Canvas, fit: Fit) -> None:
    model, rows, others = fit.model, points.training(fit), points.held_out(fit)
    table, x, y = model.data.whole, rows.x[:, 0], rows.y
    is_straight = model.linear and model.data.degree == 1
    legend = "upright lines are errors" if is_straight else ""
    if model.classes:
        legend = "the line is the likeliest class" if model.cost.multiclass else "the curve is the chance of class 1"
    inner = canvas.box(f"Fit: {table.target} by {table.features[0]}", points.footer(fit, legend))
    leaves_out_zero = model.classes or not is_straight or abs(y).min() > 2 * np.ptp(y)
    heights = points.padded(y if leaves_out_zero else np.append(y, 0), others.y)
    plot = Plot(inner, points.padded(x, others.x[:, 0]), heights)
    count = int(plot.dots[0])
    if is_straight:
        count = 40 if model.classes else 2
    grid = np.linspace(plot.x.low, plot.x.high, count)
    curve = fit.outputs(grid[:, None])
    if model.classes:
        curve = model.likeliest(curve).astype(float) if model.cost.multiclass else model.probabilities(curve)[:, 1]
    if len(y) > points.FEW:
        points.draw(plot, x, y)
    if is_straight and not model.classes:
        chosen = np.arange(len(x))
        if len(x) > ERRORS:
            chosen = abs(x - np.linspace(x.min(), x.max(), ERRORS)[:, None]).argmin(axis=1)
        ends = np.column_stack([y[chosen], rows.z[chosen], np.nan * y[chosen]])
        plot.line(np.repeat(x[chosen], 3), ends.ravel(), Ink.BAD)
    plot.line(grid, curve, Ink.BALL)
    if len(y) <= points.FEW:
        points.draw(plot, x, y)
    points.draw_held_out(plot, others.x[:, 0], others.y)


@view("residuals", place=95, suits=lambda model: model.boosting or (model.table and not model.table.classes))
def draw_residuals(canvas: Canvas, scene: Scene) -> None:
    """The frame is that of the first errors until they have shrunk a lot, so that they are seen to shrink."""
    fit = scene.descent.fit
    table, rows, others = fit.model.data.whole, points.training(fit), points.held_out(fit)
    residuals, theirs = (fit.residuals(each.z, each.y) for each in (rows, others))
    if table.width == 1:
        name, xs, their_xs = table.features[0], rows.x[:, 0], others.x[:, 0]
        x = points.padded(xs, their_xs)
    else:
        name, xs, their_xs = "log odds" if fit.model.classes else "prediction", rows.z, others.z
        x = points.padded(rows.y, others.y, xs)
        x = Axis.rounded(x.low, x.high)
    largest = float(np.nan_to_num(abs(residuals)).max())
    y: Axis | None = scene.cache.recall("residuals", fit.model)
    if not (y and y.high / 5 < largest <= -y.low):
        scene.cache.keep("residuals", fit.model, y := Axis.over(-1.1 * largest, 1.11 * largest))
    plot = Plot(canvas.box(f"Residuals by {name}", points.footer(fit, "y − prediction")), x, y)
    plot.level(0.0, Ink.FRAME)
    points.draw(plot, xs, residuals)
    points.draw_held_out(plot, their_xs, theirs)
