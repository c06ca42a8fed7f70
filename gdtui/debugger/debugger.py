"""The command language: a line of text in, a reply out. Every interface goes through here."""

import os
import re
import shlex
from importlib import import_module
from typing import TYPE_CHECKING, Any

from gdtui.analysis.first_look import first_look
from gdtui.debugger import commands
from gdtui.debugger.commands.open import OPTIONS
from gdtui.debugger.commands.registry import COMMANDS, Command, Reply
from gdtui.debugger.opening import open_run
from gdtui.debugger.origin import code_file, identity, is_script
from gdtui.debugger.saved import is_saved
from gdtui.debugger.workspace import Workspace
from gdtui.engine.descent import Descent
from gdtui.engine.interrupt import Interrupt, Interrupted
from gdtui.errors import InputError, quote, unknown
from gdtui.tables.table import Progress

if TYPE_CHECKING:
    import pandas as pd

commands.load_all()

GROUPS = ("Lesson", "Move", "Change", "Stop", "Look", "Runs", "Keep", "Screen")
FOR_SCRIPTS = ("python", "loop", "wait", "arguments")
SHORT = {
    "s": "step",
    "c": "continue",
    "b": "break",
    "p": "print",
    "h": "help",
    "?": "help",
    "q": "quit",
    "exit": "quit",
}


