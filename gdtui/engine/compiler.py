"""Choose between the interpreted step loop and the same loop compiled. Both give the same bits."""

import math
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import cache
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from gdtui.engine import costs, loop, optimizers
from gdtui.engine.background import COMPILER

WORTH_COMPILING = 400_000
"""Table cells to visit in one call: about a tenth of a second for the interpreter."""

CHUNK_VISITS = 8_000_000
"""Table cells to visit between two chances to stop: about 10 ms when compiled."""

Pulse = Callable[[], None]
"""Called often during long work. It raises to abandon that work."""


class Loops(NamedTuple):
    descend: Callable[..., int]
    survey: Callable[..., None]


INTERPRETED = Loops(loop.descend, loop.survey)
_interpreted = 0  # cells so far


def no_pulse() -> None:
    """For work that cannot be abandoned."""


def loops(cells: int, pulse: Pulse = no_pulse) -> Loops:
    """The quicker way to visit this many cells, counting the time that numba takes to load."""
    global _interpreted
    if not (_job.cache_info().currsize and _job().done()):
        if cells < WORTH_COMPILING // 20:  # such as a single step, which must never wait
            return INTERPRETED
        _interpreted += cells
        if _interpreted < 3 * WORTH_COMPILING and cells < WORTH_COMPILING:
            return INTERPRETED
    while not _job().done():
        pulse()
        wait([_job()], timeout=0.02)
    return _job().result()


@cache
def _job() -> Future[Loops]:
    # On its own thread, so that whoever waits for it can still be interrupted.
    return COMPILER.submit(_compile)


def _compile() -> Loops:
    import inspect
    import zlib
    from importlib.util import find_spec

    if not find_spec("numba"):  # it has no build for Python 3.14 on an Intel Mac
        return INTERPRETED

    import numba
    from numba.extending import overload, register_jitable

    # The loop allocates nothing, and counting references to its slices would take most of its time.
    options: dict[str, Any] = {"error_model": "numpy", "_nrt": False}
    overload(costs.exp)(lambda x: lambda x: math.exp(x))
    for helper in (costs.terms, optimizers.update, optimizers.shrink, loop.predict, loop.measure, loop._descend):
        register_jitable(forceinline=True, **options)(helper)

    # numba's cache watches only the compiled function's own file, so the name carries the others.
    version = zlib.crc32("".join(map(inspect.getsource, (costs, optimizers, loop))).encode())

    def compiled(function: Callable[..., Any], *examples: object) -> Any:
        copy = FunctionType(function.__code__, function.__globals__)
        copy.__qualname__ = f"{function.__name__}_{version:x}"
        try:
            fast = numba.njit(cache=True, nogil=True, **options)(copy)
            try:
                fast(*examples)
            except Exception:  # a damaged cache can raise anything
                fast.recompile()  # which empties it
                fast(*examples)
        except (RuntimeError, OSError):  # no cache can be written
            fast = numba.njit(nogil=True, **options)(copy)
            fast(*examples)
        return fast

    empty, model, rule = np.empty((0, 2)), loop.Model(1, 1, 0, 0.0, 0.0, 1), optimizers.Rule(0, *[0.0] * 6)
    return Loops(
        compiled(loop.descend, empty, empty, 0, 0, model, rule, 0.0, None),
        compiled(loop.survey, empty, empty, 1, model),
    )
