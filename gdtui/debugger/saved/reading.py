"""From a saved file to a workspace. Reading one runs no code, unless the user names that code again."""

import os
import re
import zlib
from collections.abc import Iterator, Set
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from gdtui.debugger.opening import Origin, code_fingerprint, file_stamp, surface_of
from gdtui.debugger.saved import document
from gdtui.debugger.saved.document import Json, unpack
from gdtui.debugger.workspace import Workspace
from gdtui.engine.batches import Schedule
from gdtui.engine.data import Data
from gdtui.engine.descent import Descent
from gdtui.engine.optimizers import OPTIMIZERS, Floats
from gdtui.engine.run import Run, Subject
from gdtui.engine.segment import Segment
from gdtui.engine.settings import Settings
from gdtui.engine.surface import Surface
from gdtui.engine.trace import Trace
from gdtui.errors import InputError, quote
from gdtui.expressions import parse
from gdtui.figures import counted
from gdtui.tables.reader import read_table
from gdtui.tables.table import Progress, Source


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


@dataclass
class _Reader:
    path: Path
    code: str | None
    progress: Progress | None
    warnings: list[str]

    def workspace(self, content: Json) -> Workspace:
        runs: dict[int, Run] = {}
        origins: dict[Subject, Origin] = {}
        set_aside: list[Json] = []
        reasons: list[Unavailable] = []
        for entry in content["sources"]:
            try:
                subject, origin = self._subject(entry)
                found = _runs(entry, subject)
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
                origins[subject] = origin
        if reasons and not runs:
            raise reasons[0]
        places = sorted(runs)
        current = places.index(content["current"]) if content["current"] in places else len(places) - 1
        workspace = Workspace(Descent.of([runs[place] for place in places], current), origins)
        workspace.set_aside, workspace.warnings = set_aside, self.warnings
        for point in content["breakpoints"]:
            workspace.breakpoints[int(point["number"])] = parse(point["condition"], _AnyName())
        workspace.watches = [parse(text, _AnyName()) for text in content["watches"]]
        workspace.display.parameter, workspace.display.view = (
            max(int(content["look"]["parameter"]), 0),
            str(content["look"]["view"]),
        )
        return workspace

    def _subject(self, entry: Json) -> tuple[Subject, Origin]:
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
                if len(own.start) != len(entry["runs"][0]["home"]["theta"]):
                    raise _changed_code(self.code)
                return Subject(Surface(own.cost, own.start, own.gradient)), origin
            gradient = own.gradient
        if origin.source is None:
            return Subject(surface_of(origin)), origin
        table = entry["table"]
        if "values" in table:
            values = _finite(table["values"])
            data = Data(values[:, :-1], values[:, -1], table["features"], table["target"])
            self._compare_with_file(data, origin)
        else:
            data, origin = self._large_table(table, origin)
        data.factor = _finite(table["compressed"]).reshape(-1, data.width + 2)
        return Subject(data, gradient), origin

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
                data = Data(table.x[:, columns], table.y, features, target)
                return data if data.fingerprint == fingerprint else None
        return None

    def _check_code(self, entry: Json, origin: Origin, runs: list[Run]) -> None:
        """Code can change without its file doing so, by way of an import. So its numbers are what is compared."""
        if not all(segment.reproduces() for run in runs for segment in run.segments):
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
    )


def _runs(entry: Json, subject: Subject) -> dict[int, Run]:
    schedules: dict[int, Schedule] = {}
    segments = []
    for saved in entry["segments"]:
        settings = Settings().changed(saved["settings"])
        if saved["schedule"] not in schedules:
            schedules[saved["schedule"]] = _schedule(entry["schedules"][saved["schedule"]], subject, settings)
        problem, steps, log = subject.problem(settings), np.array(saved["steps"], np.int64), _finite(saved["records"])
        width = 2 * problem.size + 2 + OPTIMIZERS[settings.optimizer].memory_size(problem.size)
        if (
            log.shape != (len(steps), width)
            or (np.diff(steps) <= 0).any()
            or steps[0] < schedules[saved["schedule"]].step
        ):
            raise ValueError("the records do not fit the settings")
        segments.append(Segment(problem, settings, schedules[saved["schedule"]], Trace(steps, log, problem.size)))
    runs = {}
    for saved in entry["runs"]:
        home = Settings().changed(saved["home"]["settings"]), np.array(saved["home"]["theta"], float)
        if home[1].shape != (subject.problem(home[0]).size,) or not np.isfinite(home[1]).all():
            raise ValueError("the starting line does not fit its settings")
        parts = [segments[k] for k in saved["segments"]]
        run = Run(subject, home, parts, int(saved["position"]), int(saved["end"]))
        starts = [part.start for part in parts]
        in_order = starts[0] == 0 and starts == sorted(set(starts))
        if not in_order or not 0 <= run.position <= run.end <= parts[-1].reached:
            raise ValueError("the run does not fit its records")
        runs[int(saved["place"])] = run
    return runs


def _schedule(saved: Json, subject: Subject, settings: Settings) -> Schedule:
    schedule = subject.schedule(settings, int(saved["step"]), int(saved["epoch"]))
    if schedule.shuffles:
        for epoch, state in saved["generators"]:
            schedule.shuffles.bookmark(int(epoch), state)
    return schedule


class _AnyName(Set[str]):
    """The names of any run at all: a breakpoint may have been made for another one than the current."""

    def __contains__(self, name: object) -> bool:
        return bool(re.fullmatch(r"step|epoch|alpha|(prev_)?cost|mse|accuracy|grad_norm|d?(b|w(\[\d+])?)", str(name)))

    def __iter__(self) -> Iterator[str]:
        return iter(())

    def __len__(self) -> int:
        return 0
