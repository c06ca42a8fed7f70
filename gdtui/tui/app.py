"""The full-screen debugger: keys become commands, and frames come back."""

import asyncio
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from rich.segment import Segment
from textual import events
from textual.app import App
from textual.color import Color
from textual.filter import LineFilter
from textual.theme import Theme

from gdtui.debugger.commands.registry import Reply
from gdtui.debugger.debugger import Debugger
from gdtui.engine.layers import has_layers, steepest
from gdtui.figures import counted
from gdtui.tables.examples import EXAMPLES
from gdtui.tui.command_line import CommandLine
from gdtui.tui.dashboard_screen import STYLESHEET, DashboardScreen
from gdtui.tui.frames import Frame, SharedLayout
from gdtui.tui.keymap import HISTORY_KEYS, KEYS, LAYER_KEYS, LESSON_KEYS, Key, hints
from gdtui.tui.panel_widget import PanelWidget
from gdtui.tui.worker import PATIENCE, Line, Worker
from gdtui.views import ascii_only
from gdtui.views.dashboard import Dashboard

if TYPE_CHECKING:
    from gdtui.lessons.player import Player

DIALOGS: tuple[str, ...] = ("why", "help", "setup", "runs", "compare", "sweep", "bowl", "loops", "layers")
DIALOGS += ("worst", "confusion", "tree")
"""The commands that answer with one."""
SETTLING = 0.02  # seconds that a dialog gets to act on a key, or to take the focus
THEMES = (
    Theme("dark", "#5fafff", foreground="#d0d0d0", background="#1c1c1c", surface="#262626", panel="#303030"),
    Theme(
        "light", "#005fd7", foreground="#303030", background="#ffffff", surface="#eeeeee", panel="#e4e4e4", dark=False
    ),
)


class AsciiOnly(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(ascii_only.cells(text), style, control) for text, style, control in segments]


