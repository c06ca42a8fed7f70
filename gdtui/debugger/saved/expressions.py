"""Saved breakpoints and watches. Those that are Python are kept, but reading a file never makes them runnable."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from gdtui.debugger.saved.document import Json
from gdtui.debugger.workspace import Workspace
from gdtui.engine.variables import PYTHON, WAITING
from gdtui.errors import printable, quote
from gdtui.expressions import Expression, parse
from gdtui.figures import listed

PLAIN_NAME = re.compile(r"[^\[\]]+(\[[\d,-]*\])?")


@dataclass(frozen=True)
class Waiting(Expression):
    """Python from a saved file. Its value is NaN at every step of every run."""

    is_own: bool  # whether the user typed it, so that resuming their script may evaluate it


def all_of(workspace: Workspace) -> list[Expression]:
    return [*workspace.breakpoints.values(), *workspace.watches]


def write_python(expressions: Iterable[Expression]) -> list[Json]:
    return [
        {"text": each.text, "own": each.is_own if isinstance(each, Waiting) else True}
        for each in expressions
        if isinstance(each, Waiting) or any(name.startswith(PYTHON) for name in each.names)
    ]


def read(text: str, python: list[Json], is_own: bool) -> Expression:
    entries = [entry for entry in python if entry["text"] == text]
    # An index is read as part of a name, so it could hide a call.
    if not entries and all(map(PLAIN_NAME.fullmatch, (simple := parse(text, names=None)).names)):
        return simple
    return Waiting(printable(text), WAITING, is_own and any(entry["own"] for entry in entries))


def waiting_note(workspace: Workspace) -> list[str]:
    texts = [*dict.fromkeys(quote(each.text) for each in all_of(workspace) if isinstance(each, Waiting))]
    if not texts:
        return []
    return [f"Kept, but not evaluated: {listed(texts)}. Saved Python works once it is typed again on a running script."]
