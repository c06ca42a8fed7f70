"""Work kept in the user's state folder as it is done, so that no crash, hang-up or quit loses it."""

import json
import os
import tempfile
import time
import zlib
from contextlib import suppress
from pathlib import Path
from threading import Event, Lock, Thread

from platformdirs import user_state_path

from gdtui.debugger import files
from gdtui.debugger.saved import SUFFIX, document, writing
from gdtui.debugger.workspace import Workspace
from gdtui.errors import InputError, quote

DELAY = 2.0  # seconds from a change until it is written, so that a burst of keys is written once
KEPT = 100  # files; an older one goes only if newer ones hold work on all that it does


def folders() -> list[Path]:
    """The state folder, and the one that stands in when that cannot be written."""
    usual = user_state_path("gdtui")
    with suppress(OSError):  # there may be no temporary folder either
        return [usual, Path(tempfile.gettempdir(), f"gdtui-{zlib.crc32(os.fsencode(usual)):08x}")]
    return [usual]


def _is_ours(folder: Path) -> bool:
    """Anyone can make a folder of that name among the temporary ones."""
    return os.name != "posix" or folder.lstat().st_uid == os.getuid()


def _own_folders() -> list[Path]:
    usual, *others = folders()
    return [usual, *(folder for folder in others if folder.exists() and _is_ours(folder))]


def is_own(path: Path) -> bool:
    """Whether this is an autosave of the user's, and so not a file that someone has handed on."""
    return any(path.resolve().parent == folder.resolve() for folder in _own_folders())


class Autosave:
    """Writes one file for this sitting, on a thread of its own, whenever the work has changed."""

    def __init__(self, workspace: Workspace) -> None:
        self.path: Path | None = None
        self._work = workspace
        self._name = f"{time.strftime('%Y-%m-%d-%H%M%S')}-{os.urandom(4).hex()}{SUFFIX}"
        self._latest: writing.Snapshot | None = None
        self._changed, self._writing = Event(), Lock()
        self._closed = False
        workspace.on_change = self._note_change
        workspace.descent.subscribe(lambda state: self._note_change())  # for the steps of a long move
        Thread(target=self._keep_up, name="gdtui-autosave", daemon=True).start()

    @property
    def displaced(self) -> bool:
        """Whether the work is kept outside the state folder."""
        return self.path is not None and self.path.parent != folders()[0]

    def close(self) -> Path | None:
        """Write the work as it now stands, and say where. Work in which nothing was done is not kept."""
        with self._writing:
            self._closed = True
            if self._latest:
                self._write(writing.snapshot(self._work))
        if self.path:
            with suppress(OSError):
                _prune(self.path.parent)
        return self.path

    def discard(self) -> None:
        """For a list of commands that has come to its end, and so can be run again."""
        with self._writing:
            self._closed = True
            if self.path:
                self.path.unlink(missing_ok=True)

    def _note_change(self) -> None:
        self._latest = writing.snapshot(self._work)
        self._changed.set()

    def _keep_up(self) -> None:
        while self._changed.wait() and not self._closed:
            time.sleep(DELAY)
            self._changed.clear()
            with self._writing, suppress(InputError):  # `close` tries again, and reports it
                if self._latest and not self._closed:
                    self._write(self._latest)

    def _write(self, taken: writing.Snapshot) -> None:
        content, problems = writing.encode(taken, for_resume=True), []
        for folder in folders():
            try:
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                if folder != folders()[0] and not _is_ours(folder):
                    raise InputError(f"{quote(folder)} belongs to someone else")
                files.replace(folder / self._name, content, mode=0o600)
            except OSError as error:
                problems.append(f"cannot write {quote(folder)}: {error.strerror}")
            except InputError as error:
                problems.append(str(error))
            else:
                self.path = folder / self._name
                return
        raise InputError(f"the work could not be kept: {'; '.join(problems)}")


def _newest_first(places: list[Path]) -> list[Path]:
    times = {}
    for folder in places:
        for path in folder.glob(f"????-??-??-*{SUFFIX}"):
            with suppress(OSError):  # another sitting may have just deleted it
                times[path] = path.stat().st_mtime_ns
    return sorted(times, key=times.__getitem__, reverse=True)


def _worked_on(path: Path) -> set[str]:
    """The tables, examples and code that a saved file has runs on."""
    with suppress(OSError, *document.DAMAGE), path.open("rb") as file:
        *_, third_line = file.readline(), file.readline(), file.readline()
        if third_line.startswith(b'"on": '):
            return set(json.loads(third_line.removeprefix(b'"on": ').rstrip(b",\n")))
        return set(document.decode(path.read_bytes())["on"])
    return set()


def _prune(folder: Path) -> None:
    paths = _newest_first([folder])
    if len(paths) <= KEPT:
        return
    covered: set[str] = set()
    for age, path in enumerate(paths):
        names = _worked_on(path)
        if age >= KEPT and names and names <= covered:
            path.unlink(missing_ok=True)
        covered |= names


def latest(identity: str | None) -> str:
    """The newest file: of all, or of those with runs on this table, example, script or code."""
    for path in _newest_first(_own_folders()):
        if identity is None or identity in _worked_on(path):
            return str(path)
    if identity is None:
        raise InputError("there is no work to resume")
    raise InputError(f"there is no work on {quote(os.path.basename(identity))} to resume")
