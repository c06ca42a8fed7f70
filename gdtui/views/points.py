"""A table's rows as points of a plot."""

from typing import NamedTuple

import numpy as np

from gdtui.engine.arrays import Floats, Steps
from gdtui.engine.fit import Fit
from gdtui.views.axes import Axis
from gdtui.views.plot import Plot
from gdtui.views.theme import Ink

FEW = 50  # rows, each of which gets a mark of its own instead of a dot


class Points(NamedTuple):
    x: Floats  # in the table's own columns
    y: Floats  # classes are counted from 0
    z: Floats


def _at(fit: Fit, places: Steps) -> Points:
    z, y = fit.on_rows(places)
    return Points(fit.model.data.whole.x[places], y, z)


def training(fit: Fit) -> Points:
    return _at(fit, fit.model.data.places(fit.model.sample_index))


def held_out(fit: Fit) -> Points:
    """As many as can have a mark each."""
    return _at(fit, fit.model.data.held_out_places[:FEW])


def draw(plot: Plot, xs: Floats, ys: Floats) -> None:
    if len(xs) <= FEW:
        plot.marks(xs, ys, "•", Ink.CURVE)
    else:
        plot.scatter(xs, ys, Ink.CURVE)


def draw_held_out(plot: Plot, xs: Floats, ys: Floats) -> None:
    count = plot.area.cells.size // 24  # more would hide the rest
    plot.marks(xs[:count], ys[:count], "○", Ink.SECOND)


def footer(fit: Fit, legend: str, marks_held_out: bool = True) -> str:
    data, shown = fit.model.data, len(fit.model.sample_index)
    parts = ["○ held out"] if data.held_out and marks_held_out else []
    parts.append(legend)
    if shown < data.rows:
        parts.append(f"{shown:,} of the rows")
    return "  ".join(filter(None, parts))


def padded(*values: Floats) -> Axis:
    together = np.concatenate(values)
    exact = Axis.over(together.min(), together.max())
    return Axis.around(exact.middle, 0.55 * exact.span)
