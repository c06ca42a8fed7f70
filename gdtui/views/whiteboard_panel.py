"""The panel that shows one phase of a step."""

from gdtui.debugger.phases import phases, whiteboard
from gdtui.views.canvas import Canvas
from gdtui.views.scene import Scene
from gdtui.views.theme import Ink
from gdtui.views.whiteboard import lines


def draw(canvas: Canvas, scene: Scene) -> None:
    phase = scene.workspace.display.phase
    numbers = whiteboard(scene.descent, phase, scene.j)
    names = phases(scene.model)
    title = f"Step {numbers['step']:,} to {numbers['step'] + 1:,}: {names[phase - 1]}"
    where = " ".join(f"[{name}]" if k == phase else name for k, name in enumerate(names, 1))
    if scene.model.network:  # too many to list
        where = f"{phase} of {len(names)}  i on  I back"
    inner = canvas.box(title, f"{where}  Esc leaves")
    for y, line in enumerate(lines(scene.timeline, numbers, phase, inner.width - 2, inner.height)):
        inner.write(1, y, line, _ink(y, line))


def _ink(y: int, line: str) -> Ink:
    if y == 0:
        return Ink.KEY
    if "=" in line:
        return Ink.STRONG
    return Ink.DIM if line.lstrip().startswith("row") else Ink.TEXT
