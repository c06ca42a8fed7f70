"""A copy of a run that is really run for a while, to see what it achieves."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from gdtui.analysis.forecast import HEALTHY, Forecast, OnBowl, by_leaps, is_exact, settling_limit
from gdtui.analysis.reference import best
from gdtui.engine.descent import Descent
from gdtui.engine.models import compiler
from gdtui.engine.replay.status import alpha_limit
from gdtui.engine.run import Run
from gdtui.figures import round_down

TRIAL_VISITS = 10_000_000  # table cells for one trial: about 20 ms
LONG_VISITS = 60_000_000  # for the forecast of the user's own run
INTERPRETED_STEPS = 300, 2000  # the same two, where a step is not compiled
FEWEST_STEPS = 100


def affordable_steps(descent: Descent, long: bool = False) -> int:
    """Counted in work and not in time, so that the same question always gets the same answer."""
    model, batch = descent.model, descent.segment.batches.size
    if not (model.compiled and model.data):  # a formula's steps are quick, but not the test for its convergence
        return max(INTERPRETED_STEPS) if long else min(INTERPRETED_STEPS)
    if not model.linear:
        return max((LONG_VISITS if long else TRIAL_VISITS) // model.visits(batch), FEWEST_STEPS)
    visits = 25 + (batch * (model.size + 5) if batch else model.step_rows.size)
    return max((LONG_VISITS if long else TRIAL_VISITS) // visits, FEWEST_STEPS)


def usual_horizon(descent: Descent) -> int:
    """For how many steps runs are compared. Small batches need more, since each sees so little."""
    return min(max(HEALTHY, 40 * descent.segment.batches.per_epoch), affordable_steps(descent))


def copy_of(descent: Descent) -> Descent:
    """With checkpoints of its own, so that running on leaves the user's as they are."""
    step = descent.state.step
    return descent.scratch(Run(descent.timeline.replayed.without_edits_after(step).detached(), step, step))


class Trial:
    """Runs `copy` for `horizon` steps. Plain descent on an exact bowl is worked out instead, with the same result."""

    low: float
    high: float
    level: float  # the cost towards the end: its mean or its upper quartile, whichever is higher
    is_falling = True  # steadily, so that the last cost speaks for it

    def __init__(
        self, copy: Descent, horizon: int, commands: tuple[str, ...] = (), moves_optimum: bool = False
    ) -> None:
        self.commands, self.moves_optimum = commands, moves_optimum
        self.model, self.settings, self.first_cost = copy.model, copy.settings, copy.cost
        self.horizon = horizon
        self.theta, self.steps = copy.theta, horizon  # where it ends, and after how many steps
        self._copy, self._start = copy, copy.state.step
        if is_exact(copy):
            self.seen = self._work_out()
        else:
            self.steps = min(horizon, 4 * affordable_steps(copy))
            self.seen = self._run(self.steps)
            self._measure()

    def _work_out(self) -> Forecast:
        copy, line = self._copy, self._copy.model.linear
        assert line is not None
        bowl = OnBowl(line, copy.theta, self.settings.alpha)
        self.low = self.high = self.level = (best(line).cost or 0.0) + bowl.gap_after(self.steps)
        if copy.state.status == "converged":
            return Forecast("converged", 0, exact=True)
        return bowl.forecast(stalled=copy.state.status == "stalled")

    def _run(self, steps: int) -> Forecast:
        """On to this many steps from the start. The ending is the first stop that `continue` would make."""
        copy, last = self._copy, self._start + steps
        limit = alpha_limit(copy.segment)
        if limit and self.model.optimum is not None and self.settings.alpha >= limit * (1 - 1e-12):
            return Forecast("diverging", exact=self.settings.method.plain)
        if self.model.compiled and self.model.linear:
            compiler.LINEAR.kernels(compiler.WORTH_COMPILING, copy.interrupt.check)
        if copy.state.status not in ("diverging", "exploded"):
            copy.proceed(last - copy.state.step)
        status = copy.completed().status
        if status == "converged":
            took = copy.state.step - self._start
            if self.settings.method.adaptive:  # its steps grow again as the gradient fades, so it may not stay
                copy.goto(last)
                copy.completed()
            return Forecast("converged", took)
        copy.goto(last)
        if copy.completed().status in ("diverging", "exploded"):
            costs = copy.segment.checkpoints.cost
            never_overshot = not self.model.convex and len(costs) > 1 and (np.diff(costs) < 0).all()
            return Forecast("bottomless" if never_overshot else "diverging")
        return Forecast("slow" if status == "descending" else "stalled", more_than=int(round_down(steps)))

    def _measure(self) -> None:
        """From the last few steps, which catch a zigzag, and for a run that wanders, some earlier ones too."""
        copy, segment = self._copy, self._copy.segment
        self.theta, step = copy.theta, copy.state.step
        if self.seen.ending in ("diverging", "bottomless"):
            self.low = self.high = self.level = math.inf
            return
        count = 24 if segment.exact or self.model.step_rows.size < 100_000 else 4
        last_steps = segment.window(max(step - count + 1, self._start), step)
        share = 4 if self.seen.ending == "stalled" else 10
        earlier = segment.checkpoints.between(step - (step - self._start) // share, step)
        if not segment.exact:
            earlier = earlier[:: max(len(earlier) // count, 1)]
        parts = [segment.on_all_rows(part, copy.interrupt.check).cost for part in (earlier, last_steps)]
        only_falls = segment.exact and all((np.diff(part) <= 0).all() for part in parts)
        self.is_falling = only_falls or (self.seen.ending == "converged" and not self.settings.method.adaptive)
        costs = parts[-1][-1:] if self.is_falling else np.concatenate(parts)
        self.low, self.high = float(costs.min()), float(costs.max())
        self.level = float(max(np.sort(costs)[3 * len(costs) // 4], (costs / len(costs)).sum()))

    @cached_property
    def forecast(self) -> Forecast:
        """What was seen, carried further where the curvature allows."""
        copy = self._copy
        if self.seen.ending not in ("slow", "stalled"):
            return self.seen
        if self.model.convex and best(self.model, copy.interrupt.check).separable:
            return Forecast("separable")
        if self.settings.alpha > 1.001 * (settling_limit(copy) or math.inf):
            return Forecast("unstable")
        if self.seen.ending == "slow" and (leapt := by_leaps(copy, self.steps)):
            found, self.theta = leapt
            return found
        return self.seen

    def longer(self) -> Forecast:
        """The forecast, after running on if that is the only way to know more. The measured costs stay as they were."""
        steps = affordable_steps(self._copy, long=True)
        if self.forecast is not self.seen or self.seen.ending != "slow" or steps <= self.steps:
            return self.forecast
        self.forecast = self._run(steps)
        self.theta = self._copy.theta
        return self.forecast


def forecast(descent: Descent) -> Forecast:
    """For the run as it stands, with any edits that lie ahead in it."""
    return outlook(descent)[0]


def outlook(descent: Descent) -> tuple[Forecast, Descent, Trial]:
    """Also the run at the edit that decides it, if one lies ahead, and the trial from there."""
    here, start = descent, descent.state.step
    edits = [segment.start for segment in descent.timeline.replayed.segments if segment.start > start]
    for edit in [*edits, math.inf]:
        trial, passed = Trial(copy_of(here), usual_horizon(here)), here.state.step - start
        found = trial.longer()
        if edit == math.inf or here.state.step + found.converges_in < edit:
            break
        here = descent.scratch(Run(descent.timeline, int(edit), int(edit)))
    if found.steps is not None:
        found = replace(found, steps=found.steps + passed)
    return found, here, trial
