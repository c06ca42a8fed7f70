"""Which dialog shows which reply."""

from collections.abc import Callable
from itertools import zip_longest

from gdtui.debugger.commands.registry import Reply
from gdtui.debugger.debugger import Debugger
from gdtui.engine.layers import has_layers
from gdtui.tui.dialogs import Dialog, ReplyDialog, SetupMenu
from gdtui.tui.keymap import HISTORY_KEYS, KEYS, LAYER_KEYS, LESSON_KEYS, Key
from gdtui.views import replies
from gdtui.views.layout import table, wrapped

MOST_LINES = 2000


def _keys(keys: tuple[Key, ...], width: int) -> list[str]:
    cells = [(key.shown, key.about) for key in keys if key.about]
    half = (len(cells) + 1) // 2 if width >= 74 else len(cells)
    rows = [[*left, *right] for left, right in zip_longest(cells[:half], cells[half:], fillvalue=("", ""))]
    return table(rows[0], rows[1:], left=(1, 3))


def dialog_for(reply: Reply, debugger: Debugger, width: int, lesson: bool) -> Callable[[], Dialog]:
    """The text is made now, on the worker's thread. The dialog is made later, on the screen's."""
    if reply.kind == "setup":
        return lambda: SetupMenu(reply.data["settings"])
    lines, offers, chosen = replies.lines(reply, debugger.workspace, width), reply.offers, 0
    if reply.kind == "help" and len(reply.data["commands"]) > 1:
        if lesson:
            lessons = ["", "In a lesson", *_keys(LESSON_KEYS, width)]
        else:
            lessons = ["", *wrapped("'gdtui lesson' lists the guided lessons.", width)]
        history = ["", "In the history view", *_keys(HISTORY_KEYS, width)]
        layers = ["", "On a table of layers", *_keys(LAYER_KEYS, width)] if has_layers(debugger.descent.model) else []
        lines = [*_keys(KEYS, width), *layers, *lessons, "", "Commands, typed after ':'", "", *lines, *history]
    elif reply.kind in ("runs", "sweep", "loops"):
        message = wrapped(reply.message, width)
        first = len(lines) - len(message) - len(offers)
        heading, rows = lines[:first], lines[first : first + len(offers)]
        offers = tuple((row[:width], command) for row, (_, command) in zip(rows, offers, strict=True))
        listed = reply.data["loops" if reply.kind == "loops" else "runs"]
        lines, chosen = [*message, *heading], next((k for k, each in enumerate(listed) if each.get("current")), 0)
    elif offers:
        lines += [""] if "findings" in reply.data else ["", "Fixes, best first. Each is applied as a new run:"]
        offers = tuple(
            ("\n".join(wrapped(label, width, f"{k}. ", "   ")), command) for k, (label, command) in enumerate(offers, 1)
        )
    if len(lines) > MOST_LINES:
        lines = [*lines[:MOST_LINES], "The rest is left out here; 'gdtui run' prints it all."]
    return lambda: ReplyDialog(reply.kind, lines, offers, chosen)
