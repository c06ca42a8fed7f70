"""Each kind of timeline as JSON, and back."""

from dataclasses import dataclass, field

import numpy as np

from gdtui.debugger.saved.document import Json, pack, unpack
from gdtui.engine.models.boosting import Boosting, Tree
from gdtui.engine.models.model import Model
from gdtui.engine.parameters import Parameters
from gdtui.engine.problem import Problem
from gdtui.engine.records import FIELDS, Records, joined
from gdtui.engine.replay.batches import Batches
from gdtui.engine.replay.boosted import BoostedSegment, trees_of
from gdtui.engine.replay.segment import Segment
from gdtui.engine.run import Run
from gdtui.engine.settings import Settings
from gdtui.engine.timelines.recorded import Recorded
from gdtui.engine.timelines.replayed import Replayed, Start
from gdtui.engine.timelines.timeline import Chunk


@dataclass
class Writer:
    """For the runs on one problem, which can share segments."""

    current: Chunk  # its record is saved too, for a processor that would replay it differently
    segments: dict[Segment, Json] = field(default_factory=dict)
    batches: list[Batches] = field(default_factory=list)

    def run(self, run: Run, kept: list[Chunk]) -> Json:
        entry: Json = {"timeline": run.timeline.kind, "position": run.position, "end": run.end}
        if run.timeline.kind == Replayed.kind:
            settings, theta = run.timeline.replayed.start
            entry["start"] = {"settings": vars(settings), "theta": theta.tolist()}
            entry["segments"] = [self._segment(chunk) for chunk in kept]
        else:
            [chunk] = kept
            entry |= write_records(chunk.model, chunk.records) | {"alpha": pack(chunk.alpha)}
        return entry

    def _segment(self, kept: Chunk) -> int:
        segment, records = kept.segment, kept.records
        assert segment is not None
        if segment not in self.segments:
            if segment is self.current.segment:
                here = self.current.records
                records = joined([records[records.steps < here.first], here, records[records.steps > here.first]])
            if segment.batches not in self.batches:
                self.batches.append(segment.batches)
            entry = {"settings": vars(segment.settings), "batches": self.batches.index(segment.batches)}
            self.segments[segment] = entry | write_records(segment.model, records)
            if segment.model.boosting:
                self.segments[segment]["trees"] = [*map(_write_tree, trees_of(segment)[: records.last])]
        return list(self.segments).index(segment)

    def shared(self) -> Json:
        batches = [
            {"step": each.step, "epoch": each.epoch, "generators": each.shuffles.bookmarks() if each.shuffles else []}
            for each in self.batches
        ]
        return {"segments": list(self.segments.values()), "batches": batches}


def write_records(model: Model, records: Records) -> Json:
    blocks = [{"name": block.name, "shape": block.shape} for block in model.parameters.blocks]
    for entry, block in zip(blocks, model.parameters.blocks, strict=True):
        if block.whole:
            entry["whole"] = block.whole
    arrays = {name: pack(values) for name, values in records.fields.items()}
    return {"parameters": blocks, "steps": records.steps.tolist(), "records": arrays}


def read_runs(source: Json, problem: Problem) -> dict[int, Run]:
    """By their places among all runs."""
    batches: dict[int, Batches] = {}
    segments: list[Segment] = []
    for entry in source["segments"]:
        settings = Settings().changed(entry["settings"])
        model = problem.model(settings)
        if entry["batches"] not in batches:
            batches[entry["batches"]] = _read_batches(source["batches"][entry["batches"]], model, settings)
        records = _read_records(entry, model.size, len(settings.method.memory))
        if not np.isfinite(records.largest) or records.first < batches[entry["batches"]].step:
            raise ValueError("the records cannot be those of our loop")
        if model.boosting:
            segments.append(_read_boosted(entry, model.boosting, settings, records))
        else:
            segments.append(Segment(model, settings, batches[entry["batches"]], records))
    runs = {}
    for entry in source["runs"]:
        is_replayed = entry["timeline"] == Replayed.kind
        timeline = _read_replayed(entry, problem, segments) if is_replayed else read_recorded(entry, problem)
        position, end = int(entry["position"]), int(entry["end"])
        if not 0 <= position <= end <= timeline.reached:
            raise ValueError("the run does not fit its records")
        runs[int(entry["place"])] = Run(timeline, timeline.nearest(position, upwards=False), end)
    return runs


