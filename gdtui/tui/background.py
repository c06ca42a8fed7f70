"""Slow work that a frame asks for and does not wait for."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from threading import Condition, Thread

from gdtui.engine.interrupt import Interrupted


class Background:
    def __init__(self, lock: Condition, done: Callable[[], object], fail: Callable[[Exception], object]) -> None:
        """`done` is called with the lock held, so that no one sees the work gone before its result is due."""
        self._lock, self._done, self._fail = lock, done, fail
        self._running: set[Hashable] = set()

    @property
    def busy(self) -> bool:
        return bool(self._running)

    def start(self, key: Hashable, work: Callable[[], object]) -> None:
        """Nothing is queued while work with this key is under way: the frame after it asks for what it then needs."""
        with self._lock:
            if key not in self._running:
                self._running.add(key)
                Thread(target=self._run, args=(key, work), name="gdtui-background", daemon=True).start()

    def _run(self, key: Hashable, work: Callable[[], object]) -> None:
        try:
            with suppress(Interrupted):
                work()
        except Exception as error:
            self._fail(error)
        with self._lock:
            self._running.discard(key)
            self._done()
