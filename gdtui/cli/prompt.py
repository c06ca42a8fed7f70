"""Commands without the screen: from options, a script, a pipe or a plain prompt."""

import os
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from types import FrameType

from gdtui.cli.console import Console
from gdtui.debugger.commands.registry import Reply
from gdtui.debugger.debugger import Debugger
from gdtui.errors import InputError
from gdtui.views.progress import Speedometer

FAILED, BAD_INPUT = 1, 2
PICTURE_SIZE = (120, 40)
ENDINGS = [getattr(signal, name) for name in ("SIGHUP", "SIGTERM") if hasattr(signal, name)]


class Signalled(BaseException):
    """A signal came while the prompt was waiting for a line."""


class Prompt:
    def __init__(self, debugger: Debugger, console: Console, as_json: bool) -> None:
        self.debugger, self.console, self.as_json = debugger, console, as_json
        self.signal = 0  # the latest that came
        self._waiting = False
        descent, workspace = debugger.descent, debugger.workspace
        workspace.progress, workspace.picture = console.loading, self._picture
        descent.due = lambda: console.speed.check()
        descent.subscribe(lambda state: self._report(state.step) if console.speed.due else None)
        for number in (signal.SIGINT, *ENDINGS):
            signal.signal(number, self._signalled)

    def _report(self, step: int) -> None:
        self.console.progress(f"step {step:,}, {self.console.speed.read(step)}, Ctrl-C stops")

    def _picture(self) -> str:
        from gdtui.tui import still
        from gdtui.tui.keymap import hints
        from gdtui.views.dashboard import Dashboard
        from gdtui.views.picture import canvas_svg

        workspace = self.debugger.workspace
        drawing = still.draw(Dashboard(hints(), self.console.plain), workspace, PICTURE_SIZE)
        return canvas_svg(drawing.whole(), workspace.display.theme)

    def _signalled(self, number: int, frame: FrameType | None) -> None:
        if self.signal in ENDINGS:
            return
        self.signal = number if number in ENDINGS else signal.SIGINT
        if self._waiting:
            self._waiting = False
            raise Signalled
        self.debugger.descent.interrupt.set()

    def show(self, reply: Reply) -> None:
        from gdtui.views import replies

        if reply.failed:
            self.console.error(reply.message)
        if self.as_json:
            self.console.out([reply.json()])
        elif not reply.failed:
            self.console.out(replies.lines(reply, self.debugger.workspace, self.console.width))

    def _execute(self, line: str) -> Reply:
        self.console.speed = Speedometer(self.debugger.descent.state.step)
        with self._escape_interrupts(), self.console.waiting():
            reply = self.debugger.execute(line)
        try:
            self.show(reply)
        except OSError:
            if not self.signal:  # after a hang-up there is nowhere to write
                raise
        return reply

    def _read_line(self, typed: bool) -> str:
        try:
            self._waiting = True
            if self.signal:
                raise Signalled
            return input("(gdtui) " if typed and sys.stdout.isatty() else "")
        finally:
            self._waiting = False

    @contextmanager
    def _escape_interrupts(self) -> Iterator[None]:
        """Make Esc the terminal's quit key for a while, unless other programs would get its signal too."""
        if not (os.name == "posix" and os.isatty(0) and os.isatty(1) and _leads_terminal()):
            yield
            return
        import termios

        usual = termios.tcgetattr(0)
        keys = [b"\x1b" if k == termios.VQUIT else key for k, key in enumerate(usual[6])]
        signal.signal(signal.SIGQUIT, self._signalled)
        termios.tcsetattr(0, termios.TCSANOW, [*usual[:3], usual[3] & ~termios.ECHO, *usual[4:6], keys])
        try:
            yield
        finally:
            with suppress(termios.error):
                termios.tcsetattr(0, termios.TCSANOW, usual)

    def batch(self, lines: Iterable[tuple[str, str]]) -> int:
        """Run lines, each with its place for messages, up to the first that fails. Returns the exit status."""
        for place, line in lines:
            if self.signal or self.debugger.workspace.finished:
                break
            if line.lstrip().startswith("#"):
                continue
            try:
                if self._execute(line).failed:
                    return FAILED
            except InputError as error:
                self.console.error(f"{place}{error}")
                return BAD_INPUT
        return 128 + self.signal if self.signal else 0

    def converse(self, typed: bool) -> int:
        """Read standard input to its end. A mistake does not end it, though in a pipe it sets the exit status."""
        status = 0
        if typed:
            complete_with_tab(self.debugger)
        while not self.debugger.workspace.finished:
            if typed and self.signal == signal.SIGINT:  # at a keyboard, it ends only the command or the line
                self.signal = 0
            if self.signal:
                break
            try:
                line = self._read_line(typed)
                if not line.lstrip().startswith("#") and self._execute(line).failed:
                    status = max(status, FAILED)
            except (InputError, UnicodeDecodeError) as error:
                self.console.error(error)
                status = BAD_INPUT
            except Signalled:
                with suppress(OSError):
                    self.console.note("")
            except (EOFError, OSError):
                break
        if self.signal:
            return 128 + self.signal
        return 0 if typed else status


def complete_with_tab(debugger: Debugger) -> None:
    with suppress(ImportError):  # Windows has line editing of its own
        import readline

        def complete(line: str, index: int) -> str | None:
            lines = debugger.complete(line)
            return lines[index] if index < len(lines) else None

        readline.set_completer_delims("")
        readline.set_completer(complete)
        is_libedit = "libedit" in (readline.__doc__ or "")  # as on macOS
        readline.parse_and_bind("bind ^I rl_complete" if is_libedit else "tab: complete")


def _leads_terminal() -> bool:
    try:
        return os.tcgetpgrp(0) == os.getpid()
    except OSError:
        return False
