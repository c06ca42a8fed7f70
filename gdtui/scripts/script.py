"""A user's script: how to run it, and the descents that are found in it."""

import os
import shutil
import sys
import tempfile
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from gdtui.engine.interrupt import CheckCancel
from gdtui.errors import InputError, quote
from gdtui.scripts.child import Child, Lost
from gdtui.scripts.recorder.channel import Message
from gdtui.scripts.recorder.source import Source

PATIENCE = 30.0  # seconds
Plan = dict[str, Any]
_OPEN: "weakref.WeakSet[Script]" = weakref.WeakSet()


def default_python() -> str:
    """That of the active virtual or conda environment, or else our own."""
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        if prefix := os.environ.get(variable):
            folders = os.pathsep.join(os.path.join(prefix, name) for name in ("bin", "Scripts", ""))
            if python := shutil.which("python", path=folders):
                return python
    return sys.executable


@dataclass(frozen=True)
class Launch:
    path: str
    python: str = field(default_factory=default_python)
    arguments: Sequence[str] = ()
    line: int | None = None  # of the loop
    patience: float = PATIENCE
    directory: str = field(default_factory=os.getcwd)


class Script:
    """The files as they were when it was opened. It has one child that records, and one for all other questions."""

    def __init__(self, launch: Launch) -> None:
        self.launch, self.name = launch, os.path.basename(launch.path)
        self.folder = tempfile.mkdtemp(prefix="gdtui-")
        self._remove = weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)
        self.sources: dict[str, Source] = {}
        self.notes: list[str] = []
        self._children: dict[str, tuple[Child, Message | None]] = {}
        self._awaited: int | None = None  # the first step of a recording that was ordered, and not waited for
        self._descents: tuple[list[Plan], str] | None = None
        _OPEN.add(self)

    def rest(self, only: str = "") -> None:
        """End its children, or the one in this role. Others are started when they are needed."""
        for role, (child, _) in list(self._children.items()):
            if only in ("", role):
                child.close()

    def close(self) -> None:
        self.rest()
        self._remove()

    def _start(self, job: Message) -> Child:
        launch = self.launch
        common = {"files": [*self.sources] or [launch.path], "folder": self.folder, "directory": launch.directory}
        return Child(launch.python, common | {"arguments": list(launch.arguments)} | job, launch.patience)

    def ask(self, role: str, job: Message, order: Message, check_cancel: CheckCancel) -> Message:
        """The child in this role is kept for as long as it is asked about the same job."""
        child, its_job = self._children.get(role, (None, None))
        is_recording, is_ordered = role == "record", False
        if is_recording and child and self._awaited is not None:
            is_ordered = child.is_open and its_job == job and self._awaited == order["first"]
            if not is_ordered:
                child.close()
        if child and child.is_open and its_job is None:
            child.tell(job)
        elif not (child and child.is_open and its_job == job):
            if child:
                child.close()
            child = self._start(job)
        self._children[role] = child, job
        if not is_ordered:
            child.tell(order)
        if is_recording:
            self._awaited = order["first"]
        report = child.hear(check_cancel, is_kept=is_recording)  # or Esc would cost a slow script all its steps
        if is_recording:
            self._awaited = None
        if report.get("lost"):
            why = f": {told(report['failure'])}" if report["failure"] else ""
            raise Lost(f"{self.name} did not reach its loop when it was run again{why}")
        return report

    def find(self, check_cancel: CheckCancel) -> Plan:
        """The first descent that runs, or the first in the loop that was asked for."""
        child = self._start({"line": self.launch.line})
        report = child.hear(check_cancel)
        failure, beside = report["failure"] or {}, os.path.dirname(self.launch.path)
        if not report["plan"]:
            child.close()
            if failure.get("no_file") and self.launch.directory != beside:
                self.launch = replace(self.launch, directory=beside)
                self.notes.append("It runs in its own folder, since it finds its files only there.")
                return self.find(check_cancel)
            raise InputError(self._why_none(failure))
        self._children["record"] = child, None
        self.sources = {path: Source(path, text) for path, text in report["texts"].items()}
        self.sources[self.launch.path].cells = dict(report["cells"])
        self.notes += report["skipped"]
        if report["seeded"]:
            self.notes.append("Its random numbers had no seed, so they were given one.")
        return dict(report["plan"])

    def _why_none(self, failure: Message) -> str:
        if missing := failure.get("missing"):
            return (
                f"{failure['place']} needs the package {quote(missing.partition('.')[0])}, which {self.launch.python} "
                "does not have; install it there, or name another Python with --python"
            )
        if failure and not failure["place"]:
            return str(failure["text"])
        if failure and not failure.get("exited"):
            return f"{self.name} stopped before any descent: {told(failure)}"
        where = self.name if self.launch.line is None else f"a loop at line {self.launch.line} of {self.name}"
        why = told(failure) if failure else "no loop that ran moves a value by an amount worked out from that value"
        return f"no descent was found in {where}: {why}. For a file of functions, use --code"

    def descents(self, check_cancel: CheckCancel) -> tuple[list[Plan], str]:
        """All of them, in the order in which they run, and why there may be more."""
        if self._descents is None:
            self._descents = self._list(check_cancel)
        return self._descents

    def _list(self, check_cancel: CheckCancel) -> tuple[list[Plan], str]:
        child, plans = self._start({"list": True}), []
        try:
            while "done" not in (report := child.hear(check_cancel)):
                if report["files"] == [*self.sources]:
                    plans.append(report["plan"])
        except Lost as error:
            return plans, str(error)
        finally:
            child.close()
        return plans, told(report["failure"]) if report["failure"] else ""


def told(failure: Message) -> str:
    said = f", after saying {quote(failure['said'])}" if failure.get("said") else ""
    return ": ".join(filter(None, (failure["place"], failure["text"]))) + said


def close_all() -> None:
    """For a program that ends without Python's own tidying up."""
    for script in list(_OPEN):
        script.close()
