"""From a script's live run to a recording of it. Only what is held already is used, so the script is never asked."""

import os
from collections.abc import Callable
from typing import cast

import numpy as np

from gdtui.debugger.saved.document import Json
from gdtui.debugger.saved.recording import Code, Log, Outline, Recording
from gdtui.engine.run import Run
from gdtui.engine.timelines.moment import Moment
from gdtui.engine.timelines.timeline import Chunk
from gdtui.scripts.store import together
from gdtui.scripts.timeline import ScriptTimeline

NEARBY = 100  # steps on each side of the current one, and before the last, that are kept with an outline
NEARBY_NUMBERS = 100_000  # the most parameters in those steps together
FIRST_TURNS = 4  # changes of status whose steps are kept with an outline


def capture(run: Run, moment: Moment | None) -> Callable[[], Recording]:
    """This is quick. What it returns does the slow part, on any thread. `moment` is given for the current run."""
    if isinstance(recording := run.timeline, Recording):
        return lambda: recording
    timeline = cast(ScriptTimeline, run.timeline)
    plan, model = timeline.loop.plan, timeline.model
    ended_at, failure = timeline.end, timeline.failure
    last = timeline.reached
    if ended_at is None:  # the latest steps' statuses are not known yet
        last = max(last - timeline.statuses.looks_ahead, run.end)
    outline, statuses = next(timeline.checkpoints(last)), timeline.statuses
    parts = [*timeline.to_save(), *([moment.chunk] if moment else [])]
    reach = min(NEARBY, NEARBY_NUMBERS // model.size // 2)
    turns = statuses.known_turns[:FIRST_TURNS].tolist() if reach else []
    final = [last] if reach or ended_at is not None else []
    for step in [*turns, *final, run.position]:  # a store keeps longest what was asked for last
        parts += _held(timeline, max(step - reach, 0), min(step + reach, last))
    listing = timeline.listing(run.position)
    seen = timeline.seen | {run.position: {"file": listing.file, "line": listing.line, "variables": listing.variables}}
    story, output, rerun = timeline.story, timeline.output[:], _rerun(timeline, run)
    scores, statistics = timeline.scores.until(last), dict(timeline.statistics)

    def finish() -> Recording:
        changes = statuses.changes()
        late = [statuses.latest(step) for step in changes[0][1 : FIRST_TURNS + 1].tolist() if reach]
        kept = _in_order([*parts, *late], last)
        steps = set(kept.records.steps.tolist())
        measured = {step: statistics[step] for step in sorted(statistics.keys() & steps)}
        recording = Recording(
            timeline.problem,
            kept,
            Outline(outline.records.steps, outline.records.cost, outline.alpha, scores, measured),
            changes,
            Code(timeline.loop.script.sources, plan["file"], plan["line"], plan["update_line"]),
            Log(story, ended_at, failure, {step: seen[step] for step in seen.keys() & steps}, output),
        )
        recording.rerun = rerun
        return recording

    return finish


def _held(timeline: ScriptTimeline, first: int, last: int) -> list[Chunk]:
    parts = []
    while first <= last:
        if chunk := timeline.held(first):
            parts.append(chunk[: last + 1 - first])
        first = chunk.records.last + 1 if chunk else first + 1
    return parts


def _in_order(parts: list[Chunk], last: int) -> Chunk:
    """Each step once."""
    whole = together(parts)
    steps, places = np.unique(whole.records.steps, return_index=True)
    places = places[steps <= last]
    return Chunk(whole.model, whole.records[places], whole.alpha[places])


def _rerun(timeline: ScriptTimeline, run: Run) -> Json:
    launch, plan = timeline.loop.script.launch, timeline.loop.plan
    return {
        "python": os.path.abspath(launch.python) if os.path.dirname(launch.python) else launch.python,
        "arguments": list(launch.arguments),
        "line": launch.line,
        "wait": launch.patience,
        "directory": launch.directory,
        "descent": [plan["loop"], plan["entry"]],
        "edits": timeline.edits,
        "position": run.position,
        "end": run.end,
    }
