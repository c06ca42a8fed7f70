"""The recordings of a script as JSON, and back."""

import os
import shlex
from typing import Any

import numpy as np

from gdtui.debugger.origin import Origin
from gdtui.debugger.saved.document import Json, pack, unpack
from gdtui.debugger.saved.recording import Code, Log, Outline, Recording
from gdtui.debugger.saved.timelines import read_recorded, write_records
from gdtui.engine.arrays import Floats, Steps
from gdtui.engine.problem import Problem
from gdtui.engine.run import Run
from gdtui.engine.scores import VALIDATION, Scores
from gdtui.engine.timelines.timeline import Chunk
from gdtui.errors import printable
from gdtui.scripts.recorder.source import Source
from gdtui.scripts.statuses import BY_CODE


def write_code(recording: Recording) -> Json:
    """What the runs of one loop share."""
    code = recording.code
    texts = [{"path": each.path, "text": each.text, "cells": [*each.cells.items()]} for each in code.sources.values()]
    loop = {"file": code.file, "line": code.line, "update_line": code.update_line}
    model = recording.model
    return {"texts": texts, "loop": loop, "cost_variable": model.cost_variable, "is_pytorch": model.is_pytorch}


def write_run(run: Run, recording: Recording, for_resume: bool) -> Json:
    log, outline, (changes, codes) = recording.log, recording.outline, recording.statuses
    return {
        "timeline": "script",
        "position": run.position,
        "end": run.end,
        **write_records(recording.model, recording.records),
        "alpha": pack(recording.alpha),
        "outline": {"steps": outline.steps.tolist(), "cost": pack(outline.cost), "alpha": pack(outline.alpha)},
        "scores": {"steps": outline.scores.steps.tolist(), "values": pack(outline.scores.values)},
        "statistics": {"steps": [*outline.statistics], "values": pack(np.array([*outline.statistics.values()]))},
        "statuses": [[step, BY_CODE[code]] for step, code in zip(changes.tolist(), codes.tolist(), strict=True)],
        "story": log.story,
        "ended_at": log.ended_at,
        "failure": log.failure,
        "seen": sorted(log.seen.items()),
        "output": log.output,
        "rerun": recording.rerun if for_resume else None,
    }


def read_runs(source: Json, origin: Origin, is_own: bool) -> tuple[dict[int, Run], list[str]]:
    """By their places among all runs, and what should be said of them. Only `is_own` work can be run again."""
    code, problem = _read_code(source), Problem()
    runs, warnings = {}, []
    for entry in source["runs"]:
        recording = _read_recording(entry, problem, code)
        recording.model.cost_variable = source["cost_variable"] and _text(source["cost_variable"])
        recording.model.is_pytorch = bool(source.get("is_pytorch"))
        if len(recording.scores):
            recording.model.score_name = VALIDATION
        recording.rerun = entry["rerun"] if is_own else None
        recording.advice = advice(origin, resumes=bool(recording.rerun))
        place, position, end = int(entry["place"]), int(entry["position"]), int(entry["end"])
        if not 0 <= position <= end:
            raise ValueError("the run does not fit its records")
        run = runs[place] = Run(recording, recording.nearest(position, upwards=False), min(end, recording.reached))
        if run.position != position:
            warnings.append(f"A run was left at step {position:,}, but its recording has only step {run.position:,}.")
    return runs, warnings


def advice(origin: Origin, resumes: bool) -> str:
    path = origin.script or ""
    is_here = os.path.dirname(path) == os.getcwd() or not os.path.isfile(path)
    name = printable(shlex.quote(origin.name if is_here else path))
    return f"'gdtui {name} --resume' goes on with it." if resumes else f"'gdtui {name}' runs the script."


def _text(value: Any) -> str:
    return printable(str(value))


def _read_code(source: Json) -> Code:
    sources = {}
    for entry in source["texts"]:
        each = sources[str(entry["path"])] = Source(str(entry["path"]), str(entry["text"]))
        each.cells = {int(line): int(cell) for line, cell in entry["cells"]}
    loop = source["loop"]
    own = sources[loop["file"]]
    return Code(sources, own.path, _line(own, loop["line"]), _line(own, loop["update_line"]))


def _line(source: Source, line: Any) -> int:
    if not 1 <= int(line) <= source.text.count("\n") + 1:
        raise ValueError("a line is not in its file")
    return int(line)


def _from_zero(values: Any) -> Steps:
    steps = np.array(values, np.int64)
    if steps.ndim != 1 or steps[0] != 0 or (np.diff(steps) < 0).any():
        raise ValueError("the steps are out of order")
    return steps


def _read_series(entry: Json | None, shape: tuple[int, ...]) -> tuple[Steps, Floats]:
    """Some steps, and a value of this shape at each."""
    if not (entry and entry["steps"]):
        return np.empty(0, np.int64), np.empty((0, *shape))
    steps, values = np.array(entry["steps"], np.int64), unpack(entry["values"])
    if steps.ndim != 1 or (np.diff(steps) <= 0).any() or values.shape != (len(steps), *shape):
        raise ValueError("the values do not fit their steps")
    return steps, values


def _read_recording(entry: Json, problem: Problem, code: Code) -> Recording:
    plain = read_recorded(entry, problem)
    model = problem.fixed = problem.fixed or plain.model
    measured, statistics = _read_series(entry.get("statistics"), (len(model.parameters.blocks), 3))
    outline = Outline(
        _from_zero(entry["outline"]["steps"]),
        unpack(entry["outline"]["cost"]),
        unpack(entry["outline"]["alpha"]),
        Scores(*_read_series(entry.get("scores"), ())),
        dict(zip(measured.tolist(), statistics.tolist(), strict=True)),
    )
    if model.parameters != plain.model.parameters or {outline.cost.shape, outline.alpha.shape} != {outline.steps.shape}:
        raise ValueError("the recording is not whole")
    changes = _from_zero([step for step, _ in entry["statuses"]])
    codes = np.array([BY_CODE.index(status) for _, status in entry["statuses"]], np.int64)
    kept = Chunk(model, plain.records, plain.alpha)
    return Recording(problem, kept, outline, (changes, codes), code, _read_log(entry, code))


def _read_log(entry: Json, code: Code) -> Log:
    seen = {}
    for step, there in entry["seen"]:
        source = code.sources[there.get("file", code.file)]
        variables = [[_text(name), _text(shape), _text(value)] for name, shape, value in there["variables"]]
        seen[int(step)] = {"file": source.path, "line": _line(source, there["line"]), "variables": variables}
    failure = entry["failure"] and {key: _text(entry["failure"].get(key) or "") for key in ("place", "text", "said")}
    ended_at = None if entry["ended_at"] is None else int(entry["ended_at"])
    output = [(int(step), str(text)) for step, text in entry["output"]]
    return Log(_text(entry["story"]), ended_at, failure, seen, output)