class Debugger:
    """Runs commands on a built-in example, a table, a DataFrame, a script or a saved file.

    The keywords are the SETUP options. In a notebook, it shows its screen.
    """

    def __init__(
        self,
        source: "str | os.PathLike[str] | pd.DataFrame | None" = None,
        progress: Progress | None = None,
        **setup: Any,
    ) -> None:
        name, frame = None, None
        if isinstance(source, str | os.PathLike):
            name = os.fspath(source)
        elif hasattr(source, "columns") and hasattr(source, "iloc"):
            frame = source
        elif source is not None:
            raise InputError(f"the source must be a name, a path or a pandas DataFrame, not a {type(source).__name__}")
        for_script = {key: value for key in FOR_SCRIPTS if (value := setup.pop(key, None)) not in (None, ())}
        if for_script and not (name and is_script(name)):
            option = next(iter(for_script)).replace("arguments", "")
            raise InputError(f"{quote('--' + option)} is for a script, as in 'gdtui train.py'")
        wanted, named = None, name
        if setup.pop("resume", False):
            from gdtui.debugger.saved import autosave

            if name or setup.get("code"):
                wanted = identity(name or code_file(setup["code"]))
            name = autosave.latest(wanted)
        if name and named and wanted and is_script(named):
            self._resume_script(name, named, setup | for_script, progress)
        elif name and is_saved(name):
            from gdtui.debugger.saved.reading import load, notes_on

            code = setup.pop("code", None)
            if given := [option for option, value in setup.items() if value not in (None, ())]:
                option = given[0].replace("_", "-")
                raise InputError(
                    f"saved work has its own setup, so {quote('--' + option)} cannot be given; use 'set {option}'"
                )
            self.workspace = load(name, code, progress)
            if wanted:
                self._turn_to(wanted)
            self.workspace.warnings += notes_on(self.workspace)
        elif name and is_script(name):
            from gdtui.debugger.scripts import launch_of, open_script

            interrupt = Interrupt()
            run, origin = open_script(launch_of(name, setup | for_script), interrupt.check)
            self.workspace = Workspace(Descent.of([run]), {run.problem: origin})
            self.descent.interrupt = interrupt
        else:
            run, origin = open_run(name, setup, progress, frame)
            self.workspace = Workspace(Descent.of([run]), {run.problem: origin})
            self.workspace.warnings = first_look(self.descent)
        self.commands = COMMANDS | {
            "help": Command(
                "Look",
                "help [COMMAND]",
                "List the commands, or explain one.",
                self._help,
                lambda workspace: list(self.commands),
            )
        }
        self.last_move = "step"

    def _resume_script(self, saved: str, script: str, setup: dict[str, Any], progress: Progress | None) -> None:
        from gdtui.debugger.saved.reading import load, notes_on
        from gdtui.debugger.saved.resuming import resume

        self.workspace = load(saved, None, progress)
        self._turn_to(identity(script))
        try:
            resume(self.workspace, script, {key: value for key, value in setup.items() if value not in (None, ())})
        except InputError as error:
            raise InputError(f"{error}. What was recorded opens with: gdtui {shlex.quote(saved)}") from None
        self.workspace.warnings += notes_on(self.workspace)

    def _turn_to(self, wanted: str) -> None:
        """The work may have ended on other data than the user asks for."""
        workspace = self.workspace
        runs = [run for run in workspace.descent.runs if wanted in workspace.origins[run.problem].identities]
        if runs and workspace.descent.run not in runs:
            workspace.descent.enter(runs[-1])

    @property
    def descent(self) -> Descent:
        return self.workspace.descent

    def _repr_html_(self) -> str:
        """For a notebook. It is found by name, like the views, so that this layer needs no screen until then."""
        return str(import_module("gdtui.tui.notebook").as_html(self.workspace))

    def _repr_pretty_(self, printer: Any, is_cycle: bool) -> None:
        """For IPython in a terminal."""
        printer.text(import_module("gdtui.tui.notebook").as_text(self.workspace))

    def find(self, name: str) -> Command:
        name = SHORT.get(name.lower(), name.lower())
        if name in self.commands:
            return self.commands[name]
        if name.replace("_", "-") in (*OPTIONS, "w"):
            raise InputError(f"unknown command {quote(name)}; did you mean 'set {name}'?")
        raise unknown("command", name, self.commands)

    def execute(self, line: str) -> Reply:
        """Run one command. An empty line repeats the last move. Bad input raises InputError and changes nothing."""
        name, *rest = (line.strip() or self.last_move).split(maxsplit=1)
        argument = "".join(rest)
        found, workspace = self.find(name), self.workspace
        try:
            with self.descent.interrupt.listening():
                reply = found(workspace, argument)
        except Interrupted:
            self.descent.interrupt.clear()
            return Reply("message", {"stopped": "interrupted"}, "Interrupted.")
        if found.group == "Move" and found.name not in ("goto", "reset"):
            self.last_move = f"{found.name} {argument}"
        if found.group in ("Move", "Change", "Runs") and reply.kind == "state" and found.name != "phase":
            workspace.display.cursor = None
            is_on_a_line = found.name == "finding" or reply.data.get("stopped") == "exploded"  # of a script
            if not is_on_a_line:
                workspace.display.phase = 0
            if found.group == "Move":
                workspace.display.playing = False
        changed = found.group in ("Move", "Change", "Runs", "Stop") and reply.kind not in ("setup", "runs")
        if changed or found.name in ("watch", "unwatch"):
            workspace.on_change()
        return reply

    def complete(self, line: str) -> list[str]:
        """The whole lines that this one could grow into by finishing its last word."""
        name, space, argument = line.lstrip().partition(" ")
        if not space:
            return sorted(other for other in self.commands if other.startswith(name))
        found = self.commands.get(SHORT.get(name, name))
        started = re.split(r"[\s(<>=*/+,]", argument)[-1]
        words = list(found.words(self.workspace)) if found and found.words else []
        if found and found.name in ("open", "save", "export"):
            from glob import escape, glob

            started = argument
            words += sorted(path + os.sep if os.path.isdir(path) else path for path in glob(escape(argument) + "*"))
        return [line + word[len(started) :] for word in dict.fromkeys(words) if word.startswith(started)]

    def _help(self, workspace: Workspace, name: str) -> Reply:
        chosen = [self.find(name)] if name else sorted(self.commands.values(), key=lambda c: GROUPS.index(c.group))
        return Reply("help", {"commands": [{"group": c.group, "usage": c.usage, "about": c.about} for c in chosen]})
