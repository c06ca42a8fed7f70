"""Changes that might help a run, each tried on a copy for the same number of steps, and how they compare."""

import math
from collections.abc import Mapping

from gdtui.analysis.forecast import HEALTHY, is_exact, settling_limit, sound_alpha
from gdtui.analysis.reference import best
from gdtui.analysis.trial import Trial, copy_of
from gdtui.engine.descent import Descent
from gdtui.engine.problem import Problem
from gdtui.engine.run import Run
from gdtui.engine.timelines.replayed import Replayed
from gdtui.errors import InputError
from gdtui.figures import figure, round_down

NEAR = 0.01  # of the lowest cost
LITTLE = 0.05  # of the lowest cost: steps that never fade may end by bouncing this much
STRIDE = 4  # between two alphas that are tried, before rounding along 1, 2, 5
MOST_STRIDES = 6


class Experiments:
    def __init__(self, descent: Descent, horizon: int, unfixed: Trial | None = None) -> None:
        self.descent, self.horizon = descent, horizon
        self.trials = [unfixed] if unfixed else []
        start_cost = descent.timeline.cost_at(0)
        self.restarts = descent.state.status in ("diverging", "exploded") or descent.cost > start_cost > 0
        """A run that has climbed above its start goes back there first."""

    # Trying things.

    def _changed(self, changes: Mapping[str, object]) -> tuple[Descent, list[str]]:
        copy = copy_of(self.descent)
        commands = [command_for(name, value) for name, value in changes.items()]
        if self.restarts:
            copy.reset()
            commands.insert(0, "reset")
        copy.set(**changes)
        return copy, commands

    def _with_alpha(self, copy: Descent, commands: list[str], alpha: float, moves_optimum: bool) -> Trial:
        copy = copy_of(copy)
        if alpha != copy.settings.alpha:
            copy.set(alpha=float(f"{alpha:.3g}"))
            commands = [*commands, command_for("alpha", copy.settings.alpha)]
        self.trials.append(Trial(copy, self.horizon, tuple(commands), moves_optimum))
        return self.trials[-1]

    def _moves_optimum(self, changes: Mapping[str, object]) -> bool:
        return "l2" in changes or ("scale" in changes and bool(self.descent.model.l1 or self.descent.model.l2))

    def keeping_alpha(self, **changes: object) -> Trial | None:
        try:
            copy, commands = self._changed(changes)
        except InputError:
            return None
        return self._with_alpha(copy, commands, copy.settings.alpha, self._moves_optimum(changes))

    def with_best_alpha(self, **changes: object) -> Trial | None:
        try:
            copy, commands = self._changed(changes)
        except InputError:
            return None
        return self._search(copy, commands, self._moves_optimum(changes))

    def on_other_data(self, problem: Problem, command: str, moves_optimum: bool) -> Trial | None:
        """From the start, and scaled."""
        settings = vars(self.descent.settings) | {"alpha": None, "scale": True}
        try:
            copy = self.descent.scratch(Run(Replayed.from_options(problem, settings)))
        except InputError:
            return None
        copy.set(alpha=math.nextafter(copy.settings.alpha, 0))  # so that the commands always name the alpha
        return self._search(copy, [command] if self.descent.model.scaled else [command, "scale on"], moves_optimum)

    def _search(self, copy: Descent, commands: list[str], moves_optimum: bool) -> Trial:
        """From a sound alpha, up or down for as long as that does better."""
        winner = self._with_alpha(copy, commands, sound_alpha(copy), moves_optimum)
        probe = copy_of(copy)
        probe.set(alpha=winner.settings.alpha)
        if is_exact(probe):  # then theory has given the best
            return winner
        if not copy.model.convex:  # another alpha may also lead to a lower minimum
            rival = self._with_alpha(copy, commands, round_down(copy.settings.alpha / 10), moves_optimum)
            if rival.seen.ending == "converged" and not self.is_within(winner):
                winner = rival
        ceiling = 0.9 * (settling_limit(copy) or math.inf)
        for factor in (STRIDE * 1.25, 1 / STRIDE):
            first = winner
            for _ in range(MOST_STRIDES):
                alpha = round_down(min(winner.settings.alpha * factor, ceiling))
                is_quick = winner.seen.converges_in < self.horizon / 20 and self.is_within(winner)
                if is_quick or (factor > 1 and alpha <= winner.settings.alpha):
                    break
                rival = self._with_alpha(copy, commands, alpha, moves_optimum)
                escapes = factor < 1 and math.isinf(winner.level)
                if not (escapes or self._leads(rival, winner)):
                    break
                winner = rival
            if winner is not first:
                break
        return winner

    def _leads(self, rival: Trial, winner: Trial) -> bool:
        """By what was seen, which needs no forecast."""
        if min(rival.seen.converges_in, winner.seen.converges_in) < math.inf and self.is_within(winner):
            return rival.seen.converges_in < 0.8 * winner.seen.converges_in and self._no_worse(rival, winner)
        return self.excess(rival) < 0.97 * self.excess(winner)

    # Judging them.

    def knows_lowest(self, trial: Trial) -> bool:
        found = best(trial.model, self.descent.interrupt.check)
        return found.cost is not None or found.separable is not None

    def lowest(self, trial: Trial) -> float:
        """The optimum's cost, or else the lowest that any trial of the same cost reached."""
        found = best(trial.model, self.descent.interrupt.check)
        if found.cost is not None:
            return found.cost
        if found.separable:
            return found.separable.floor
        alike = [
            other
            for other in self.trials
            if other.model is trial.model or not (other.moves_optimum or trial.moves_optimum)
        ]
        return min(trial.first_cost, trial.low, *(other.low for other in alike))

    def excess(self, trial: Trial) -> float:
        return max(trial.level - self.lowest(trial), 0.0)

    def yardstick(self, trial: Trial) -> float:
        """What a cost's excess is a share of: the lowest cost or, for a perfect fit, a small part of a poor one."""
        lowest, model = abs(self.lowest(trial)), trial.model
        if not (model.cost and model.data):
            return lowest or 1e-4 * abs(trial.first_cost)
        poor = 1.0 if model.cost.classifies else float(model.cost.loss(model.data.spread, 0.0))
        if lowest > 1e-9 * poor:
            return lowest
        return 0.01 * poor if model.cost.curvature else poor

    def is_within(self, trial: Trial, share: float = NEAR) -> bool:
        return self.excess(trial) <= share * self.yardstick(trial)

    def is_good(self, trial: Trial) -> bool:
        """It converges soon or, being of a kind that seldom does, gets near the bottom."""
        if trial.forecast.converges_in <= HEALTHY:
            return not trial.settings.method.adaptive or self.is_within(trial, LITTLE)
        model, settings = trial.model, trial.settings
        jitters = settings.method.adaptive or settings.schedule or (model.data and settings.uses_batches(model.data))
        has_corners = model.cost and not model.cost.curvature
        return bool(jitters or has_corners) and self.knows_lowest(trial) and self.is_within(trial)

    def _no_worse(self, trial: Trial, other: Trial) -> bool:
        """An adaptive optimizer on all rows is calm between bursts, so it is judged by its worst moment."""
        bursts = trial.settings.method.adaptive and not trial.settings.batch_size
        excess = trial.high - self.lowest(trial) if bursts else self.excess(trial)
        return excess <= self.excess(other) + 1e-9 * self.yardstick(trial)

    def beats(self, trial: Trial, other: Trial, clearly: bool = False) -> bool:
        """`clearly` asks for ten times fewer steps or half the excess, which makes the difference a cause."""
        if math.isinf(trial.level) or math.isinf(other.level):
            return trial.level <= trial.first_cost + 1e-9 * abs(trial.first_cost) or self.is_within(trial, 1.0)
        if trial.moves_optimum and not other.moves_optimum:  # their costs are not the same thing
            return self.is_good(trial) and not self.is_good(other)
        if not self._no_worse(trial, other):
            return False
        ours, theirs = trial.forecast.converges_in, other.forecast.converges_in
        if ours <= HEALTHY and not self.is_good(other) and (ours < 0.8 * theirs or theirs <= HEALTHY):
            return True
        bound = other.forecast.steps or other.forecast.more_than
        if ours < math.inf and bound is not None and ours < (0.1 if clearly else 0.8) * bound:
            return True
        if ours < math.inf and theirs < math.inf:
            return False
        if not trial.model.convex and trial.low < 0 and other.seen.ending == "slow" == trial.seen.ending:
            return False  # there may be no bottom to get nearer to
        margin = (1e-4 if self.knows_lowest(trial) else NEAR) * self.yardstick(trial)
        return self.excess(trial) + margin < (0.5 if clearly else 0.9) * (self.excess(other) + margin)

    def rank(self, trial: Trial) -> tuple[bool, bool, float, float, int]:
        """Best is one that works, then one that leaves the optimum alone, then the lowest, then the quickest."""
        steps = trial.forecast.converges_in
        works = self.is_good(trial) or steps < 100 * HEALTHY
        share = 0.0 if steps <= HEALTHY else self.excess(trial) / (self.yardstick(trial) or 1.0)
        return not works, trial.moves_optimum, share, steps, len(trial.commands)


def command_for(name: str, value: object) -> str:
    if name == "scale":
        return "scale on"
    text = figure(value).replace(",", "") if isinstance(value, float) else value
    return f"alpha {text}" if name == "alpha" else f"set {name.replace('_', '-')} {text}"
