"""From a saved file to a workspace. Reading one runs no code, unless the user names that code again."""

import os
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np

from gdtui.debugger.opening import model_without_data
from gdtui.debugger.origin import Origin, code_fingerprint, file_stamp
from gdtui.debugger.saved import autosave, document, expressions
from gdtui.debugger.saved.document import Json, unpack
from gdtui.debugger.saved.timelines import read_runs
from gdtui.debugger.workspace import Workspace
from gdtui.engine.arrays import Floats
from gdtui.engine.data import Data
from gdtui.engine.descent import Descent
from gdtui.engine.inputs import table_problem
from gdtui.engine.models.function import Function
from gdtui.engine.problem import Problem
from gdtui.engine.run import Run
from gdtui.errors import InputError, quote
from gdtui.figures import counted
from gdtui.tables.reader import read_table
from gdtui.tables.table import Progress, Source

if TYPE_CHECKING:
    from gdtui.debugger.saved.recording import Recording


class Unavailable(InputError):
    """The file is whole, but a table or some code that it refers to is not as it was."""


def load(name: str, code: str | None, progress: Progress | None = None) -> Workspace:
    path = Path(os.path.expanduser(name))
    try:
        raw = path.read_bytes()
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {quote(name)}: {getattr(error, 'strerror', error)}") from None
    try:
        workspace = _Reader(path, code, progress, []).workspace(document.decode(raw))
    except document.NewerFormat as error:
        raise InputError(f"{quote(name)} {error}") from None
    except Unavailable as error:
        raise InputError(f"{quote(name)} cannot be opened: {error}") from None
    except document.DAMAGE:
        raise InputError(f"{quote(name)} is damaged, or is not a file that gdtui saved; it was left as it is") from None
    workspace.files[path.resolve()] = zlib.crc32(raw)
    return workspace


def notes_on(workspace: Workspace) -> list[str]:
    """What a user should know of the recordings and the Python that were opened."""
    notes = expressions.waiting_note(workspace)
    if workspace.origin.script and not workspace.script:
        recording = cast("Recording", workspace.descent.timeline)
        share = f"{len(recording.records):,} of its steps" if recording.has_gaps else "every step"
        name, last = quote(workspace.origin.name), recording.reached
        notes.insert(0, f"This is a recording of {name}, with {share} up to step {last:,}. {recording.advice}")
    return notes