def _read_records(entry: Json, size: int, remembered: int) -> Records:
    steps = np.array(entry["steps"], np.int64)
    records, blank = (
        Records(steps, *(unpack(entry["records"][name]) for name in FIELDS)),
        Records.blank(steps, size, remembered),
    )
    if any(values.shape != blank.fields[name].shape for name, values in records.fields.items()):
        raise ValueError("the records do not fit the parameters")
    if steps.ndim != 1 or (np.diff(steps) <= 0).any():
        raise ValueError("the steps are out of order")
    return records


def _write_tree(tree: Tree) -> Json:
    return {name: np.asarray(part).tolist() for name, part in vars(tree).items()}


def _read_tree(entry: Json, width: int) -> Tree:
    feature, left, right, rows = (np.array(entry[name], np.int64) for name in ("feature", "left", "right", "rows"))
    threshold, value = (np.array(entry[name], float) for name in ("threshold", "value"))
    if {part.shape for part in (feature, left, right, rows, threshold, value)} != {(max(len(left), 1),)}:
        raise ValueError("a tree's parts differ in size")
    splits = np.flatnonzero(left >= 0)
    children = np.array([left[splits], right[splits]])
    is_tree = (children > splits).all() and np.array_equal(np.sort(children, axis=None), np.arange(1, len(left)))
    if not (is_tree and (feature < width).all() and (feature[splits] >= 0).all()):
        raise ValueError("the nodes do not make a tree")
    return Tree(feature, threshold, left, right, rows, value, float(entry["alpha"]))


def _read_boosted(entry: Json, model: Boosting, settings: Settings, records: Records) -> Segment:
    trees = [_read_tree(tree, model.data.width) for tree in entry["trees"]]
    if len(trees) != records.last:
        raise ValueError("the trees do not fit the steps")
    segment = BoostedSegment(model, settings, records.first, trees)
    segment.window(records.last, records.last)
    return segment


def _read_batches(entry: Json, model: Model, settings: Settings) -> Batches:
    batches = Batches.of(model.data, settings, int(entry["step"]), int(entry["epoch"]))
    if batches.shuffles:
        for epoch, state in entry["generators"]:
            batches.shuffles.bookmark(int(epoch), state)
    return batches


def _read_replayed(entry: Json, problem: Problem, segments: list[Segment]) -> Replayed:
    start = Start(Settings().changed(entry["start"]["settings"]), np.array(entry["start"]["theta"], float))
    if start.theta.shape != (problem.model(start.settings).size,) or not np.isfinite(start.theta).all():
        raise ValueError("the start does not fit its settings")
    own = [segments[k] for k in entry["segments"]]
    starts = [segment.start for segment in own]
    if starts[0] != 0 or starts != sorted(set(starts)):
        raise ValueError("the segments are out of order")
    return Replayed(problem, start, own)


def read_recorded(entry: Json, problem: Problem) -> Recorded:
    blocks = {str(block["name"]): block for block in entry["parameters"]}
    wholes = {name: block["whole"] for name, block in blocks.items() if "whole" in block}
    parameters = Parameters.named({name: block["shape"] for name, block in blocks.items()}, wholes=wholes)
    for block in parameters.blocks:
        if not all(side <= whole < 2**40 for side, whole in zip(block.shape, block.full_shape, strict=True)):
            raise ValueError("a corner does not fit its block")
    records, alpha = _read_records(entry, parameters.size, 0), unpack(entry["alpha"])
    if records.first != 0 or alpha.shape != records.steps.shape or not parameters.size:
        raise ValueError("the recording is not whole")
    return Recorded(problem, Model(parameters), records, alpha)
