"""Drive the real app without a terminal: for `gdtui screen`, and for tests."""

import asyncio
from collections.abc import Iterable, Iterator

from rich.segment import Segment
from textual import events
from textual.keys import KEY_TO_UNICODE_NAME, Keys, _character_to_key
from textual.pilot import Pilot

from gdtui.tui.app import DebuggerApp

NAMES = {key.value for key in Keys} | {"space"}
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
    import unicodedata

    for word in words:
        word = ALIASES.get(word.lower(), word)
        if word in KEY_TO_UNICODE_NAME:
            word = unicodedata.lookup(KEY_TO_UNICODE_NAME[word])
        if word.lower() in NAMES:
            yield events.Key(word.lower(), " " if word.lower() == "space" else None)
        else:
            yield from (events.Key(_character_to_key(character), character) for character in word)


async def settle(app: DebuggerApp, pilot: Pilot[None]) -> None:
    """Wait until the keys so far have had all their effects."""
    for _ in range(2):
        await pilot.pause(0)
        while (
            app.is_running
            and app.worker.is_alive()
            and (not app.worker.idle or app.holding or any(w.is_running for w in app.workers))
        ):
            await asyncio.sleep(0.001)
        await pilot.pause(0)
        if len(app.screen_stack) > 1:
            await pilot.pause()


def shown(app: DebuggerApp) -> list[list[Segment]]:
    """What a terminal would show, dialogs included."""
    from textual._context import visible_screen_stack

    visible_screen_stack.set(app._background_screens)
    return [list(strip) for strip in app.screen._compositor.render_strips()]


def text_of(lines: list[list[Segment]]) -> str:
    return "\n".join("".join(segment.text for segment in line).rstrip() for line in lines)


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
