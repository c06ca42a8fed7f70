"""Watches and breakpoints."""

from gdtui.debugger.commands.breakpoints import written
from gdtui.debugger.workspace import Workspace
from gdtui.errors import InputError
from gdtui.expressions import Expression
from gdtui.views.canvas import Span, width_of
from gdtui.views.scene import Scene
from gdtui.views.theme import Ink


def _value(workspace: Workspace, watch: Expression) -> Span:
    try:
        return written(workspace.value(watch), 6).ljust(11), Ink.STRONG
    except InputError as error:  # a script could not be run again, which must not cost the frame
        return str(error), Ink.BAD


def watch_lines(scene: Scene, width: int) -> list[list[Span]]:
    """Flowed into lines. Each keeps its place as its value changes."""
    workspace = scene.workspace
    items = []
    for watch in workspace.watches:
        items.append([(f"{watch.text} = ", Ink.DIM), _value(workspace, watch)])
    for number, condition in workspace.breakpoints.items():
        items.append([(f"break {number}: ", Ink.DIM), (f"{condition.text}  ", Ink.OTHER)])
    lines: list[list[Span]] = []
    for item in items:
        if lines and sum(width_of(text) for text, _ in (*lines[-1], *item)) < width:
            lines[-1] += [(" ", Ink.TEXT), *item]
        else:
            lines.append(item)
    return lines
