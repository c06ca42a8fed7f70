"""Drive the real app without a terminal: for `gdtui screen`, and for tests."""

import asyncio
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from rich.segment import Segment
from textual import events
from textual.geometry import Region
from textual.keys import KEY_TO_UNICODE_NAME, Keys
from textual.widget import Widget

from gdtui.tui.app import DebuggerApp

if TYPE_CHECKING:
    from textual.pilot import Pilot

NAMES = {key.value for key in Keys}
ALIASES = {
    "esc": "escape",
    "return": "enter",
    "pgup": "pageup",
    "pgdn": "pagedown",
    "colon": ":",
    "plus": "+",
    "minus": "-",
}


def key_events(words: Iterable[str]) -> Iterator[events.Key]:
    """A word is a key's name, such as `enter`, or else it is typed letter by letter."""
    for word in words:
        word = ALIASES.get(word.lower(), word)
        if word in KEY_TO_UNICODE_NAME:
            word = unicodedata.lookup(KEY_TO_UNICODE_NAME[word])
        if word.lower() == "space":
            yield events.Key("space", " ")
        elif word.lower() in NAMES:
            yield events.Key(word.lower(), None)
        else:
            yield from (events.Key(character, character) for character in word)


async def settle(app: DebuggerApp, pilot: "Pilot[None]") -> None:
    """Wait until the keys so far have had all their effects."""
    for _ in range(2):
        await pilot.pause(0)
        while app.is_running and app.is_busy:
            await asyncio.sleep(0.001)
        await pilot.pause(0)
        if app.has_dialog:
            await pilot.pause()


def _widget_at(app: DebuggerApp, x: int, y: int) -> tuple[Widget, Region]:
    """The widget that paints a cell. Around a dialog, the screen under it shows through."""
    for screen in reversed(app.screen_stack):
        widget, region = screen.get_widget_at(x, y)
        if widget is not screen:
            break
    return widget, region


def shown(app: DebuggerApp) -> list[list[Segment]]:
    """What a terminal would show, dialogs included."""
    width, height = app.screen.size
    lines = []
    for y in range(height):
        line: list[Segment] = []
        x = 0
        for (widget, region), cells in groupby(_widget_at(app, column, y) for column in range(width)):
            length = len(list(cells))
            line += widget.render_lines(Region(x - region.x, y - region.y, length, 1))[0]
            x += length
        lines.append(line)
    return lines


def text_of(lines: list[list[Segment]]) -> str:
    return "\n".join("".join(segment.text for segment in line).rstrip() for line in lines)


async def screen_text(pilot: "Pilot[None]") -> str:
    """The screen as plain text, once the keys and clicks so far have had all their effects."""
    app = pilot.app
    if not isinstance(app, DebuggerApp):
        raise TypeError("the pilot must be that of a DebuggerApp")
    await settle(app, pilot)
    return text_of(shown(app))


def press(app: DebuggerApp, keys: Iterable[str], size: tuple[int, int]) -> list[list[Segment]]:
    """The screen after these keys."""

    async def drive() -> list[list[Segment]]:
        async with app.run_test(size=size) as pilot:
            await settle(app, pilot)
            screen = shown(app)
            for event in key_events(keys):
                app.post_message(event)
                await settle(app, pilot)
                if app.debugger.workspace.finished or not app.is_running:
                    break
                screen = shown(app)
            return screen

    return asyncio.run(drive())
