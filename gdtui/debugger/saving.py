"""The .gdtui file, which docs/files.md describes. Reading one runs no code."""

import base64
import hashlib
import json
import os
import re
import zlib
from collections.abc import Iterator, Set
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from gdtui.debugger.opening import Origin, surface_of
from gdtui.debugger.work import Work
from gdtui.engine.batches import Schedule
from gdtui.engine.data import Data
from gdtui.engine.descent import Descent
from gdtui.engine.optimizers import OPTIMIZERS, Floats
from gdtui.engine.run import Run, Subject
from gdtui.engine.segment import Segment
from gdtui.engine.settings import Settings
from gdtui.engine.surface import Surface
from gdtui.engine.trace import Trace, joined
from gdtui.errors import InputError, quote
from gdtui.expressions import parse
from gdtui.tables.examples import EXAMPLES
from gdtui.tables.reader import read_table
from gdtui.tables.table import Progress, Source

FORMAT = 1
SUFFIX = ".gdtui"
SMALL = 250_000  # values; a table up to this size goes into the file

Json = dict[str, Any]


class Unusable(InputError):
    """The file is whole, but something that it refers to is not as it was."""


def is_saved(name: str) -> bool:
    return name.lower().endswith(SUFFIX)


def _pack(values: Floats) -> Json:
    return {"shape": values.shape, "float64": base64.b64encode(values.astype("<f8").tobytes()).decode()}


def _unpack(packed: Json) -> Floats:
    values = np.frombuffer(base64.b64decode(packed["float64"], validate=True), "<f8").reshape(packed["shape"])
    if not np.isfinite(values).all():
        raise ValueError("a number is not finite")
    return values.astype(float)


def _digest(content: Json) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def dump(work: Work) -> bytes:
    descent = work.descent
    subjects = list(dict.fromkeys(run.subject for run in descent.runs))
    owners = {segment: run.subject for run in descent.runs for segment in run.segments}
    segments = list(owners)
    schedules = list(dict.fromkeys(segment.schedule for segment in segments))
    content = {
        "format": FORMAT,
        "state": asdict(descent.state),
        "current": descent.runs.index(descent.run),
        "breakpoints": [{"number": n, "condition": condition.text} for n, condition in work.breakpoints.items()],
        "watches": [watch.text for watch in work.watches],
        "look": {"parameter": work.look.parameter, "view": work.look.view},
        "runs": [
            {
                "segments": [segments.index(segment) for segment in run.segments],
                "position": run.position,
                "end": run.end,
                "home": {"settings": vars(run.home[0]), "theta": run.home[1].tolist()},
            }
            for run in descent.runs
        ],
        "subjects": [_dump_subject(subject, work.origins[subject]) for subject in subjects],
        "schedules": [
            {"step": s.step, "epoch": s.epoch, "generators": s.shuffles.bookmarks() if s.shuffles else []}
            for s in schedules
        ],
        "segments": [
            {"subject": subjects.index(owners[segment]), "schedule": schedules.index(segment.schedule)}
            | _dump_segment(segment, descent)
            for segment in segments
        ],
    }
    content["state"] = json.loads(json.dumps(content["state"]), parse_constant=lambda _: None)
    lines = (
        f"{json.dumps(key)}: {json.dumps(value)}" for key, value in (content | {"sha256": _digest(content)}).items()
    )
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def _dump_segment(segment: Segment, descent: Descent) -> Json:
    marks, step = segment.marks, descent.run.position
    if segment is descent.segment:  # the current record too, for a processor that would replay it differently
        marks = joined([marks.between(0, step - 1), segment.window(step, step), marks.between(step + 1, marks.last)])
    return {"settings": vars(segment.settings), "steps": marks.steps.tolist(), "records": _pack(marks.log)}


def _dump_subject(subject: Subject, origin: Origin) -> Json:
    data, source = subject.source, origin.source
    if not isinstance(data, Data):
        return asdict(origin)
    table = {"features": data.features, "target": data.target, "compressed": _pack(data.factor)}
    if data.table.size <= SMALL or source is None or not (path := _lasting_path(source)):
        return asdict(origin) | {"table": table | {"values": _pack(np.delete(data.table, -2, axis=1))}}
    return asdict(replace(origin, source=replace(source, name=path))) | {
        "table": table | {"sha256": hashlib.sha256(data.table.data).hexdigest()}
    }


def _lasting_path(source: Source) -> str | None:
    """Where another process can read the table again, if anywhere."""
    path = os.path.abspath(os.path.expanduser(source.name))
    private = source.name in ("-", *EXAMPLES) or path.startswith(("/dev/stdin", "/dev/fd/", "/proc/"))
    return path if os.path.isfile(path) and not private else None


def load(name: str, code: str | None, progress: Progress | None = None) -> Work:
    path = Path(os.path.expanduser(name))
    try:
        raw = path.read_bytes()
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {quote(name)}: {getattr(error, 'strerror', error)}") from None
    try:
        content = json.loads(raw)
        if content["format"] > FORMAT:
            raise Unusable(f"has format {content['format']:g}, from a newer gdtui; upgrade to open it")
        if content.pop("sha256") != _digest(content):
            raise ValueError("its checksum does not match")
        work = _load_work(content, path, code, progress)
    except Unusable as error:
        raise InputError(f"{quote(name)} {error}") from None
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError):
        raise InputError(f"{quote(name)} is damaged, or is not a file that gdtui saved; it was left as it is") from None
    work.files[path.resolve()] = zlib.crc32(raw)
    return work


