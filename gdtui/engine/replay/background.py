"""The threads that work ahead of the step loop. They stop before a fork, since a child would wait for them for ever."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


class Worker:
    """One thread, which does its jobs in order."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._pool = ThreadPoolExecutor(1, name)

    def submit(self, job: Callable[..., T], *arguments: Any) -> Future[T]:
        return self._pool.submit(job, *arguments)

    def finish(self) -> None:
        """Wait for its jobs and end its thread. The next job starts another."""
        pool, self._pool = self._pool, ThreadPoolExecutor(1, self._name)
        pool.shutdown()


GATHERER, SHUFFLER, COMPILER = Worker("gdtui-gatherer"), Worker("gdtui-shuffler"), Worker("gdtui-compiler")


def _finish_all() -> None:
    for worker in (GATHERER, SHUFFLER, COMPILER):  # the gatherer gives jobs to the shuffler
        worker.finish()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_finish_all)
