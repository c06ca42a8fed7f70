"""Trying one pass of the loop at other parameters, each time from the same variables and random numbers."""

from __future__ import annotations

import copy
import random
from types import FrameType
from typing import Any

from .values import numpy, shape_of


class Snapshot:
    def __init__(self, frame: FrameType, stored: list[str], parameters: list[str]) -> None:
        """`stored` are the names that the loop assigns."""
        visible = {**frame.f_globals, **frame.f_locals}
        wanted = [name for name in stored if name in visible and name not in parameters]
        self._variables = {name: copy.copy(visible[name]) for name in wanted if shape_of(visible[name]) is not None}
        self._generators: list[tuple[Any, Any]] = [(random.setstate, random.getstate())]
        if numpy():
            library = numpy().random
            self._generators.append((library.set_state, library.get_state()))
            owners = [value for value in visible.values() if type(value).__module__ == frame.f_globals["__name__"]]
            for value in (
                *visible.values(),
                *(item for owner in owners for item in getattr(owner, "__dict__", {}).values()),
            ):
                if isinstance(value, library.RandomState):
                    self._generators.append((value.set_state, value.get_state()))
                elif isinstance(value, library.Generator):
                    bits = value.bit_generator
                    self._generators.append((lambda state, bits=bits: setattr(bits, "state", state), bits.state))

    def restored(self) -> dict[str, Any]:
        """Puts the generators back, and gives the variables for the loop to put back."""
        for put_back, state in self._generators:
            put_back(state)
        return {name: copy.copy(value) for name, value in self._variables.items()}
