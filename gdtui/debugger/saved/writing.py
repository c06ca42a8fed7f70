"""From a workspace to the bytes of a saved file, in two stages, so that the slow one can run on another thread."""

import json
import os
from dataclasses import asdict, dataclass, replace

import numpy as np

from gdtui.debugger.origin import Origin, file_stamp
from gdtui.debugger.saved import document, timelines
from gdtui.debugger.saved.document import Json, pack
from gdtui.debugger.workspace import Workspace
from gdtui.engine.data import Data
from gdtui.engine.problem import Problem
from gdtui.engine.run import Run
from gdtui.engine.timelines.timeline import Chunk, Moment

SMALL = 250_000  # values; a table up to this size goes into the file


@dataclass(frozen=True)
class Snapshot:
    """The work at one moment. Taking it is quick, and later commands change nothing in it."""

    runs: dict[Run, list[Chunk]]  # each with what is kept of its steps
    current: int
    moment: Moment
    origins: dict[Problem, Origin]
    set_aside: list[Json]
    display: Json


def snapshot(workspace: Workspace) -> Snapshot:
    descent = workspace.descent
    breakpoints = [{"number": n, "condition": condition.text} for n, condition in workspace.breakpoints.items()]
    return Snapshot(
        runs={replace(run): run.timeline.to_save() for run in descent.runs},
        current=descent.runs.index(descent.run),
        moment=descent.moment,
        origins=dict(workspace.origins),
        set_aside=list(workspace.set_aside),
        display={
            "breakpoints": breakpoints,
            "watches": [watch.text for watch in workspace.watches],
            "look": {"parameter": workspace.display.parameter, "view": workspace.display.view},
        },
    )


def encode(taken: Snapshot) -> bytes:
    problems = list(dict.fromkeys(run.problem for run in taken.runs))
    sources = [_source(taken, problem) for problem in problems]
    place = len(taken.runs)
    for source in taken.set_aside:
        sources.append(source | {"runs": [run | {"place": place + k} for k, run in enumerate(source["runs"])]})
        place += len(source["runs"])
    names = [name for problem in problems for name in taken.origins[problem].identities]
    names += [source["path"] for source in taken.set_aside if source["path"]]
    state = json.loads(json.dumps(asdict(taken.moment.state)), parse_constant=lambda _: None)
    return document.encode({"on": names, "state": state, "current": taken.current, **taken.display, "sources": sources})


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


def _table(data: Data, origin: Origin) -> Json:
    table = {"features": data.features, "target": data.target, "compressed": pack(data.factor)}
    can_be_read_again = origin.path and os.path.isfile(origin.path) and file_stamp(origin.path) == origin.stamp
    if data.table.size > SMALL and can_be_read_again:
        return table | {"sha256": data.fingerprint}
    return table | {"values": pack(np.column_stack([data.x, data.y]))}