def _load_work(content: Json, path: Path, code: str | None, progress: Progress | None) -> Work:
    origins = dict(_load_subject(entry, path, code, progress) for entry in content["subjects"])
    subjects = list(origins)
    schedules: dict[int, Schedule] = {}
    segments, owners = [], []
    for entry in content["segments"]:
        subject, settings = subjects[entry["subject"]], Settings().changed(entry["settings"])
        if entry["schedule"] not in schedules:
            saved = content["schedules"][entry["schedule"]]
            schedule = schedules[entry["schedule"]] = subject.schedule(
                settings, int(saved["step"]), int(saved["epoch"])
            )
            if schedule.shuffles:
                for epoch, state in saved["generators"]:
                    schedule.shuffles.bookmark(int(epoch), state)
        problem, steps, log = subject.problem(settings), np.array(entry["steps"], np.int64), _unpack(entry["records"])
        width = 2 * problem.size + 2 + OPTIMIZERS[settings.optimizer].memory_size(problem.size)
        if log.shape != (len(steps), width) or (np.diff(steps) <= 0).any():
            raise ValueError("the records do not fit the settings")
        segments.append(Segment(problem, settings, schedules[entry["schedule"]], Trace(steps, log, problem.size)))
        owners.append(subject)
    runs = []
    for entry in content["runs"]:
        home = Settings().changed(entry["home"]["settings"]), np.array(entry["home"]["theta"], float)
        parts = [segments[k] for k in entry["segments"]]
        run = Run(owners[entry["segments"][0]], home, parts, int(entry["position"]), int(entry["end"]))
        if parts[0].start or not 0 <= run.position <= run.end <= parts[-1].reached:
            raise ValueError("the run does not fit its records")
        runs.append(run)
    work = Work(Descent.of(runs, content["current"]), origins)
    work.breakpoints = {int(entry["number"]): parse(entry["condition"], _AnyName()) for entry in content["breakpoints"]}
    work.watches = [parse(text, _AnyName()) for text in content["watches"]]
    work.look.parameter, work.look.view = max(int(content["look"]["parameter"]), 0), str(content["look"]["view"])
    return work


class _AnyName(Set[str]):
    """The names of any run at all: a breakpoint may have been made for another one than the current."""

    def __contains__(self, name: object) -> bool:
        return bool(re.fullmatch(r"step|epoch|alpha|(prev_)?cost|mse|accuracy|grad_norm|d?(b|w(\[\d+])?)", str(name)))

    def __iter__(self) -> Iterator[str]:
        return iter(())

    def __len__(self) -> int:
        return 0


def _load_subject(entry: Json, path: Path, code: str | None, progress: Progress | None) -> tuple[Subject, Origin]:
    choices = entry["source"] and {k: tuple(v) if isinstance(v, list) else v for k, v in entry["source"].items()}
    source, notes = Source(**choices) if choices else None, tuple(map(str, entry["notes"]))
    origin = Origin(
        str(entry["name"]), source, entry["formula"], entry["code"] and code, int(entry["rows_dropped"]), notes
    )
    if not (source or entry["code"]):
        return Subject(surface_of(origin)), origin
    own: Any = None
    if entry["code"]:
        from gdtui.analysis.code.stepping import OwnCost, load_code

        if code is None:
            raise Unusable(f"was made with the code in {quote(entry['code'])}; to run that code, give --code again")
        try:
            own = load_code(code)
        except InputError as error:
            raise Unusable(f"needs its code: {error}") from None
        if isinstance(own, OwnCost) == ("table" in entry):
            raise Unusable(f"was made with another kind of code than {quote(code)}")
        if isinstance(own, OwnCost):
            return Subject(Surface(own.cost, own.start, own.gradient)), origin
    table = entry["table"]
    if "values" in table:
        values = _unpack(table["values"])
        data = Data(values[:, :-1], values[:, -1], table["features"], table["target"])
    else:
        data = _read_again(Source(**choices), table, path, progress)
    data.factor = _unpack(table["compressed"]).reshape(-1, data.width + 2)
    return Subject(data, own and own.gradient), origin


def _read_again(source: Source, saved: Json, path: Path, progress: Progress | None) -> Data:
    beside = path.with_name(os.path.basename(source.name))
    source = source if os.path.exists(source.name) or not beside.exists() else replace(source, name=str(beside))
    try:
        table = read_table(source, progress)
    except InputError as error:
        raise Unusable(f"needs its table: {error}") from None
    if set(saved["features"]) <= set(table.features):
        columns = [table.features.index(feature) for feature in saved["features"]]
        data = Data(table.x[:, columns], table.y, saved["features"], saved["target"])
        if hashlib.sha256(data.table.data).hexdigest() == saved["sha256"]:
            return data
    raise Unusable(f"cannot be opened, because its table {quote(source.name)} has changed since it was saved")


def merge(work: Work, other: Work) -> None:
    """Add another work's runs, breakpoints and watches, and go to its current run."""
    work.origins |= other.origins
    work.descent.runs += other.descent.runs
    work.descent.enter(other.descent.run)
    for condition in other.breakpoints.values():
        if condition not in work.breakpoints.values():
            work.breakpoints[max(work.breakpoints, default=0) + 1] = condition
    work.watches += [watch for watch in other.watches if watch not in work.watches]