@dataclass
class _Reader:
    path: Path
    code: str | None
    progress: Progress | None
    warnings: list[str]

    def workspace(self, content: Json) -> Workspace:
        runs: dict[int, Run] = {}
        origins: dict[Problem, Origin] = {}
        set_aside: list[Json] = []
        reasons: list[Unavailable] = []
        is_own = autosave.is_own(self.path)
        for entry in content["sources"]:
            if entry.get("script"):
                from gdtui.debugger.saved import scripts

                origin = _origin(entry)
                found, warnings = scripts.read_runs(entry, origin, is_own)
                runs |= found
                origins |= {run.problem: origin for run in found.values()}
                self.warnings += warnings
                continue
            try:
                problem, origin = self._problem(entry)
                found = read_runs(entry, problem)
                if origin.code:
                    self._check_code(entry, origin, list(found.values()))
            except Unavailable as reason:
                set_aside.append(entry)
                reasons.append(reason)
                self.warnings.append(
                    f"Left closed: {counted(len(entry['runs']), 'run')} on {quote(entry['name'])}, because {reason}. "
                    "Saving keeps what is closed."
                )
            else:
                runs |= found
                origins[problem] = origin
        if reasons and not runs:
            raise reasons[0]
        places = sorted(runs)
        current = places.index(content["current"]) if content["current"] in places else len(places) - 1
        workspace = Workspace(Descent.of([runs[place] for place in places], current), origins)
        workspace.set_aside, workspace.warnings = set_aside, self.warnings
        python = content.get("python", [])
        for point in content["breakpoints"]:
            workspace.breakpoints[int(point["number"])] = expressions.read(point["condition"], python, is_own)
        workspace.watches = [expressions.read(text, python, is_own) for text in content["watches"]]
        workspace.display.parameter = max(int(content["look"]["parameter"]), 0)
        workspace.display.view = str(content["look"]["view"])
        return workspace

    def _problem(self, entry: Json) -> tuple[Problem, Origin]:
        origin = _origin(entry)
        gradient = None
        if entry["code"]:
            from gdtui.analysis.code.stepping import OwnCost, load_code

            if self.code is None:
                raise Unavailable(f"it needs the code in {quote(entry['code'])}; to run that, give --code again")
            try:
                own = load_code(self.code)
            except InputError as error:
                raise Unavailable(f"its code fails: {error}") from None
            origin = replace(origin, code=self.code, code_sha256=code_fingerprint(self.code))
            if isinstance(own, OwnCost) == ("table" in entry):
                raise Unavailable(f"it was made with another kind of code than {quote(self.code)}")
            if isinstance(own, OwnCost):
                if len(own.start) != len(entry["runs"][0]["start"]["theta"]):
                    raise _changed_code(self.code)
                return Problem(fixed=Function(own.cost, own.start, own.gradient)), origin
            gradient = own.gradient
        if origin.source is None:
            return Problem(fixed=model_without_data(origin) if entry["segments"] else None), origin
        table = entry["table"]
        if "values" in table:
            values = _finite(table["values"])
            data = Data(values[:, :-1], values[:, -1], table["features"], table["target"], table.get("labels", ()))
            self._compare_with_file(data, origin)
        else:
            data, origin = self._large_table(table, origin)
        data.factor = _finite(table["compressed"]).reshape(-1, data.width + 2)
        return table_problem(data, gradient), origin

    def _compare_with_file(self, data: Data, origin: Origin) -> None:
        if not (origin.source and origin.path and os.path.isfile(origin.path)):
            return
        if file_stamp(origin.path) == origin.stamp:
            return
        if self._read_again(origin.source, data.features, data.target, data.fingerprint) is None:
            self.warnings.append(
                f"{quote(origin.name)} has changed since this work was saved. These runs use the old rows; "
                f"'open {origin.path}' starts on the new ones."
            )

    def _large_table(self, table: Json, origin: Origin) -> tuple[Data, Origin]:
        """From its own path, or from beside the saved file."""
        assert origin.source is not None
        beside = self.path.resolve().with_name(os.path.basename(origin.source.name.replace("\\", "/")))
        paths = [path for path in dict.fromkeys([origin.source.name, str(beside)]) if os.path.isfile(path)]
        for path in paths:
            source, stamp = replace(origin.source, name=path), file_stamp(path)
            if data := self._read_again(source, table["features"], table["target"], table["sha256"]):
                return data, replace(origin, source=source, path=path, stamp=stamp)
        what = "has changed since it was saved" if paths else "is gone"
        raise Unavailable(f"its table {quote(origin.source.name)} {what}")

    def _read_again(self, source: Source, features: tuple[str, ...], target: str, fingerprint: str) -> Data | None:
        """The saved columns of a file, if they still hold the same numbers."""
        # Named as well, since the default choice of columns may differ from that of the version which saved them.
        for choice in (replace(source, target=target), replace(source, target=target, features=tuple(features))):
            try:
                table = read_table(choice, self.progress)
            except InputError:
                continue
            if set(features) <= set(table.features):
                columns = [table.features.index(feature) for feature in features]
                data = Data(table.x[:, columns], table.y, features, target, table.labels)
                return data if data.fingerprint == fingerprint else None
        return None

    def _check_code(self, entry: Json, origin: Origin, runs: list[Run]) -> None:
        """Code can change without its file doing so, by way of an import. So its numbers are what is compared."""
        if not all(segment.reproduces() for run in runs for segment in run.timeline.replayed.segments):
            raise _changed_code(origin.code)
        if entry["code_sha256"] not in (None, origin.code_sha256):
            self.warnings.append(
                f"{quote(origin.code)} has changed since this work was saved, but gave the same numbers where tried."
            )


def _changed_code(code: str | None) -> Unavailable:
    return Unavailable(f"the code in {quote(code)} has changed since it was saved, and now gives other numbers")


def _finite(packed: Json) -> Floats:
    values = unpack(packed)
    if not np.isfinite(values).all():
        raise ValueError("a number is not finite")
    return values


def _origin(entry: Json) -> Origin:
    source = None
    if choices := entry["source"]:
        choices = {key: tuple(value) if isinstance(value, list) else value for key, value in choices.items()}
        source = Source(**choices | {"name": entry["path"] or choices["name"]})
    return Origin(
        str(entry["name"]),
        source,
        entry["formula"],
        rows_dropped=int(entry["rows_dropped"]),
        notes=tuple(map(str, entry["notes"])),
        path=entry["path"],
        stamp=entry["stamp"],
        script=str(entry["script"]) if entry.get("script") else None,
    )
