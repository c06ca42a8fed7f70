"""Ending long work early, from any thread."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event

CheckCancel = Callable[[], None]
"""Called often during long work. It raises to abandon that work."""


def never_cancel() -> None:
    """For work that cannot be abandoned."""


class Interrupted(Exception):
    """Long work was abandoned at the user's wish."""


class Interrupt(Event):
    """Set it to end the work that is under way. Set while there is none, it does nothing."""

    _depth = 0

    def check(self) -> None:
        if self.is_set():
            raise Interrupted

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Marks one piece of work, of which any that begins inside it is a part."""
        if not self._depth:
            self.clear()
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1
