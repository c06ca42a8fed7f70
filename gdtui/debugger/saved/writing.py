"""From a workspace to the bytes of a saved file, in two stages, so that the slow one can run on another thread."""

import json
import os
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from gdtui.debugger.origin import Origin, file_stamp
from gdtui.debugger.saved import document, expressions, timelines
from gdtui.debugger.saved.document import Json, pack
from gdtui.debugger.workspace import Workspace
from gdtui.engine.data import Data
from gdtui.engine.parameters import LISTED
from gdtui.engine.problem import Problem
from gdtui.engine.run import Run
from gdtui.engine.timelines.moment import Moment
from gdtui.engine.timelines.timeline import Chunk

if TYPE_CHECKING:
    from gdtui.debugger.saved.recording import Recording

SMALL = 250_000  # values; a table up to this size goes into the file


@dataclass(frozen=True)
class Snapshot:
    """The work at one moment. Taking it is quick, and later commands change nothing in it."""

    runs: dict[Run, list[Chunk]]  # each with what is kept of its steps
    recordings: dict[Run, Callable[[], "Recording"]]  # in the place of those, for the runs of scripts
    current: int
    moment: Moment
    origins: dict[Problem, Origin]
    set_aside: list[Json]
    display: Json


def snapshot(workspace: Workspace) -> Snapshot:
    descent = workspace.descent
    breakpoints = [{"number": n, "condition": condition.text} for n, condition in workspace.breakpoints.items()]
    runs: dict[Run, list[Chunk]] = {}
    recordings = {}
    for run in descent.runs:
        copy = replace(run)
        if workspace.origins[run.problem].script:
            from gdtui.debugger.saved.capture import capture

            runs[copy], recordings[copy] = [], capture(copy, descent.moment if run is descent.run else None)
        else:
            runs[copy] = run.timeline.to_save()
    return Snapshot(
        runs=runs,
        recordings=recordings,
        current=descent.runs.index(descent.run),
        moment=descent.moment.complete(),
        origins=dict(workspace.origins),
        set_aside=list(workspace.set_aside),
        display={
            "breakpoints": breakpoints,
            "watches": [watch.text for watch in workspace.watches],
            "python": expressions.write_python(expressions.all_of(workspace)),
            "look": {"parameter": workspace.display.parameter, "view": workspace.display.view},
        },
    )


def encode(taken: Snapshot, for_resume: bool = False) -> bytes:
    """Only a file `for_resume` says how its scripts were run. Their arguments may be private."""
    problems = list(dict.fromkeys(run.problem for run in taken.runs))
    sources, names = [], []
    for problem in problems:
        origin = taken.origins[problem]
        sources.append(_script(taken, problem, for_resume) if origin.script else _source(taken, problem))
        is_only_shown = origin.script and not any(run["rerun"] for run in sources[-1]["runs"])
        names += [f"recording of {origin.script}"] if is_only_shown else origin.identities
    place = len(taken.runs)
    for source in taken.set_aside:
        sources.append(source | {"runs": [run | {"place": place + k} for k, run in enumerate(source["runs"])]})
        place += len(source["runs"])
    names += [source["path"] for source in taken.set_aside if source["path"]]
    state = _state(taken.moment)
    return document.encode({"on": names, "state": state, "current": taken.current, **taken.display, "sources": sources})


def _state(moment: Moment) -> Any:
    """A large model's numbers are only in its records, where they take far less room."""
    state = vars(moment.state)
    if moment.chunk.model.size > LISTED:
        state = state | {"w": None, "dw": None, "original_w": None}
    return json.loads(json.dumps(state), parse_constant=lambda _: None)


def _source(taken: Snapshot, problem: Problem) -> Json:
    origin, writer = taken.origins[problem], timelines.Writer(taken.moment.chunk)
    entry = asdict(origin)
    if problem.data:
        entry["table"] = _table(problem.data, origin)
    entry["runs"] = [
        {"place": place} | writer.run(run, kept)
        for place, (run, kept) in enumerate(taken.runs.items())
        if run.problem is problem
    ]
    return entry | writer.shared()


def _script(taken: Snapshot, problem: Problem, for_resume: bool) -> Json:
    from gdtui.debugger.saved import scripts

    runs = []
    for place, run in enumerate(taken.runs):
        if run.problem is problem:
            recording = taken.recordings[run]()
            runs.append({"place": place} | scripts.write_run(run, recording, for_resume))
    return asdict(taken.origins[problem]) | scripts.write_code(recording) | {"runs": runs}


def _table(data: Data, origin: Origin) -> Json:
    table = {"features": data.features, "target": data.target, "labels": data.labels, "compressed": pack(data.factor)}
    can_be_read_again = origin.path and os.path.isfile(origin.path) and file_stamp(origin.path) == origin.stamp
    if data.table.size > SMALL and can_be_read_again:
        return table | {"sha256": data.fingerprint}
    return table | {"values": pack(np.column_stack([data.x, data.y]))}