class DebuggerApp(App[None], inherit_bindings=False):
    CSS_PATH: ClassVar = [STYLESHEET, "app.tcss"]
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = None
    ALLOW_SELECT = False  # Textual fails on a selection that starts in a dialog which is closing

    def __init__(
        self,
        debugger: Debugger,
        plain: bool = False,
        lesson: "Player | None" = None,
        hang_up: Callable[[], object] | None = None,
    ) -> None:
        """`hang_up` is called, at rest, if the terminal goes away. The process then ends."""
        self._ascii_filters = [AsciiOnly()] if plain else []
        super().__init__(ansi_color="NO_COLOR" in os.environ or None)  # else Textual paints in greys
        self.debugger, self._hang_up = debugger, hang_up
        descent, display = debugger.descent, debugger.workspace.display
        if descent.model.is_pytorch and has_layers(descent.model) and not display.parameter:
            display.parameter = steepest(descent.model.parameters.blocks[0], descent.moment.slopes)
        self.in_lesson = lesson is not None
        self.dashboard = Dashboard(hints(self.in_lesson), plain)
        if lesson:
            from gdtui.views.lesson_page import LessonPage

            self.dashboard.lesson = LessonPage(lesson)
        else:
            self.dashboard.notice = greeting(debugger)
        has_few_colours = self.no_color or self.console.color_system in ("standard", "windows")
        self._terminal_colours = hang_up is not None and has_few_colours  # in place of the theme's
        self._shared, self.line = SharedLayout(), CommandLine(debugger)
        self.worker = Worker(
            debugger, self.dashboard, self._shared, self._later(self._show), self._answer, self._later(self._crash)
        )
        self._ticker: asyncio.TimerHandle | None = None
        self.holding = False
        """While a dialog opens or closes, it is not yet known who the next keys are for, so they wait."""
        self._held: deque[events.Key] = deque()
        self.animation_level = "none"
        if not self.current_theme.dark:
            debugger.workspace.display.theme = "light"
        for theme in THEMES:
            self.register_theme(theme)
        self.theme = self._theme_for(debugger.workspace.display.theme)
        self.set_class(plain, "plain")

    def _theme_for(self, name: str) -> str:
        return f"ansi-{name}" if self._terminal_colours else name

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._ascii_filters]

    def get_default_screen(self) -> DashboardScreen:
        self.dashboard_screen = DashboardScreen(self._shared, self.line)
        return self.dashboard_screen

    @property
    def has_dialog(self) -> bool:
        return len(self.screen_stack) > 1

    @property
    def is_busy(self) -> bool:
        """Whether a key or a resize has yet to have its effect."""
        if not self.worker.is_alive():
            return False
        is_resizing = self.dashboard_screen.outer_size != self.size
        return is_resizing or self.holding or not self.worker.idle or any(each.is_running for each in self.workers)

    def on_mount(self) -> None:
        self._events = asyncio.get_running_loop()
        self.worker.start()
        if self._hang_up and hasattr(signal, "SIGHUP"):
            self._events.add_signal_handler(signal.SIGHUP, self._hung_up)
            self._events.add_signal_handler(signal.SIGTERM, self.exit)
            self._events.add_signal_handler(signal.SIGINT, self.worker.stop)

    def _hung_up(self) -> None:
        # There is no terminal left to restore, and Textual would wait for ever to write to it.
        try:
            self.worker.close()
            assert self._hang_up is not None
            self._hang_up()
        finally:
            os._exit(128 + signal.SIGHUP)

    def on_unmount(self) -> None:
        self.worker.close()

    def _later(self, action: Callable[..., object]) -> Callable[..., None]:
        """For the worker's thread to call, without waiting for the screen's."""

        def call(*arguments: Any) -> None:
            if not self._events.is_closed():
                self._events.call_soon_threadsafe(self.call_next, action, *arguments)

        return call

    def _crash(self, error: Exception) -> None:
        raise error

    def _show(self, frame: Frame) -> None:
        self.theme = self._theme_for(frame.theme)
        self.dashboard_screen.show(frame, "terminal" if self._terminal_colours else frame.theme)
        if self.has_dialog:
            self.screen.refresh()

    def _answer(self, reply: Reply) -> bool:
        """On the worker's thread: open a dialog, if the reply is more than a line."""
        if self.debugger.workspace.finished:
            self._later(self.exit)()
        if reply.kind in ("state", "message", "choice", "view", "page"):
            return False
        if reply.kind == "history":
            self.debugger.execute("view history")
            return True
        from gdtui.tui.reply_dialogs import dialog_for

        width = min(self.size.width, 100) - 5
        self._later(self._open)(dialog_for(reply, self.debugger, width, self.in_lesson))
        return True

    async def _open(self, make: Callable[[], Any]) -> None:
        await self.push_screen(make(), lambda command: self.do(command) if command else None)

    def do(self, command: str, in_history: str | None = None) -> None:
        name = command.strip().partition(" ")[0]
        if command.endswith(" "):
            self.line.open(command.lstrip())
        elif command == "stop":
            self.worker.stop()
        elif command == "open":
            from gdtui.tui.picker import Picker

            self.holding = True
            self.call_next(self._open, lambda: Picker(self.debugger.workspace.origin.source))
            self.call_next(self._release_soon)
        else:
            if name == "quit" and self.worker.long_running:
                self.worker.stop()
            self.worker.post(Line(command, command if in_history is None else in_history))
            self._ticker = self._ticker or self._events.call_later(1.1 * PATIENCE, self._tick)
            if name in DIALOGS:
                self.holding = True
                self.worker.post(self._later(self._release_soon))

    def _suspend_job(self) -> None:
        """Textual's own action stops only this process, which hangs under `make run` or with no shell to return to."""
        if sys.platform == "win32" or self.is_headless:
            return
        with self.suspend():
            handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
            os.killpg(0, signal.SIGTSTP)
            while os.tcgetpgrp(0) != os.getpgrp():  # after `bg`
                os.killpg(0, signal.SIGTSTP)
            signal.signal(signal.SIGTSTP, handler)

    def _tick(self) -> None:
        """For as long as the worker is at work, so that an idle screen is never woken."""
        self.worker.say_working()
        self._ticker = None if self.worker.idle else self._events.call_later(PATIENCE, self._tick)

    def _press(self, name: str, character: str | None = None) -> None:
        def command(keys: Sequence[Key]) -> str:
            return next((key.command for key in keys if name in key.keys or character in key.keys), "")

        usual = (*LESSON_KEYS, *KEYS) if self.in_lesson else KEYS
        if has_layers(self.debugger.descent.model):
            usual = (*usual, *LAYER_KEYS)
        if in_history := command((*HISTORY_KEYS, *usual)):
            self.do(command(usual), in_history)

    def _release_soon(self) -> None:
        self._events.call_later(SETTLING, self.call_next, self._release)

    async def _release(self) -> None:
        self.holding = False
        while self._held and not self.holding:
            await self._serve(self._held.popleft())

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.Key) or event.is_forwarded:
            await super().on_event(event)
        elif event.key == "ctrl+z":  # also over a dialog, or while keys are held
            self._suspend_job()
        elif event.key in ("escape", "ctrl+c") and self.holding and self.worker.long_running:
            self._held.clear()
            self.worker.stop()
            self._release_soon()
        elif self.holding:
            self._held.append(event)
        else:
            await self._serve(event)

    async def _serve(self, event: events.Key) -> None:
        """Keys for the panels and the command line are served here, in order, without a trip through the widgets."""
        if self.has_dialog:
            await super().on_event(event)
            self.holding = True
            self._release_soon()
        elif not self.line.display:
            self._press(event.key, event.character)
        elif line := self.line.take(event):
            self.do(line.strip())

    def on_mouse_scroll_down(self) -> None:
        if not self.has_dialog:
            self._press("pagedown" if self.in_lesson else "down")

    def on_mouse_scroll_up(self) -> None:
        if not self.has_dialog:
            self._press("pageup" if self.in_lesson else "up")

    def on_panel_widget_clicked(self, event: PanelWidget.Clicked) -> None:
        kind, _, key = event.target.partition(" ")
        if kind == "key":
            self._press(key, key)
        else:
            self.do(event.target)


def greeting(debugger: Debugger) -> str:
    origin, runs = debugger.workspace.origin, debugger.descent.runs
    if debugger.workspace.files:
        opened = f"Opened the saved work on {origin.name}: {counted(len(runs), 'run')}."
        return " ".join(debugger.workspace.warnings) or opened
    if warnings := debugger.workspace.warnings:
        notes = origin.notes if origin.name not in EXAMPLES or origin.code else ()
        return " ".join([*warnings, *notes])
    if origin.notes and (origin.name not in EXAMPLES or origin.code):
        return " ".join(origin.notes)
    return "New to gradient descent? 'gdtui lesson' teaches it, on this screen."
