"""Each parameter with its gradient, the way that it should go, and its best value."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from gdtui.engine.arrays import Floats
from gdtui.engine.state import direction
from gdtui.views.canvas import Canvas, Span, width_of
from gdtui.views.layout import as_many_as_fit, fitted, shortened
from gdtui.views.scene import Scene, title
from gdtui.views.theme import Ink

WAYS = {"up": ("▲ go up", Ink.CURVE), "down": ("▼ go down", Ink.CURVE), "stay": ("  stay", Ink.DIM)}
USUAL, NARROWEST = 9, 8  # cells for a column
LONG_NAME = 20  # cells that a name keeps, before columns are left out
DIGITS = 4  # the line with the next update has as many as it takes to show the move


def first_shown(chosen: int, count: int, room: int) -> int:
    """Where a list starts that is turned a page at a time, so that it does not move with every key."""
    return max(min(chosen // max(room, 1) * room, count - room), 0)


@dataclass(frozen=True)
class _Column:
    header: str
    cell: Callable[[int, int], Span]  # from the parameter and the width
    rank: int  # the lowest are kept when there is no room for all


def _numbers(header: str, values: Floats | None, ink: Ink, rank: int, absent: str = "?") -> _Column:
    def cell(j: int, width: int) -> Span:
        return absent if values is None else fitted(float(values[j]), width, DIGITS), ink

    return _Column(header, cell, rank)


def _columns(scene: Scene) -> list[_Column]:
    def used_gradient(j: int, width: int) -> Span:
        used = scene.ahead.gradient[0, j]
        if scene.disagreements[j]:
            return "≠" + fitted(used, width - 1, DIGITS), Ink.BAD
        return fitted(used, width, DIGITS), Ink.OTHER

    def way(j: int, width: int) -> Span:
        if scene.hidden:
            return "?", Ink.DIM
        if scene.listing and math.isnan(scene.slopes[j]):
            return "", Ink.DIM
        text, ink = WAYS["stay" if scene.state.status == "converged" else direction(scene.pulls[j])]
        return text if width > USUAL else text[2:], ink

    model = scene.model
    columns = [_numbers("value", scene.theta, Ink.STRONG, rank=0)]
    if model.boosting:
        columns.insert(0, _numbers("y", model.boosting.y, Ink.TEXT, rank=3))
    if model.scaled:
        columns.append(_numbers("original", model.to_original(scene.theta), Ink.TEXT, rank=4))
    columns.append(_numbers("gradient", None if scene.hidden else scene.slopes, Ink.TEXT, rank=1))
    if not (scene.exact or scene.hidden):
        columns.append(_Column("yours" if model.own_gradient else "batch", used_gradient, rank=3))
    columns.append(_Column("", way, rank=2))
    if model.linear or (model.convex and not (scene.best and scene.best_theta is None)):
        columns.append(_numbers("best", scene.best_theta, Ink.DIM, rank=5, absent=scene.missing_best))
    return columns


def parameters_width(scene: Scene) -> int:
    """What it takes to show every column."""
    extra = [shown for shown in (scene.model.scaled, not scene.exact) if shown]
    return 19 + USUAL * (4 + len(extra))


def draw_parameters(canvas: Canvas, scene: Scene) -> None:
    model, inner = scene.model, canvas.box("The first rows' predictions" if scene.model.boosting else "Parameters")
    first = first_shown(scene.j, model.size, inner.height - 1)
    shown = range(first, min(first + inner.height - 1, model.size))
    longest = max((width_of(title(model, j)) for j in shown), default=0) + 1
    columns, left_out = _columns(scene), []
    while len(columns) > 3:
        last = max(columns, key=lambda column: column.rank)
        least = min(longest, LONG_NAME if last.rank > 3 else NARROWEST)
        if least + NARROWEST * len(columns) <= inner.width:
            break
        columns.remove(last)
        left_out.append(last)
    canvas.footer(_footer(scene, shown, model.size, left_out, canvas.width - 6))

    names = max(min(longest, inner.width - NARROWEST * len(columns)), 4)
    for row, j in enumerate(shown, 1):
        inner.part(0, row, inner.width, 1).on_click(f"choose {model.parameters.symbol(j)}")
        mark = "▸" if j == scene.j and model.size > 1 else " "
        inner.write(0, row, shortened(mark + title(model, j), names), Ink.KEY if j == scene.j else Ink.TEXT, names)
    x = names
    number_width, way_width = _widths(inner.width - names, len(columns))
    for column in columns:
        x += number_width if column.header else way_width
        inner.write_right(x, 0, column.header if len(column.header) < number_width else column.header[:4], Ink.DIM)
        for row, j in enumerate(shown, 1):
            text, ink = column.cell(j, number_width - 1 if column.header else way_width)
            inner.write_right(x, row, text if column.header else text.ljust(min(way_width - 1, USUAL)), ink)


def _widths(room: int, columns: int) -> tuple[int, int]:
    """Of a column of numbers, and of the one that says which way to go."""
    if room > USUAL * columns + 1:
        room -= 1  # for a margin
    if room < NARROWEST * columns + 2:
        way = NARROWEST
    elif room < 12 * columns:
        way = 11 if room > USUAL * columns + 1 else 10
    else:
        way = min(room // columns, 16)
    return min((room - way) // (columns - 1), 18), way


def _footer(scene: Scene, shown: range, count: int, left_out: list[_Column], room: int) -> str:
    """It has the chosen parameter's cells of the columns that did not fit."""
    span = f"{shown.start + 1:,}-{shown.stop:,}" if len(shown) > 1 else f"{shown.stop:,}"
    parts = [f"{span} of {count:,}"] if len(shown) < count else []
    parts += [f"{column.header} {column.cell(scene.j, 8)[0]}".strip() for column in reversed(left_out)]
    if scene.model.data and not scene.model.boosting:
        parts.append("scaling on" if scene.model.scaled else "scaling off")
    return as_many_as_fit(parts, room)
