"""What the panels of one frame have in common, worked out once."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from gdtui.debugger.workspace import Workspace
from gdtui.engine.costs import TITLES
from gdtui.engine.optimizers import Floats
from gdtui.engine.problem import Problem
from gdtui.engine.regression import Regression
from gdtui.engine.run import Run
from gdtui.engine.segment import Segment
from gdtui.engine.status import alpha_limit
from gdtui.engine.trace import Steps, Trace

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


def symbol(problem: Problem, j: int) -> str:
    """A parameter as the screen spells it."""
    return "b" if j == problem.weights else "W" if problem.weights == 1 else f"W{j}"


def title(problem: Problem, j: int) -> str:
    named = isinstance(problem, Regression) and j < problem.weights
    return f"{symbol(problem, j)} {problem.features[j]}" if named else symbol(problem, j)


def cost_title(problem: Problem) -> str:
    plain = isinstance(problem, Regression) and not (problem.model.l1 or problem.model.l2)
    return TITLES[problem.cost] if plain and isinstance(problem, Regression) else "cost"


class Scene:
    def __init__(self, workspace: Workspace, memory: FrameCache) -> None:
        self.workspace, self.memory, self.descent = workspace, memory, workspace.descent
        self.run, self.segment, self.state = self.descent.run, self.descent.segment, self.descent.state
        self.problem, self.settings, self.theta = self.segment.problem, self.segment.settings, self.descent.theta
        self.table = self.problem if isinstance(self.problem, Regression) else None
        self.j, self.step, self.hidden = workspace.parameter, self.state.step, workspace.display.hidden
        self.slopes = np.array(self.state.dw + (() if self.state.db is None else (self.state.db,)))
        self.limit = alpha_limit(self.segment)
        self.best = None if self.hidden else workspace.best
        self.best_theta, self.best_cost = (self.best.theta, self.best.cost) if self.best else (None, None)
        self.around = self.segment.window(max(self.step - TRAIL, self.segment.start), self.step + 1)
        self.ahead = self.around.between(self.step, self.step + 1)
        """This step's record and, unless it would overflow, the next one's."""
        self.trail = self.around.between(0, self.step - 1)

    @cached_property
    def previous_cost(self) -> float:
        return self.run.cost_at(self.step - 1)

    @cached_property
    def path(self) -> Path:
        """The current run's kept steps, with all the latest ones."""
        parts = [*self.run.marks(self.around.first - 1), (self.segment, self.around.between(0, self.step))]
        later = (
            (segment, marks.between(self.step + 1, self.run.end)) for segment, marks in self.run.marks(self.run.end)
        )
        return self._joined([*parts, *later] if self.run.end > self.step else parts)

    @cached_property
    def others(self) -> dict[int, Path]:
        """The latest other runs on the same data and the same kind of cost, by their number."""
        runs = [
            (number, run)
            for number, run in enumerate(self.descent.runs, 1)
            if run is not self.run and run.subject is self.run.subject and run.end
            if run.segments[-1].settings.cost == self.settings.cost
        ][-OVERLAID:]
        key = [(number, run, run.end) for number, run in runs], self.problem
        if (paths := self.memory.recall("others", key)) is None:
            self.memory.keep("others", key, paths := {number: self._whole(run) for number, run in runs})
        return dict(paths)

    def _whole(self, run: Run) -> Path:
        return self._joined(
            [*run.marks(run.end - 1), (run.segment(run.end), run.segment(run.end).window(run.end, run.end))]
        )

    def _joined(self, parts: list[tuple[Segment, Trace]]) -> Path:
        return Path(
            np.concatenate([trace.steps for _, trace in parts]),
            np.concatenate([self.problem.adopt(trace.theta, segment.problem) for segment, trace in parts]),
            np.concatenate([self._costs(segment, trace) for segment, trace in parts]),
        )

    def _costs(self, segment: Segment, trace: Trace) -> Floats:
        """A batch run's log holds only its batches' costs, so those on all rows are worked out, once each."""
        if segment.exact or not len(trace):
            return trace.cost
        steps, costs = self.memory.costs.get(segment) or (np.array([-1]), np.array([np.nan]))
        new = steps[np.minimum(steps.searchsorted(trace.steps), len(steps) - 1)] != trace.steps
        if new.any():
            steps, costs = (steps, costs) if len(steps) < 20_000 else (steps[:1], costs[:1])
            new = ~np.isin(trace.steps, steps)
            steps, order = np.unique(np.append(steps, trace.steps[new]), return_index=True)
            costs = np.append(costs, segment.problem.costs(trace.theta[new]))[order]
            self.memory.costs[segment] = steps, costs
        return np.asarray(costs[steps.searchsorted(trace.steps)])
