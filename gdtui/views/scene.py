"""What the panels of one frame have in common, worked out once."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from gdtui.debugger.workspace import Workspace
from gdtui.engine.arrays import Flags, Floats, Steps
from gdtui.engine.models.model import Model
from gdtui.engine.replay.segment import Segment
from gdtui.engine.replay.status import alpha_limit
from gdtui.engine.run import Run
from gdtui.engine.timelines.timeline import Chunk

TRAIL = 12  # steps
OVERLAID = 6  # other runs


@dataclass(frozen=True, eq=False)
class Path:
    """Some steps of a run, with the parameters in the units that are now shown."""

    steps: Steps
    theta: Floats
    cost: Floats


@dataclass
class FrameCache:
    """What views keep from one frame to the next, so that they hold still and redo little."""

    frames: dict[str, tuple[object, Any]] = field(default_factory=dict)
    costs: WeakKeyDictionary[Segment, tuple[Steps, Floats]] = field(default_factory=WeakKeyDictionary)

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
        self._around = self.timeline.around(self.step, before=TRAIL, after=1)
        self.around = self._around.records
        self.trail = self.around.between(0, self.step - 1)
        self.ahead = self.around.between(self.step, self.step + 1)
        """This step's record and, if there is one, the next."""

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
    def disagreements(self) -> Flags:
        return self.segment.disagreements(self.step) if self.segment else np.zeros(self.model.size, dtype=bool)

    @cached_property
    def previous_cost(self) -> float:
        return self.timeline.cost_at(self.step - 1)

    @cached_property
    def path(self) -> Path:
        """The current run's checkpoints, with all the latest steps."""
        chunks = [*self.timeline.checkpoints(self.around.first - 1), self._around[: len(self.trail) + 1]]
        if self.run.end > self.step:
            for chunk in self.timeline.checkpoints(self.run.end):
                chunks.append(chunk[chunk.records.steps.searchsorted(self.step, "right") :])
        return self._joined(chunks)

    @cached_property
    def others(self) -> dict[int, Path]:
        """The latest other runs on the same problem and the same kind of cost, by their number."""
        runs = [(number, run) for number, run in enumerate(self.descent.runs, 1) if self._is_comparable(run)]
        runs = runs[-OVERLAID:]
        key = [(number, run, run.end) for number, run in runs], self.model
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

    def _joined(self, chunks: list[Chunk]) -> Path:
        return Path(
            np.concatenate([chunk.records.steps for chunk in chunks]),
            np.concatenate([self.model.adopt(chunk.records.theta, chunk.model) for chunk in chunks]),
            np.concatenate([self._costs(chunk) for chunk in chunks]),
        )

    def _costs(self, chunk: Chunk) -> Floats:
        """A batch run's records hold only its batches' costs, so those on all rows are worked out, once each."""
        records = chunk.records
        if chunk.segment is None or chunk.exact or not len(chunk):
            return records.cost
        steps, costs = self.cache.costs.get(chunk.segment) or (np.array([-1]), np.array([np.nan]))
        new = steps[np.minimum(steps.searchsorted(records.steps), len(steps) - 1)] != records.steps
        if new.any():
            if len(steps) >= 20_000:
                steps, costs = steps[:1], costs[:1]
            new = ~np.isin(records.steps, steps)
            steps, order = np.unique(np.append(steps, records.steps[new]), return_index=True)
            costs = np.append(costs, chunk.model.costs(records.theta[new]))[order]
            self.cache.costs[chunk.segment] = steps, costs
        return np.asarray(costs[steps.searchsorted(records.steps)])
