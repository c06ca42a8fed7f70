"""The steps so far, as a table that can be scrolled."""

import math

from gdtui.debugger.view_registry import view
from gdtui.views.canvas import Canvas
from gdtui.views.layout import fitted
from gdtui.views.numbers.parameters import first_shown
from gdtui.views.scene import NEIGHBOURS, Scene
from gdtui.views.theme import Ink


@view("history", place=40)
def draw(canvas: Canvas, scene: Scene) -> None:
    path, cursor, model = scene.path, scene.workspace.display.cursor, scene.model
    notes = ["thinned"] if len(path.steps) <= scene.run.end else []
    if scene.workspace.view == "history":
        notes.append("↑↓ scroll, Enter goes there")
    inner = canvas.box("History", "  ".join(notes))
    chosen = min(int(path.steps.searchsorted(scene.step if cursor is None else cursor)), len(path.steps) - 1)
    stride = max(inner.height // 3, 1)  # scrolling at every step would redraw every row
    first = max(math.ceil((chosen + 2 - inner.height) / stride) * stride, 0)
    step_width = max(len(f"{scene.run.end:,}"), 4) + 2
    count = max(min((inner.width - step_width) // 11 - 1, model.size, NEIGHBOURS), 0)
    width = min((inner.width - step_width - 1) // (count + 1), 16)
    start = first_shown(scene.j, model.size, count)
    headers = [scene.cost_title, *(scene.label(j)[-width + 1 :] for j in range(start, start + count))]
    inner.write(0, 0, "step".rjust(step_width) + "".join(header.rjust(width) for header in headers), Ink.DIM)
    for y, k in enumerate(range(first, min(first + inner.height - 1, len(path.steps))), 1):
        step = int(path.steps[k])
        inner.part(0, y, inner.width, 1).on_click(f"goto {step}")
        values = (path.cost[k], *(path.of(j)[k] for j in range(start, start + count)))
        mark, ink = " ", Ink.DIM if step > scene.step else Ink.TEXT
        if step == scene.step:
            mark, ink = "●", Ink.BALL
        elif k == chosen:
            mark = "▸"
        if k == chosen and cursor is not None:
            ink = Ink.NOTE
        cells = "".join(fitted(value, width - 1).rjust(width) for value in values)
        inner.write(0, y, f"{mark}{step:>{step_width - 1},}{cells}", ink)
