"""What a script finds around it: no windows, nobody at the keyboard, and the same random numbers at each run."""

from __future__ import annotations

import builtins
from typing import Any, NoReturn

from . import plots, seeds
from .after_import import after_import


class WaitsForInput(BaseException):
    """The script asked for typed input. The text is its prompt. `except Exception` in the script lets it through."""


def install() -> None:
    if builtins.input is _ask:
        return
    builtins.input = _ask
    after_import("getpass", lambda getpass: setattr(getpass, "getpass", _ask))
    plots.install()
    seeds.install()


def reset() -> None:
    """Call before each run."""
    plots.reset()
    seeds.reset()


def drew_unseeded() -> bool:
    """Whether this run has drawn from a generator that we, and not the script, seeded."""
    return seeds.drew_unseeded()


def _ask(prompt: object = "", stream: Any = None, **options: Any) -> NoReturn:
    raise WaitsForInput(str(prompt))
