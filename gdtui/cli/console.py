"""Plain output: results on standard output, and notes, errors and progress on standard error."""

import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from threading import Event, Thread

from gdtui.errors import printable
from gdtui.views import ascii_only
from gdtui.views.progress import Speedometer

TICK = 0.3  # seconds


@dataclass
class Console:
    plain: bool = False
    _reporting: bool = False
    _reported: float = 0.0  # when progress was last told

    def __post_init__(self) -> None:
        self.speed = Speedometer()

    @property
    def width(self) -> int:
        return max(shutil.get_terminal_size().columns - 1, 40) if sys.stdout.isatty() else 100

    def _text(self, line: str) -> str:
        return ascii_only.words(printable(line)) if self.plain else printable(line)

    def out(self, lines: Iterable[str]) -> None:
        self.progress("")
        sys.stdout.writelines(self._text(line) + "\n" for line in lines)
        sys.stdout.flush()

    def note(self, message: object) -> None:
        self.progress("")
        print(*map(self._text, str(message).split("\n")), sep="\n", file=sys.stderr, flush=True)

    def error(self, message: object) -> None:
        self.note(f"gdtui: {message}")

    def progress(self, text: str, is_tick: bool = False) -> None:
        """One line that rewrites itself, and only on a terminal. Empty text takes it away."""
        if text and not is_tick:
            self._reported = time.monotonic()
        if (text or self._reporting) and sys.stderr.isatty():
            with suppress(OSError):  # the terminal has hung up, and its signal is on the way
                print(f"\r{text:<70}\r", end="", file=sys.stderr, flush=True)
            self._reporting = bool(text)

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Counts the seconds of any wait that reports nothing better."""
        if not sys.stderr.isatty():
            yield
            return
        started, is_over = time.monotonic(), Event()

        def count() -> None:
            while not is_over.wait(TICK):
                if time.monotonic() - self._reported > TICK:
                    self.progress(f"working for {time.monotonic() - started:.1f} s, Ctrl-C stops", is_tick=True)

        ticker = Thread(target=count, name="gdtui-progress", daemon=True)
        ticker.start()
        try:
            yield
        finally:
            is_over.set()
            ticker.join()
            self.progress("")

    def loading(self, share: float) -> None:
        if share < 1 and self.speed.check():
            self.speed.read()
            self.progress(f"loading {share:.0%}, Ctrl-C cancels")
