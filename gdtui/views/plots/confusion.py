"""How many rows of each class are taken for each class."""

from collections.abc import Sequence
from typing import Any

from gdtui.debugger.commands.fit import class_text
from gdtui.debugger.view_registry import view
from gdtui.debugger.workspace import Workspace
from gdtui.engine.arrays import Steps
from gdtui.figures import counted
from gdtui.views import points
from gdtui.views.canvas import Canvas, width_of
from gdtui.views.layout import shortened, table
from gdtui.views.scene import Scene
from gdtui.views.theme import Ink


def _heading(name: str, counts: Steps) -> str:
    return f"{counts.trace() / counts.sum():.1%} right of {counted(int(counts.sum()), name)}"


@view("confusion", place=96, suits=lambda model: model.table and model.table.classes)
def draw(canvas: Canvas, scene: Scene) -> None:
    fit = scene.descent.fit
    data, names = fit.model.data, [*map(class_text, fit.class_names)]
    inner = canvas.box("Confusion", points.footer(fit, "true down, predicted across", marks_held_out=False))
    parts = {"row": data.places(fit.model.sample_index)}
    if data.held_out and inner.height >= 2 * len(names) + 4:
        parts["held-out row"] = data.held_out_places[: len(fit.model.sample_index)]
    height = inner.height // len(parts)
    for k, (name, places) in enumerate(parts.items()):
        _draw_counts(inner.part(1, k * height, inner.width - 2, height), name, fit.confusion(places), names)


def _draw_counts(canvas: Canvas, name: str, counts: Steps, names: Sequence[str]) -> None:
    """The diagonal is in brackets."""
    longest = max(map(width_of, names))
    left = min(longest, max(canvas.width // 4, 4))
    cell = max(min((canvas.width - left) // len(names), max(longest, 8) + 2), len(str(counts.max())) + 3)
    spacing = 2 if canvas.height >= 2 * len(names) + 4 else 1
    top = max((canvas.height - spacing * (len(names) + 1) - 1) // 2, 0)
    across = min(len(names), (canvas.width - left) // cell)
    more = f"; {across} of {len(names)} classes" if across < len(names) else ""
    canvas.write(0, top, _heading(name, counts) + more, Ink.STRONG)
    for k in range(across):
        canvas.write_right(left + (k + 1) * cell - 1, top + spacing, shortened(names[k], cell - 1), Ink.DIM)
    for row, true in enumerate(names[: canvas.height]):
        y = top + spacing * (row + 2)
        canvas.write(0, y, shortened(true, left), Ink.DIM, left)
        for k, count in enumerate(counts[row, :across]):
            text, ink = f"{count} ", Ink.BAD if count else Ink.FRAME
            if k == row:
                text, ink = f"[{count}]", Ink.GOOD
            canvas.write_right(left + (k + 1) * cell, y, text, ink)


def confusion_lines(data: dict[str, Any], workspace: Workspace, width: int) -> list[str]:
    names, told = [shortened(class_text(name), 16) for name in data["classes"]], []
    for key, name in (("confusion", "row"), ("val_confusion", "held-out row")):
        if key in data:
            rows = [[true, *map(str, counts)] for true, counts in zip(names, data[key], strict=True)]
            told += ["", f"{_heading(name, data[key])}:", *table(["true \\ predicted", *names], rows)]
    return told[1:]
