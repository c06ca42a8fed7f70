"""Find the next or the previous step at which a run should stop."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gdtui.engine.compiler import CHUNK_VISITS, Pulse
from gdtui.engine.readings import Readings
from gdtui.engine.run import Run
from gdtui.engine.segment import Segment
from gdtui.engine.state import state_at
from gdtui.engine.status import Status, may_turn
from gdtui.engine.trace import Trace
from gdtui.expressions import Expression, holds

FIRST_CHUNK = 16  # a stop is often near, and a short search should not wait for the compiler


class Reached(NamedTuple):
    """How far a search has come. It ends with one that has a `reason`, unless it runs out of steps."""

    step: int
    reason: str = ""  # "breakpoint", or a status
    condition: Expression | None = None


def _hit(readings: Readings, trace: Trace, conditions: Sequence[Expression], latest: bool) -> Reached | None:
    hits = []
    for condition in conditions:
        found = np.flatnonzero(np.broadcast_to(holds(condition(readings)), len(trace)))
        if len(found):
            hits.append(Reached(trace.first + int(found[-1 if latest else 0]), "breakpoint", condition))
    return (max if latest else min)(hits, key=lambda hit: hit.step, default=None)


def _affordable(segment: Segment, trace: Trace, conditions: Sequence[Expression]) -> Iterator[Trace]:
    """A batch run's chunk, in pieces short enough to measure on all rows without a noticeable wait."""
    size = len(trace) if segment.exact or not conditions else max(CHUNK_VISITS // segment.problem.step_rows.size, 1)
    return (trace[first : first + size] for first in range(0, len(trace), size))


def forward(run: Run, status: Status, last: int, conditions: Sequence[Expression], pulse: Pulse) -> Iterator[Reached]:
    """To the first later step at which a condition holds, or the status turns to a stop."""
    current = run.segment(run.position)
    for segment, chunk in run.chunks(run.position + 1, last, pulse, FIRST_CHUNK):
        if segment is not current:
            current, status = segment, "descending"
        for trace in _affordable(segment, chunk, conditions):
            pulse()
            hit = _hit(Readings(run, segment, trace, pulse), trace, conditions, latest=False)
            for step in trace.steps[may_turn(segment, trace, status, pulse)].tolist():
                if hit and hit.step <= step:
                    break
                now = state_at(segment, step).status
                if now not in (status, "descending", "ready"):
                    yield Reached(step, now)
                    return
            yield hit or Reached(trace.last)
            if hit:
                return


def backward(run: Run, conditions: Sequence[Expression], pulse: Pulse) -> Iterator[Reached]:
    """To the latest earlier step at which a condition holds."""
    size = FIRST_CHUNK
    for segment, start, last in reversed(list(run.spans(0, run.position - 1 if conditions else -1))):
        while last >= start:
            # Going back replays from a checkpoint, so take all the steps from there on that are worth it.
            first = max(last - size + 1, start)
            if size >= segment.chunk:
                first = segment.marks.between(start, first).last
            hit = None
            for _, chunk in run.chunks(first, last, pulse):
                for trace in _affordable(segment, chunk, conditions):
                    pulse()
                    hit = _hit(Readings(run, segment, trace, pulse), trace, conditions, latest=True) or hit
            yield hit or Reached(first)
            if hit:
                return
            last, size = first - 1, min(4 * size, segment.chunk)
    yield Reached(0)
