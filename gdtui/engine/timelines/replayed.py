"""Steps that our own loop computes, and computes again when they are wanted. Each edit begins a segment."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from gdtui.engine.arrays import Flags, Floats
from gdtui.engine.defaults import default_alpha
from gdtui.engine.interrupt import CheckCancel
from gdtui.engine.models.model import Model
from gdtui.engine.problem import Problem
from gdtui.engine.records import Records
from gdtui.engine.replay import status
from gdtui.engine.replay.batches import Batches
from gdtui.engine.replay.boosted import BoostedSegment, trees_of
from gdtui.engine.replay.segment import TAIL, Segment
from gdtui.engine.settings import MAX_STEP, SETTINGS, START, Settings, read_option
from gdtui.engine.state import Status
from gdtui.engine.timelines.moment import Moment
from gdtui.engine.timelines.timeline import Chunk, Timeline


class Start(NamedTuple):
    """Where `reset` returns to."""

    settings: Settings  # in whose units theta is
    theta: Floats


@dataclass(eq=False)
class Replayed(Timeline):
    kind = "replayed"
    problem: Problem
    start: Start
    segments: list[Segment]  # each holds until the next one starts; branches share their common past

    @classmethod
    def from_options(cls, problem: Problem, options: Mapping[str, Any]) -> "Replayed":
        """From SETUP options. Those that are None are left at their defaults."""
        readers = SETTINGS | START
        given = {name: read_option(name, value, readers) for name, value in options.items() if value is not None}
        settings = Settings().changed({name: value for name, value in given.items() if name in SETTINGS})
        if settings.layers and "scale" not in given:  # a network's start assumes features of size 1
            settings = settings.changed({"scale": True})
        model = problem.model(settings)
        theta = model.placed(model.start, given.get("start_w"), given.get("start_b"))
        if "alpha" not in given:
            settings = settings.changed({"alpha": default_alpha(model, settings, theta)})
        return cls.begin(problem, settings, Start(settings, theta))

    @classmethod
    def begin(cls, problem: Problem, settings: Settings, start: Start) -> "Replayed":
        model = problem.model(settings)
        theta = model.adopt(start.theta, problem.model(start.settings))
        return cls(problem, start, [_begin(model, settings, Batches.of(model.data, settings), 0, theta)])

    def restarted(self, settings: Settings, w: Any = None, b: Any = None) -> "Replayed":
        """From the start, or from a start that is moved to this w or b."""
        model, start = self.problem.model(settings), self.start
        if settings.design != start.settings.design:
            start = Start(settings, model.start)
        if w is not None or b is not None:
            start = Start(settings, model.placed(model.adopt(start.theta, self.problem.model(start.settings)), w, b))
        return Replayed.begin(self.problem, settings, start)

    def edited(self, step: int, settings: Settings, theta: Floats) -> "Replayed":
        """The timeline that shares this one's past, and differs from this step on."""
        old, model = self.segment_at(step), self.problem.model(settings)
        memory = None
        if model is old.model and settings.optimizer == old.settings.optimizer:
            memory = old.window(step, step).memory[0]
        batches = old.batches
        if (settings.batch_size, settings.seed) != (old.settings.batch_size, old.settings.seed):
            batches = Batches.of(model.data, settings, step, batches.epoch_at(step))
        past = [segment for segment in self.segments if segment.start < step]
        new = _begin(model, settings, batches, step, theta, memory, old)
        return Replayed(self.problem, self.start, [*past, new])

    def without_edits_after(self, step: int) -> "Replayed":
        return Replayed(self.problem, self.start, [segment for segment in self.segments if segment.start <= step])

    def detached(self, problem: Problem | None = None) -> "Replayed":
        """A copy that can run on without touching this one's checkpoints, perhaps on a problem with the same steps."""
        problem = problem or self.problem
        copies = [old.copy(problem.model(old.settings)) for old in self.segments]
        return Replayed(problem, self.start, copies)

    @property
    def replayed(self) -> "Replayed":
        return self

    @property
    def reached(self) -> int:
        return self.segments[-1].reached

    def segment_at(self, step: int) -> Segment:
        if step >= self.segments[-1].start:
            return self.segments[-1]
        return self.segments[bisect_right(self.segments, step, key=lambda segment: segment.start) - 1]

    def model_at(self, step: int) -> Model:
        return self.segment_at(step).model

    def spans(self, first: int = 0, last: int = MAX_STEP) -> Iterator[tuple[Segment, int, int]]:
        """Each segment that holds some of these steps, with the first and last of them."""
        stops = [segment.start - 1 for segment in self.segments[1:]] + [MAX_STEP]
        for segment, stop in zip(self.segments, stops, strict=True):
            if max(first, segment.start) <= min(last, stop):
                yield segment, max(first, segment.start), min(last, stop)

    def chunks(self, first: int, last: int, check_cancel: CheckCancel, size: int = MAX_STEP) -> Iterator[Chunk]:
        for segment, start, stop in self.spans(first, last):
            while start <= min(stop, segment.last_finite):
                check_cancel()
                size = min(size, segment.chunk_size)
                records = segment.window(start, min(start + size - 1, stop), check_cancel)
                if len(records):
                    yield _chunk(segment, records)
                start, size = start + size, 4 * size

    def stretches_back_from(self, last: int, size: int) -> Iterator[tuple[int, int]]:
        for segment, start, stop in reversed(list(self.spans(0, last))):
            while stop >= start:
                first = max(stop - size + 1, start)
                if size >= segment.chunk_size:  # it is replayed from a checkpoint, so take all the steps from there
                    first = segment.checkpoints.between(start, first).last
                yield first, stop
                stop, size = first - 1, min(4 * size, segment.chunk_size)

    def checkpoints(self, last: int) -> Iterator[Chunk]:
        for segment, first, stop in self.spans(0, last):
            yield _chunk(segment, segment.checkpoints.between(first, stop))

    def to_save(self) -> list[Chunk]:
        return [_chunk(segment, segment.checkpoints) for segment in self.segments]

    def around(self, step: int, before: int = 0, after: int = 0) -> Chunk:
        segment = self.segment_at(step)
        return _chunk(segment, segment.window(max(step - before, segment.start), step + after))

    def advance(self, last: int, check_cancel: CheckCancel) -> Iterator[int]:
        return self.segments[-1].advance(last, check_cancel)

    def fetch(self, step: int, check_cancel: CheckCancel) -> None:
        segment = self.segment_at(step)
        if not segment.recent.first <= step <= segment.recent.last:
            segment.window(max(step - min(TAIL), segment.start), step, check_cancel)

    def moment(self, step: int) -> Moment:
        moment = Moment(self, step)
        is_ours = moment.model.compiled or moment.model.boosting  # a user's code must run when they expect it to
        return moment if is_ours else moment.complete()

    def status(self, step: int, here: Records) -> Status:
        return status.status(self.segment_at(step), step, here)

    def may_turn(self, chunk: Chunk, current: Status, check_cancel: CheckCancel) -> Flags:
        return status.may_turn(self.segment_at(chunk.records.first), chunk.records, current, check_cancel)

    def fault(self, step: int) -> str:
        segment = self.segment_at(step)
        return segment.fault if step == segment.last_finite else ""

    def epoch_start(self, epoch: int) -> int:
        for segment, first, last in self.spans():
            if segment.batches.epoch_at(last + 1) >= epoch:
                return max(first, segment.batches.epoch_start(epoch))
        return MAX_STEP


def _begin(
    model: Model,
    settings: Settings,
    batches: Batches,
    step: int,
    theta: Floats,
    memory: Floats | None = None,
    before: Segment | None = None,
) -> Segment:
    if model.boosting:
        return BoostedSegment(model.boosting, settings, step, trees_of(before)[:step])
    return Segment.begin(model, settings, batches, step, theta, memory)


def _chunk(segment: Segment, records: Records) -> Chunk:
    return Chunk(segment.model, records, segment.alphas(records.steps), segment)
