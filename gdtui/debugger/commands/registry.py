"""What a command is, and what it answers."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdtui.debugger.workspace import Workspace
from gdtui.errors import InputError, quote


@dataclass(frozen=True)
class Reply:
    kind: str  # tells the views how to write it
    data: dict[str, Any] = field(default_factory=dict)
    message: str = ""  # one line on what happened, where that is not plain from the state
    offers: tuple[tuple[str, str], ...] = ()  # commands that could follow, each with its label
    failed: bool = False

    @property
    def plain(self) -> dict[str, Any]:
        """The data as JSON holds it."""
        return dict(_plain(self.data | ({"message": self.message} if self.message else {})))

    def json(self) -> str:
        return json.dumps(self.plain, allow_nan=False)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


Action = Callable[[Workspace, str], Reply]


@dataclass(frozen=True)
class Command:
    group: str
    usage: str  # its name, then its arguments, with the optional ones in brackets
    about: str
    action: Action
    words: Callable[[Workspace], Sequence[str]] | None = None  # what can follow it, for completion

    @property
    def name(self) -> str:
        return self.usage.split()[0]

    def __call__(self, workspace: Workspace, argument: str) -> Reply:
        wanted = self.usage.partition(" ")[2]
        if argument and not wanted:
            raise InputError(f"{self.name} takes nothing after it, but got {quote(argument)}")
        if wanted and not argument and not wanted.startswith("["):
            raise InputError(f"{self.name} needs more: {self.usage}")
        return self.action(workspace, argument)


COMMANDS: dict[str, Command] = {}


def command(
    group: str, usage: str, words: Sequence[str] | Callable[[Workspace], Sequence[str]] = ()
) -> Callable[[Action], Action]:
    """Add a function to the command language. Its docstring is its help."""

    def register(action: Action) -> Action:
        entry = Command(
            group, usage, action.__doc__ or "", action, words if callable(words) else lambda workspace: words
        )
        COMMANDS[entry.name] = entry
        return action

    return register


def unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


def rows_from_columns(columns: Mapping[str, NDArray[Any]]) -> list[dict[str, Any]]:
    values = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in values]
