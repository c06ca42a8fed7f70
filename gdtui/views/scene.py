"""What the panels of one frame have in common, worked out once."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from gdtui.debugger.workspace import Workspace
from gdtui.engine.arrays import Flags, Floats, Steps
from gdtui.engine.layers import Layer, layers_at
from gdtui.engine.models.model import Model
from gdtui.engine.parameters import LISTED, norm
from gdtui.engine.records import Records
from gdtui.engine.replay.segment import Segment
from gdtui.engine.replay.status import alpha_limit
from gdtui.engine.run import Run
from gdtui.engine.timelines.timeline import Chunk
from gdtui.views.script.slices import Slices

TRAIL = 12  # steps
OVERLAID = 6  # other runs
NEIGHBOURS = 32  # on each side of the chosen parameter, that a large model's paths keep

ByStep = WeakKeyDictionary[Segment, tuple[Steps, Floats]]


@dataclass(frozen=True, eq=False)
class Path:
    """Some steps of a run, with the parameters in the units that are now shown."""

    steps: Steps
    theta: Floats
    cost: Floats  # or, for a script that computes none, the size of each step's move
    first: int = 0  # the parameter that `theta` starts with

    def of(self, j: int) -> Floats:
        return self.theta[:, j - self.first]


@dataclass
class FrameCache:
    """What views keep from one frame to the next, so that they hold still and redo little."""

    frames: dict[str, tuple[object, Any]] = field(default_factory=dict)
    costs: ByStep = field(default_factory=WeakKeyDictionary)
    val_costs: ByStep = field(default_factory=WeakKeyDictionary)
    slices: Slices = field(default_factory=Slices)

    def recall(self, name: str, key: object) -> Any:
        """What was kept under this name, if it was for the same key."""
        kept_for, value = self.frames.get(name, (None, None))
        return value if kept_for == key else None

    def keep(self, name: str, key: object, value: object) -> None:
        self.frames[name] = key, value


def title(model: Model, j: int) -> str:
    """A parameter's label, with its column's name if it has one."""
    feature = model.feature(j)
    return model.parameters.label(j) if feature is None else f"{model.parameters.label(j)} {feature}"


def _moves(steps: Steps, theta: Floats, chunks: list[Chunk]) -> Floats:
    """Across a gap, moves to and fro would cancel, so there alpha times the gradient stands in if it is known."""
    gaps = np.append(np.diff(steps), 0)
    average = np.append(np.hypot.reduce(np.diff(theta, axis=0), axis=1, initial=0.0), np.nan) / gaps
    plain = np.concatenate([abs(chunk.alpha) * np.linalg.norm(chunk.records.gradient, axis=1) for chunk in chunks])
    return np.where((gaps == 1) | ~np.isfinite(plain), average, plain)


class Scene:
    def __init__(self, workspace: Workspace, cache: FrameCache) -> None:
        self.workspace, self.cache, self.descent = workspace, cache, workspace.descent
        descent = self.descent
        self.run, self.timeline, self.model, self.state = descent.run, descent.timeline, descent.model, descent.state
        self.step, self.theta, self.slopes = self.state.step, descent.theta, descent.moment.slopes
        self.cost, self.exact = descent.cost, descent.moment.chunk.exact
        self.j, self.hidden = workspace.parameter, workspace.display.hidden
        self.segment = descent.moment.chunk.segment
        """None on a recorded run, which has no settings, optimizer or batches of ours."""
        self.batch_size = self.segment.batches.size if self.segment else 0
        self.limit = alpha_limit(self.segment) if self.segment else None
        self.best = None if self.hidden else workspace.best
        self.best_theta, self.best_cost = (self.best.theta, self.best.cost) if self.best else (None, None)
        self._is_large = self.model.size > LISTED
        self._around = self.timeline.around(self.step, before=1 if self._is_large else TRAIL, after=1)
        self.around = self._around.records
        self.trail = self.around.between(0, self.step - 1)
        self.ahead = self.around.between(self.step, self.step + 1)
        """This step's record and, if there is one, the next."""
        self.pulls = self.slopes
        """The gradient that says which way each parameter should go. With batches it is the one that the step uses."""
        if self.batch_size and not self.model.own_gradient:
            self.pulls = self.model.slopes(self.theta, self.ahead.gradient[0])
        self.listing = self.timeline.listing(self.step, workspace.display.phase)
        """None unless the run is a script's."""

    def label(self, j: int) -> str:
        return self.model.parameters.label(j)

    @property
    def alpha_share(self) -> float | None:
        """Alpha over its limit."""
        return self.state.alpha / self.limit if self.state.alpha and self.limit else None

    @property
    def missing_best(self) -> str:
        """What stands for a best value: it is hidden, there is none, or it is on its way."""
        if self.hidden:
            return "?"
        return "none" if self.best else "…"

    @cached_property
    def knows_cost(self) -> bool:
        """False for a script that computes no cost at any step."""
        if self.listing is None or not np.isnan(self.around.cost).all():
            return True
        key = self.timeline, self.timeline.reached
        if (known := self.cache.recall("knows cost", key)) is None:
            chunks = self.timeline.checkpoints(self.timeline.reached)
            known = not all(np.isnan(chunk.records.cost).all() for chunk in chunks)
            self.cache.keep("knows cost", key, known)
        return bool(known)

    @property
    def cost_title(self) -> str:
        """Of what a path's `cost` holds."""
        return self.model.cost_title if self.knows_cost else "move"

    @property
    def move(self) -> float:
        """The length of the next update."""
        return norm(self.ahead.theta[1] - self.theta) if len(self.ahead) > 1 else math.nan

    @cached_property
    def layers(self) -> list[Layer]:
        return layers_at(self.timeline, self.step)

    @cached_property
    def disagreements(self) -> Flags:
        return self.segment.disagreements(self.step) if self.segment else np.zeros(self.model.size, dtype=bool)

    @cached_property
    def previous_cost(self) -> float:
        return self.timeline.cost_at(self.step - 1)

    @cached_property
    def _kept_chunks(self) -> list[Chunk]:
        """The current run's checkpoints, with all the latest steps."""
        chunks = [*self.timeline.checkpoints(self.around.first - 1), self._around[: len(self.trail) + 1]]
        if self.run.end > self.step:
            for chunk in self.timeline.checkpoints(self.run.end):
                chunks.append(chunk[chunk.records.steps.searchsorted(self.step, "right") :])
        return chunks

    @cached_property
    def path(self) -> Path:
        path = self._joined(self._kept_chunks)
        if not self.knows_cost:
            path.cost[path.steps == self.step] = self.move
        return path

    @cached_property
    def validation(self) -> Path:
        """The cost on the held-out rows, at the steps where it is known."""
        if self.state.val_cost is None or self.segment is None:
            scores = self.timeline.scores.until(self.run.end)
            return Path(scores.steps, np.empty((len(scores), 0)), scores.values)
        costs = [self._once_each(chunk, self.cache.val_costs, _rough_val_costs) for chunk in self._kept_chunks]
        return Path(self.path.steps, self.path.theta[:, :0], np.concatenate(costs))

    @cached_property
    def previous_val_cost(self) -> float:
        return float(self.timeline.around(self.step - 1).val_costs()[0]) if self.step else math.nan

    @cached_property
    def others(self) -> dict[int, Path]:
        """The latest other runs on the same problem and the same kind of cost, by their number."""
        runs = [(number, run) for number, run in enumerate(self.descent.runs, 1) if self._is_comparable(run)]
        runs = runs[-OVERLAID:]
        key = [(number, run, run.end) for number, run in runs], self.model, self.knows_cost, self._kept
        if (paths := self.cache.recall("others", key)) is None:
            self.cache.keep("others", key, paths := {number: self._whole(run) for number, run in runs})
        return dict(paths)

    def _is_comparable(self, run: Run) -> bool:
        if run is self.run or run.problem is not self.run.problem or not run.end:
            return False
        model = run.timeline.model_at(run.end)
        return model.cost is self.model.cost and (model.data is not None or model.size == self.model.size)

    def _whole(self, run: Run) -> Path:
        return self._joined([*run.timeline.checkpoints(run.end - 1), run.timeline.around(run.end)])

    @property
    def _kept(self) -> slice:
        """The parameters that paths hold."""
        if self._is_large and not self.model.has_cost:  # with a cost, the contours may want any two
            return slice(max(self.j - NEIGHBOURS, 0), self.j + NEIGHBOURS)
        return slice(0, None)

    def _joined(self, chunks: list[Chunk]) -> Path:
        steps = np.concatenate([chunk.records.steps for chunk in chunks])
        theta = np.concatenate([self._in_these_units(chunk)[:, self._kept] for chunk in chunks])
        if self.knows_cost:
            cost = np.concatenate([self._costs(chunk) for chunk in chunks])
        elif self._is_large:  # its checkpoints have no parameters
            cost = np.full(len(steps), np.nan)
        else:
            cost = _moves(steps, theta, chunks)
        return Path(steps, theta, cost, self._kept.start)

    def _in_these_units(self, chunk: Chunk) -> Floats:
        """NaN for a run of another design, whose cost can be compared but not its parameters."""
        if chunk.segment and self.segment and chunk.segment.settings.design != self.segment.settings.design:
            return np.broadcast_to(np.nan, (len(chunk), self.model.size))
        return self.model.adopt(chunk.records.theta, chunk.model)

    def _costs(self, chunk: Chunk) -> Floats:
        """A batch run's records hold only its batches' costs, so those on all rows are worked out."""
        if chunk.exact:
            return chunk.records.cost
        return self._once_each(chunk, self.cache.costs, lambda segment, records: segment.model.costs(records.theta))

    def _once_each(self, chunk: Chunk, known: ByStep, work_out: Callable[[Segment, Records], Floats]) -> Floats:
        records = chunk.records
        if chunk.segment is None or not len(chunk):
            return np.empty(0)
        steps, costs = known.get(chunk.segment) or (np.array([-1]), np.array([np.nan]))
        new = steps[np.minimum(steps.searchsorted(records.steps), len(steps) - 1)] != records.steps
        if new.any():
            if len(steps) >= 20_000:
                steps, costs = steps[:1], costs[:1]
            new = ~np.isin(records.steps, steps)
            steps, order = np.unique(np.append(steps, records.steps[new]), return_index=True)
            costs = np.append(costs, work_out(chunk.segment, records[new]))[order]
            known[chunk.segment] = steps, costs
        return np.asarray(costs[steps.searchsorted(records.steps)])


def _rough_val_costs(segment: Segment, records: Records) -> Floats:
    return segment.val_costs(records, rough=True)
