"""From a workspace to the bytes of a saved file, in two stages, so that the slow one can run on another thread."""

import json
import os
from dataclasses import asdict, dataclass, replace

import numpy as np

from gdtui.debugger.opening import Origin, file_stamp
from gdtui.debugger.saved import document
from gdtui.debugger.saved.document import Json, pack
from gdtui.debugger.workspace import Workspace
from gdtui.engine.data import Data
from gdtui.engine.run import Run, Subject
from gdtui.engine.segment import Segment
from gdtui.engine.state import State
from gdtui.engine.trace import Trace, joined

SMALL = 250_000  # values; a table up to this size goes into the file


@dataclass(frozen=True)
class Snapshot:
    """The work at one moment. Taking it is quick, and later commands change nothing in it."""

    runs: list[Run]
    current: int
    state: State
    record: Trace  # of the current step, for a processor that would replay it differently
    checkpoints: dict[Segment, Trace]
    origins: dict[Subject, Origin]
    set_aside: list[Json]
    session: Json


def snapshot(workspace: Workspace) -> Snapshot:
    descent, step = workspace.descent, workspace.descent.state.step
    return Snapshot(
        runs=[replace(run) for run in descent.runs],
        current=descent.runs.index(descent.run),
        state=descent.state,
        record=descent.segment.window(step, step),
        checkpoints={segment: segment.marks for run in descent.runs for segment in run.segments},
        origins=dict(workspace.origins),
        set_aside=list(workspace.set_aside),
        session={
            "breakpoints": [
                {"number": n, "condition": condition.text} for n, condition in workspace.breakpoints.items()
            ],
            "watches": [watch.text for watch in workspace.watches],
            "look": {"parameter": workspace.display.parameter, "view": workspace.display.view},
        },
    )


def encode(taken: Snapshot) -> bytes:
    subjects = list(dict.fromkeys(run.subject for run in taken.runs))
    sources = [_source(taken, subject) for subject in subjects]
    place = len(taken.runs)
    for source in taken.set_aside:
        sources.append(source | {"runs": [run | {"place": place + k} for k, run in enumerate(source["runs"])]})
        place += len(source["runs"])
    names = [name for subject in subjects for name in taken.origins[subject].identities]
    names += [source["path"] for source in taken.set_aside if source["path"]]
    state = json.loads(json.dumps(asdict(taken.state)), parse_constant=lambda _: None)
    return document.encode({"on": names, "state": state, "current": taken.current, **taken.session, "sources": sources})


def _source(taken: Snapshot, subject: Subject) -> Json:
    runs = {place: run for place, run in enumerate(taken.runs) if run.subject is subject}
    segments = list(dict.fromkeys(segment for run in runs.values() for segment in run.segments))
    schedules = list(dict.fromkeys(segment.schedule for segment in segments))
    origin = taken.origins[subject]
    entry = asdict(origin)
    if isinstance(subject.source, Data):
        entry["table"] = _table(subject.source, origin)
    entry["schedules"] = [
        {"step": each.step, "epoch": each.epoch, "generators": each.shuffles.bookmarks() if each.shuffles else []}
        for each in schedules
    ]
    entry["segments"] = [_segment(taken, each) | {"schedule": schedules.index(each.schedule)} for each in segments]
    entry["runs"] = [
        {
            "place": place,
            "segments": [segments.index(segment) for segment in run.segments],
            "position": run.position,
            "end": run.end,
            "home": {"settings": vars(run.home[0]), "theta": run.home[1].tolist()},
        }
        for place, run in runs.items()
    ]
    return entry


def _segment(taken: Snapshot, segment: Segment) -> Json:
    kept, step = taken.checkpoints[segment], taken.state.step
    if segment is taken.runs[taken.current].segment(step):
        kept = joined([kept.between(0, step - 1), taken.record, kept.between(step + 1, kept.last)])
    return {"settings": vars(segment.settings), "steps": kept.steps.tolist(), "records": pack(kept.log)}


def _table(data: Data, origin: Origin) -> Json:
    table = {"features": data.features, "target": data.target, "compressed": pack(data.factor)}
    can_be_read_again = origin.path and os.path.isfile(origin.path) and file_stamp(origin.path) == origin.stamp
    if data.table.size > SMALL and can_be_read_again:
        return table | {"sha256": data.fingerprint}
    return table | {"values": pack(np.delete(data.table, -2, axis=1))}
