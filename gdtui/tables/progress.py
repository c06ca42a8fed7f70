"""Keeps a reading in touch with its caller, who shows how far it is and may cancel it.

Work that may take long is either a loop over `paced(...)`, or a library call that releases the GIL, given to
`wait_for`. The caller's function is kept in a context variable, since nearly every loop of every format needs it.
Outside `reporting`, there is nobody to tell.
"""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from importlib import import_module
from time import monotonic, sleep
from typing import IO, AnyStr, Generic, TypeVar

from gdtui.tables.table import Progress

T = TypeVar("T")

INTERVAL = 0.02  # seconds after which the caller is told again, even if there is no news
LOADED = 0.5  # the share that is done when a format that is loaded whole can give its first row


@dataclass
class _Listener:
    progress: Progress
    due: float
    share: float = 0.0


class _Cancelled(BaseException):
    """Carries the caller's exception past the handlers that would take it for damage to the file."""

    def __init__(self, reason: Exception) -> None:
        self.reason = reason


_listener: ContextVar[_Listener | None] = ContextVar("listener", default=None)


@contextmanager
def reporting(progress: Progress | None) -> Iterator[None]:
    """Tell `progress` about the work that this thread does within the block."""
    token = _listener.set(_Listener(progress, monotonic() + INTERVAL) if progress else None)
    try:
        yield
    except _Cancelled as cancelled:
        raise cancelled.reason from None
    finally:
        _listener.reset(token)


def report(share: float = 0.0) -> None:
    """Tell the caller now. The share never falls, so without one the last is repeated."""
    if listener := _listener.get():
        listener.share = min(max(listener.share, share), 1.0)
        try:
            listener.progress(listener.share)
        except Exception as reason:
            raise _Cancelled(reason) from None
        # NumPy often drops the GIL for an instant. That is too short for the screen's thread to wake and take it,
        # yet restarts the timer after which Python would hand it over.
        sleep(0.0002)
        listener.due = monotonic() + INTERVAL


def check_for_cancel(share: float = 0.0) -> None:
    """Tell the caller, if it is time to."""
    if (listener := _listener.get()) and monotonic() >= listener.due:
        report(share)


def share_reported() -> float:
    listener = _listener.get()
    return listener.share if listener else 0.0


def paced(items: Iterable[T]) -> Iterator[T]:
    """The same items, with a check for cancel before each."""
    listener = _listener.get()
    for item in items:
        if listener and monotonic() >= listener.due:
            report()
        yield item


def slices(length: int, size: int = 10_000) -> Iterator[slice]:
    """Paced pieces of a sequence, for a call that would hold the GIL too long if it were given all of it."""
    return paced(slice(start, start + size) for start in range(0, length, size))


def read_paced(stream: IO[AnyStr], size: int, piece: int = 1 << 17) -> AnyStr:
    """As `stream.read(size)`, but in pieces, since unpacking can be slow."""
    nothing = stream.read(0)
    return nothing.join(stream.read(min(piece, left)) for left in paced(range(size, 0, -piece)))


class Background(Generic[T]):
    """A call on its own thread. Leaving the `with` block ends it at its next check for cancel.

    Python waits at exit for a call that is not a `daemon`, since pyarrow may abort a process that ends beneath it.
    """

    def __init__(self, call: Callable[[], T], *, daemon: bool = False) -> None:
        self._thread = threading.Thread(target=self._run, args=(call,), name="table reader", daemon=daemon)
        self._finished = threading.Event()
        self._is_abandoned = False
        self._error: BaseException | None = None
        self._value: T

    def __enter__(self) -> "Background[T]":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_abandoned = True

    def result(self) -> T:
        while not self._finished.wait(INTERVAL):
            report()
        check_for_cancel()  # many short waits add up
        if self._error:
            raise self._error
        return self._value

    def _run(self, call: Callable[[], T]) -> None:
        try:
            with reporting(self._stop_if_abandoned):
                self._value = call()
        except BaseException as error:  # a panic in a Rust library is not an Exception
            self._error = error
        self._finished.set()

    def _stop_if_abandoned(self, _: float) -> None:
        if self._is_abandoned:
            raise InterruptedError


def wait_for(call: Callable[[], T], *, daemon: bool = False) -> T:
    """The result of a call that cannot be cut into pieces, but lets other threads run."""
    with Background(call, daemon=daemon) as background:
        return background.result()


def import_patiently(module: str) -> None:
    """Load a large library ahead of its import statement, which would be a wait like any other."""
    if module not in sys.modules:
        wait_for(lambda: import_module(module))
