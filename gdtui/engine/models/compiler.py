"""Choose between the interpreted kernel and the same kernel compiled. Both give the same bits."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from functools import cache
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from gdtui.engine import costs, optimizers
from gdtui.engine.interrupt import CheckCancel, never_cancel
from gdtui.engine.models import linear_kernel
from gdtui.engine.parameters import Parameters
from gdtui.engine.records import Records
from gdtui.engine.replay.background import COMPILER
from gdtui.engine.settings import Settings

WORTH_COMPILING = 400_000
"""Table cells to visit in one call: about a tenth of a second for the interpreter."""

CHUNK_VISITS = 8_000_000
"""Table cells to visit between two chances to stop: about 10 ms when compiled."""

# The kernel allocates nothing, and counting references to its slices would take most of its time.
NUMBA_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}


class Kernels(NamedTuple):
    descend: Callable[..., int]
    evaluate: Callable[..., None]


INTERPRETED = Kernels(linear_kernel.descend, linear_kernel.evaluate)
_cells_interpreted = 0


def kernels(cells: int, check_cancel: CheckCancel = never_cancel) -> Kernels:
    """The quicker way to visit this many cells, counting the time that numba takes to load."""
    global _cells_interpreted
    if not (_job.cache_info().currsize and _job().done()):
        if cells < WORTH_COMPILING // 20:  # such as a single step, which must never wait
            return INTERPRETED
        _cells_interpreted += cells
        if _cells_interpreted < 3 * WORTH_COMPILING and cells < WORTH_COMPILING:
            return INTERPRETED
    while not _job().done():
        check_cancel()
        wait([_job()], timeout=0.02)
    return _job().result()


@cache
def _job() -> Future[Kernels]:
    # On its own thread, so that whoever waits for it can still be interrupted.
    return COMPILER.submit(_compile)


def _compile() -> Kernels:
    from importlib.util import find_spec

    if not find_spec("numba"):  # it has no build for Python 3.14 on an Intel Mac
        return INTERPRETED
    kernel = linear_kernel
    for module in (costs, optimizers):
        for function in vars(module).values():
            if isinstance(function, FunctionType) and function.__module__ == module.__name__:
                _inline(function)
    for helper in (kernel.predict, kernel.logistic_terms, kernel.measure, kernel.descend_with_size):
        _inline(helper)
    _inline_choice(kernel.row_terms, kernel.ROW_TERMS)
    _inline_choice(kernel.update, kernel.UPDATES)

    log, rows = kernel.log_of(Records.at(np.empty((0, 1)))), np.empty((0, 2))
    spec, rates = kernel.spec(Parameters.linear(1, bias=False), Settings(), 1), Settings().rates
    return Kernels(
        _compiled(kernel.descend, log, rows, 0, 0, spec, 0, rates, 0.0),
        _compiled(kernel.evaluate, log, rows, 1, spec),
    )


def _inline(function: Callable[..., Any]) -> Any:
    from numba.extending import register_jitable

    return register_jitable(forceinline=True, **NUMBA_OPTIONS)(function)


def _inline_choice(function: Callable[..., Any], choices: Sequence[Callable[..., Any]]) -> None:
    """Compile `choices[code](*arguments)` as a chain of ifs, since compiled code has no lists of functions."""
    from numba.extending import overload

    def link(place: int) -> Callable[..., Any]:
        chosen = _inline(choices[place])
        if place == len(choices) - 1:
            return lambda code, *arguments: chosen(*arguments)
        following = _inline(link(place + 1))
        return lambda code, *arguments: chosen(*arguments) if code == place else following(code, *arguments)

    chain = link(0)
    overload(function, jit_options={"forceinline": True, **NUMBA_OPTIONS})(lambda code, *arguments: chain)


def _compiled(function: Callable[..., Any], *examples: object) -> Any:
    import inspect
    import zlib

    import numba

    # numba's cache watches only the compiled function's own file, so the name carries the others.
    version = zlib.crc32("".join(map(inspect.getsource, (costs, optimizers, linear_kernel))).encode())
    copy = FunctionType(function.__code__, function.__globals__)
    copy.__qualname__ = f"{function.__name__}_{version:x}"
    try:
        fast = numba.njit(cache=True, nogil=True, **NUMBA_OPTIONS)(copy)
        try:
            fast(*examples)
        except Exception:  # a damaged cache can raise anything
            fast.recompile()  # which empties it
            fast(*examples)
    except (RuntimeError, OSError):  # no cache can be written
        fast = numba.njit(nogil=True, **NUMBA_OPTIONS)(copy)
        fast(*examples)
    return fast
