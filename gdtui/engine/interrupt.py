"""Ending long work early, from any thread."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from threading import Event, Thread
from typing import Any, TypeVar

from gdtui.engine.arrays import Floats

T = TypeVar("T")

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
        outer = _current.set(self)
        try:
            yield
        finally:
            self._depth -= 1
            _current.reset(outer)


_current: ContextVar[Interrupt | None] = ContextVar("interrupt", default=None)


def check_current() -> None:
    """For work that lies too deep to be handed a `CheckCancel`."""
    if interrupt := _current.get():
        interrupt.check()


def patiently(work: Callable[..., T], *arguments: Any, is_long: bool = True) -> T:
    """A library's call that cannot be cut into pieces, made on another thread so that the wait for it can be ended.

    An abandoned call runs on to its end, and its result is dropped.
    """
    if not is_long:
        return work(*arguments)
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work(*arguments))
        except BaseException as error:
            future.set_exception(error)

    Thread(target=copy_context().run, args=(run,), name="gdtui-library", daemon=True).start()
    while not wait([future], timeout=0.02).done:
        check_current()
    return future.result()


def on_matrix(work: Callable[..., T], matrix: Floats, *others: Any) -> T:
    """Patiently, if a factorisation of this matrix could be noticed."""
    return patiently(work, matrix, *others, is_long=matrix.size * min(matrix.shape) > 20_000_000)
