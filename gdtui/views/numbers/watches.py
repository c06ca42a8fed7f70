"""Watches and breakpoints."""

from gdtui.views.canvas import Span, width_of
from gdtui.views.layout import value_text
from gdtui.views.scene import Scene
from gdtui.views.theme import Ink


def watch_lines(scene: Scene, width: int) -> list[list[Span]]:
    """Flowed into lines. Each keeps its place as its value changes."""
    workspace = scene.workspace
    items = []
    for watch in workspace.watches:
        items.append([(f"{watch.text} = ", Ink.DIM), (value_text(workspace.value(watch), 6).ljust(11), Ink.STRONG)])
    for number, condition in workspace.breakpoints.items():
        items.append([(f"break {number}: ", Ink.DIM), (f"{condition.text}  ", Ink.OTHER)])
    lines: list[list[Span]] = []
    for item in items:
        if lines and sum(width_of(text) for text, _ in (*lines[-1], *item)) < width:
            lines[-1] += [(" ", Ink.TEXT), *item]
        else:
            lines.append(item)
    return lines
