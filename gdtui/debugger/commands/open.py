"""Commands that start a run on other data, beside the runs that there are."""

import os
import re
import shlex
from dataclasses import asdict, replace
from typing import Any

from gdtui.analysis.first_look import first_look
from gdtui.debugger.commands.registry import Reply, command, unquoted
from gdtui.debugger.opening import TABLE_OPTIONS, open_run
from gdtui.debugger.origin import is_script
from gdtui.debugger.reports import state_reply
from gdtui.debugger.saved import is_saved
from gdtui.debugger.workspace import Workspace
from gdtui.engine.run import Run
from gdtui.engine.settings import SETTINGS, START
from gdtui.engine.timelines.replayed import Replayed
from gdtui.errors import InputError, quote, unknown
from gdtui.tables.choice import find_name
from gdtui.tables.examples import EXAMPLES

OPTIONS = [name.replace("_", "-") for name in (*SETTINGS, *START, *TABLE_OPTIONS, "formula")]
"""Those that a command can give. `--code` is not among them, so that a lesson or a script cannot run code."""
FLAGS = {"-y": "target", "-x": "features"} | {f"--{option}": option.replace("-", "_") for option in OPTIONS}


def opened(workspace: Workspace, name: str | None, options: dict[str, Any]) -> Reply:
    workspace.add(*open_run(name, options, workspace.loading))
    return state_reply(workspace, " ".join([*workspace.origin.notes, *first_look(workspace.descent)]))


def reread(workspace: Workspace, option: str, value: str) -> Reply:
    """The same table and settings, with one choice about the table changed."""
    source = workspace.origin.source
    if source is None or not workspace.origin.can_be_reread:
        raise InputError(f"{option} can be set only for a table that can be read again")
    choices = asdict(source) | ({"features": None} if option == "target" else {}) | {option: value}
    del choices["classes"], choices["two_classes"]  # the cost decides that
    if option == "missing":  # it adds one, as on the command line
        choices[option] = (*source.missing, value)
    kept = vars(workspace.descent.settings) | {"alpha": None, "code": workspace.origin.code}
    return opened(workspace, choices.pop("name"), choices | kept)


def _words(text: str) -> list[str]:
    """Split at spaces outside quotes. A backslash stays as it is, since Windows' paths are full of them."""
    if os.path.exists(os.path.expanduser(text)) or not re.search(r"['\"]|\s-\w|\s--", text):
        return [text]
    words = shlex.shlex(text, posix=True)
    words.whitespace_split, words.commenters, words.escape = True, "", ""
    try:
        return list(words)
    except ValueError as error:
        raise InputError(f"cannot read what follows 'open': {error}") from None


def _options(words: list[str]) -> dict[str, Any]:
    for flag in words[::2]:
        if flag not in FLAGS:
            raise unknown("option", flag, FLAGS)
    if len(words) % 2:
        raise InputError("each option of 'open' needs a value")
    pairs = [(FLAGS[flag], value) for flag, value in zip(words[::2], words[1::2], strict=True)]
    return dict(pairs) | {"missing": [value for option, value in pairs if option == "missing"]}


def _open_saved(workspace: Workspace, name: str) -> Reply:
    from gdtui.debugger.saved.reading import load, notes_on

    saved = load(name, None, workspace.loading)
    conditions, watched = {each.text for each in workspace.breakpoints.values()}, {w.text for w in workspace.watches}
    saved.breakpoints = {number: each for number, each in saved.breakpoints.items() if each.text not in conditions}
    saved.watches = [watch for watch in saved.watches if watch.text not in watched]
    workspace.merge(saved)
    notes = ["Opened the saved runs, beside those that were here.", *saved.warnings, *notes_on(saved)]
    return state_reply(workspace, " ".join(notes))


@command("Change", "open SOURCE [-y TARGET] [-x A,B]", list(EXAMPLES))
def open_(workspace: Workspace, text: str) -> Reply:
    """Open a built-in example, a table or a saved file, beside the runs that there are."""
    name, *words = _words(text)
    if name == "-":
        raise InputError("a pipe can be read only at the start, as in 'gdtui run -'")
    if is_script(name):
        raise InputError(f"a script is run only when it is named on the command line: gdtui {shlex.quote(name)}")
    if is_saved(name):
        return _open_saved(workspace, name)
    return opened(workspace, name, _options(words))


def _columns(workspace: Workspace) -> tuple[str, ...]:
    table = workspace.descent.run.problem.data
    return table.features if table else ()


@command("Change", "drop COLUMN", _columns)
def drop(workspace: Workspace, name: str) -> Reply:
    """Start a new run without one of the features."""
    descent = workspace.descent
    table, name = descent.run.problem.data, name if name in _columns(workspace) else unquoted(name)
    if table and table.features != workspace.features:  # its columns are not its weights
        column = find_name("column", name, table.features)
    else:
        column = workspace.index(name, columns_first=True)
        if not descent.model.parameters.is_weight(column):
            raise InputError("b is not a column; 'set bias off' removes it")
    run = Run(Replayed.from_options(descent.run.problem.without(column), vars(descent.settings)))
    note = f"Dropped {quote(_columns(workspace)[column])}."
    workspace.add(run, replace(workspace.origin, notes=(note,)))
    return state_reply(workspace, note)
