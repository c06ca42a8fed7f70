"""The places, reachable from a loop's frame, in which numbers are kept: `w`, `self.b`, `layers[0]['W']`."""

from __future__ import annotations

import ast
import sys
from collections import deque
from collections.abc import Iterator
from itertools import islice
from types import FrameType, SimpleNamespace
from typing import Any, NamedTuple

from .program import Program, attribute_variable
from .values import numpy, shape_of

MOST_VISITED = 20_000
MOST_ITEMS = 200  # of one list or dict
DEEPEST = 9


class Place(NamedTuple):
    path: str  # an expression in the frame
    variable: str  # as a Flow knows it
    root: str


def is_users_object(value: Any, program: Program) -> bool:
    module = sys.modules.get(type(value).__module__)
    is_theirs = getattr(module, "__file__", None) in program.sources or isinstance(value, SimpleNamespace)
    return is_theirs and hasattr(value, "__dict__")


def places(program: Program, loop: ast.AST, frame: FrameType, wanted: set[str]) -> Iterator[Place]:
    """Those that belong to one of the `wanted` variables, the nearest first."""
    roots = {**frame.f_locals, **{name: value for name, value in frame.f_globals.items() if name not in frame.f_locals}}
    own = (
        {node.id for node in ast.walk(loop.target) if isinstance(node, ast.Name)}
        if isinstance(loop, ast.For)
        else set()
    )
    waiting = deque(
        (Place(name, program.variable(name, loop), name), value, 0)
        for name, value in roots.items()
        if name.isidentifier() and not name.startswith("__") and name not in own
    )
    for _ in range(MOST_VISITED):
        if not waiting:
            return
        place, value, depth = waiting.popleft()
        is_wanted = place.variable in wanted
        if is_wanted and isinstance(value, list) and value:  # a list that grows may hold the parameters at its end
            waiting.append((place._replace(path=f"{place.path}[-1]"), value[-1], DEEPEST))
        if shape_of(value) is not None:
            if is_wanted:
                yield place
        elif depth < DEEPEST:
            waiting.extend((inner, item, depth + 1) for inner, item in _inside(place, value, program))


def _inside(place: Place, value: Any, program: Program) -> Iterator[tuple[Place, Any]]:
    is_array_of_arrays = numpy() and isinstance(value, numpy().ndarray) and value.dtype.kind == "O" and value.ndim == 1
    if isinstance(value, dict):
        for key, item in islice(value.items(), MOST_ITEMS):
            if type(key) in (str, int):
                yield place._replace(path=f"{place.path}[{key!r}]"), item
    elif isinstance(value, (list, tuple)) or is_array_of_arrays:
        for k, item in enumerate(value[:MOST_ITEMS]):
            yield place._replace(path=f"{place.path}[{k}]"), item
    elif is_users_object(value, program):
        for name, item in vars(value).items():
            if name.isidentifier():
                yield Place(f"{place.path}.{name}", attribute_variable(name), place.root), item
