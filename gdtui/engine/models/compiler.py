"""Choose between the interpreted kernel and the same kernel compiled. Both give the same bits."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from functools import cache
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from gdtui.engine import costs, optimizers
from gdtui.engine.arrays import Floats
from gdtui.engine.interrupt import CheckCancel, never_cancel
from gdtui.engine.models import formula_kernel, linear_kernel, network_kernel
from gdtui.engine.parameters import Parameters
from gdtui.engine.records import Records
from gdtui.engine.replay.background import COMPILER
from gdtui.engine.replay.batches import Rows
from gdtui.engine.settings import Settings

WORTH_COMPILING = linear_kernel.LARGE
"""Table cells to visit in one call: about a tenth of a second for the interpreter."""

CHUNK_VISITS = 8_000_000
"""Table cells to visit between two chances to stop: about 10 ms when compiled."""

# The kernel allocates nothing, and counting references to its slices would take most of its time.
NUMBA_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}
SOURCES = (costs, optimizers, linear_kernel, network_kernel, formula_kernel)


class Kernels(NamedTuple):
    descend: Callable[..., int]
    evaluate: Callable[..., None]


class Compiler:
    """For one module of kernels."""

    def __init__(self, interpreted: Kernels, example_spec: object) -> None:
        self.interpreted, self._example_spec = interpreted, example_spec
        self._cells_interpreted = 0
        self._job: Future[Kernels] | None = None

    def kernels(self, cells: int, check_cancel: CheckCancel = never_cancel) -> Kernels:
        """The quicker way to visit this many cells, counting the time that numba takes to load."""
        if not (self._job and self._job.done()):
            if cells < WORTH_COMPILING // 20:  # such as a single step, which must never wait
                return self.interpreted
            self._cells_interpreted += cells
            if self._cells_interpreted < 3 * WORTH_COMPILING and cells < WORTH_COMPILING:
                return self.interpreted
        # On its own thread, so that whoever waits for it can still be interrupted.
        self._job = self._job or COMPILER.submit(self._compile)
        while not self._job.done():
            check_cancel()
            wait([self._job], timeout=0.02)
        return self._job.result()

    def descend(
        self,
        spec: object,
        settings: Settings,
        rows: Rows,
        alphas: Floats,
        records: Records,
        ceiling: float,
        visits: int,
        check_cancel: CheckCancel,
    ) -> int:
        """A step for each alpha, of so many `visits` each. Returns how many of them stay below `ceiling`."""
        kernel, log = self.kernels(len(alphas) * visits, check_cancel).descend, linear_kernel.log_of(records)
        optimizer, batch = linear_kernel.OPTIMIZER_CODES[settings.optimizer], (rows.batch_size, rows.left_in_epoch)
        return kernel(log, rows.values, *batch, spec, optimizer, settings.rates, alphas, ceiling)

    def _compile(self) -> Kernels:
        from importlib.util import find_spec

        if not find_spec("numba"):  # it has no build for Python 3.14 on an Intel Mac
            return self.interpreted
        _inline_helpers()
        # numba learns the types from a call with nothing to do.
        log, rows, spec = linear_kernel.log_of(Records.at(np.empty((0, 1)))), np.empty((0, 2)), self._example_spec
        return Kernels(
            _compiled(self.interpreted.descend, log, rows, 0, 0, spec, 0, Settings().rates, np.empty(0), 0.0),
            _compiled(self.interpreted.evaluate, log, rows, 1, spec),
        )


LINEAR = Compiler(
    Kernels(linear_kernel.descend, linear_kernel.evaluate),
    linear_kernel.spec(Parameters.linear(1, bias=False), Settings(), 1),
)
NETWORK = Compiler(
    Kernels(network_kernel.descend, network_kernel.evaluate),
    network_kernel.spec((1, 1), Parameters.linear(1, bias=True), Settings(), 1),
)
FORMULA = Compiler(Kernels(formula_kernel.descend, formula_kernel.evaluate), formula_kernel.spec("w", ["w", "w"]))


@cache
def _inline_helpers() -> None:
    from numba.extending import register_jitable

    choices: dict[Any, Sequence[Callable[..., Any]]] = {
        linear_kernel.row_terms: linear_kernel.ROW_TERMS,
        linear_kernel.update: linear_kernel.UPDATES,
        formula_kernel.elementary: formula_kernel.ELEMENTARY_FUNCTIONS,
    }
    reordering = {linear_kernel.sum_many: False, linear_kernel.sum_by_fours: True}  # and whether each is inlined
    special = (*LINEAR.interpreted, *NETWORK.interpreted, *FORMULA.interpreted, *choices, *reordering)
    for module in SOURCES:
        for function in vars(module).values():
            if (
                isinstance(function, FunctionType)
                and function.__module__ == module.__name__
                and function not in special
            ):
                _inline(function)
    for function, each in choices.items():
        _inline_choice(function, each)
    for function, is_inlined in reordering.items():
        register_jitable(fastmath={"reassoc", "contract"}, forceinline=is_inlined, **NUMBA_OPTIONS)(function)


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
    version = zlib.crc32("".join(map(inspect.getsource, SOURCES)).encode())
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
