"""Find the next or the previous step at which a run should stop."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gdtui.engine.interrupt import CheckCancel
from gdtui.engine.models.compiler import CHUNK_VISITS
from gdtui.engine.run import Run
from gdtui.engine.state import Status
from gdtui.engine.timelines.timeline import Chunk, Timeline
from gdtui.engine.variables import Variables
from gdtui.expressions import Expression, holds

FIRST_CHUNK = 16  # a stop is often near, and a short search should not wait for the compiler


class Stop(NamedTuple):
    """How far a search has come. It ends with one that has a `reason`, unless it runs out of steps."""

    step: int
    reason: str = ""  # "breakpoint", "limit", "end", "interrupted", or a status
    condition: Expression | None = None


def _hits(timeline: Timeline, chunk: Chunk, conditions: Sequence[Expression], check_cancel: CheckCancel) -> list[Stop]:
    """The first and the last step of the chunk at which each condition holds."""
    variables, hits = Variables(timeline, chunk, check_cancel), []
    for condition in conditions:
        found = np.flatnonzero(np.broadcast_to(holds(condition(variables)), len(chunk)))
        if len(found):
            hits += [Stop(int(chunk.records.steps[k]), "breakpoint", condition) for k in (found[0], found[-1])]
    return hits


def _pieces(chunk: Chunk, conditions: Sequence[Expression]) -> Iterator[Chunk]:
    """A batch run's chunk, in pieces short enough to measure on all rows without a noticeable wait."""
    if chunk.exact or not conditions:
        yield chunk
        return
    size = max(CHUNK_VISITS // chunk.model.visits(), 1)
    yield from (chunk[first : first + size] for first in range(0, len(chunk), size))


def forward(
    run: Run, status: Status, last: int, conditions: Sequence[Expression], check_cancel: CheckCancel
) -> Iterator[Stop]:
    """To the first later step at which a condition holds, or the status turns to a stop."""
    timeline = run.timeline
    segment = timeline.segment_at(run.position)
    for chunk in timeline.chunks(run.position + 1, last, check_cancel, FIRST_CHUNK):
        if chunk.segment is not segment:  # after an edit, the same status is news again
            segment, status = chunk.segment, "descending"
        for piece in _pieces(chunk, conditions):
            check_cancel()
            hit = min(_hits(timeline, piece, conditions, check_cancel), key=lambda hit: hit.step, default=None)
            for step in piece.records.steps[timeline.may_turn(piece, status, check_cancel)].tolist():
                if hit and hit.step <= step:
                    break
                now = timeline.moment(step).state.status
                if now not in (status, "descending", "ready"):
                    yield Stop(step, now)
                    return
            yield hit or Stop(piece.records.last)
            if hit:
                return


def backward(run: Run, conditions: Sequence[Expression], check_cancel: CheckCancel) -> Iterator[Stop]:
    """To the latest earlier step at which a condition holds."""
    timeline = run.timeline
    if conditions:
        for first, last in timeline.stretches_back_from(run.position - 1, FIRST_CHUNK):
            hits: list[Stop] = []
            for chunk in timeline.chunks(first, last, check_cancel):
                for piece in _pieces(chunk, conditions):
                    check_cancel()
                    hits += _hits(timeline, piece, conditions, check_cancel)
            yield max(hits, key=lambda hit: hit.step, default=Stop(first))
            if hits:
                return
    yield Stop(0)
