"""Plain output: results on standard output, and notes, errors and progress on standard error."""

import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from gdtui.errors import printable
from gdtui.views import ascii_only
from gdtui.views.progress import Speedometer


@dataclass
class Console:
    plain: bool = False
    _reporting: bool = False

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

    def progress(self, text: str) -> None:
        """One line that rewrites itself, and only on a terminal. Empty text takes it away."""
        if (text or self._reporting) and sys.stderr.isatty():
            with suppress(OSError):  # the terminal has hung up, and its signal is on the way
                print(f"\r{text:<70}\r", end="", file=sys.stderr, flush=True)
            self._reporting = bool(text)

    def loading(self, share: float) -> None:
        if share < 1 and self.speed.check():
            self.speed.read()
            self.progress(f"loading {share:.0%}, Ctrl-C cancels")
