"""`why` for a network, softmax or boosting. No curvature foretells them, so all that is said here was run."""

import math

import numpy as np

from gdtui.analysis import units, wording
from gdtui.analysis.answer import Diagnosis, Fix
from gdtui.analysis.attempts import SUITABLE, Attempt, affordable_steps, attempt
from gdtui.analysis.causes import Cause, collapsed
from gdtui.analysis.forecast import Forecast
from gdtui.analysis.reference import best, separation_in_words
from gdtui.engine.defaults import default_alpha
from gdtui.engine.descent import Descent
from gdtui.figures import counted, figure, round_down

CLEARLY = 0.75  # of the run's own cost
WORTH = 0.08  # of the best constant's cost: a smaller gain is not worth advice
UNEVEN = 3  # times 1, from which the size of a feature may hold a network back
LEARNED = 0.97  # of the best constant's cost


def diagnose(descent: Descent) -> Diagnosis:
    return _Inquiry(descent).diagnosis()


class _Inquiry:
    def __init__(self, descent: Descent) -> None:
        self.descent, self.model, self.settings = descent, descent.fit.model, descent.settings
        self.steps = min(affordable_steps(descent), 100) if self.model.boosting else affordable_steps(descent)
        unfixed = attempt(descent, self.steps)
        assert unfixed is not None
        self.unfixed, self.best = unfixed, best(self.model, descent.interrupt.check)
        self.causes: list[Cause] = []
        self.offers: list[Attempt] = []

    def diagnosis(self) -> Diagnosis:
        unfixed, lowest = self.unfixed, self.best.cost
        if self.model.network and self.model.network.hidden:
            self._look_at_units()
        if not any(cause.id == "symmetric-start" for cause in self.causes):
            self._look_at_steps()
        fixes = [self._fix(each) for each in sorted(self.offers, key=lambda each: each.cost)]
        if self.best.separable:
            said = f"There is no optimum to reach: {separation_in_words(self.best.separable)}. A penalty gives it one."
            self.causes.append(Cause("separable", (), said))
            cured = attempt(self.descent, self.steps, l2=0.01, alpha=SUITABLE)
            if cured and cured.end.state.status == "converged":
                fixes.append(self._fix(cured))
        is_near = lowest is not None and unfixed.end.cost <= 1.01 * lowest
        return Diagnosis(
            Forecast("separable") if self.best.separable else _forecast(unfixed),
            self._outlook(),
            self.causes,
            list({fix.commands: fix for fix in fixes}.values())[:4],
            healthy=not (self.causes or fixes) and (is_near or unfixed.cost < LEARNED * self.model.baseline),
            near_bottom=is_near,
            cost=unfixed.end.cost,
            steps=unfixed.steps,
            lowest=lowest,
        )

    def _outlook(self) -> str:
        unfixed, state = self.unfixed, self.unfixed.end.state
        if math.isinf(unfixed.cost):
            return wording.ENDINGS["diverging"]
        if state.status == "converged":
            when = f"After {counted(unfixed.steps, 'more step')} its" if unfixed.steps else "Its"
            said = f"{when} gradient is 0, at a cost of {figure(state.cost)}"
        else:
            said = f"After {counted(unfixed.steps, 'more step')} the cost is {figure(state.cost)}"
        if state.accuracy is not None:
            said += f", with {state.accuracy:.1%} right"
        if self.best.cost is not None:
            return f"{said}. The lowest is {figure(self.best.cost)}."
        return f"{said}. The best constant has {figure(self.model.baseline)}."

    def _helps(self, afresh: bool, worth: float = WORTH, /, **changes: object) -> Attempt | None:
        """The attempt, which is then on offer, if it does clearly better, and no worse on held-out rows."""
        tried, unfixed = attempt(self.descent, self.steps, afresh, **changes), self.unfixed
        if tried is None or not tried.cost < LEARNED * self.model.baseline or tried.val_cost > unfixed.val_cost:
            return None
        if not (tried.cost < CLEARLY * unfixed.cost and unfixed.cost - tried.cost > worth * self.model.baseline):
            return None
        self.offers.append(tried)
        return tried

    def _look_at_units(self) -> None:
        network, descent = self.model.network, self.descent
        assert network is not None
        start = next(descent.timeline.checkpoints(0)).records.theta[0]
        if units.symmetric(network, descent.theta) and (cause := units.symmetric(network, start)):
            self.causes.append(cause)
            tried = attempt(descent, self.steps, afresh=True, start_w="default", alpha=SUITABLE)
            if tried and tried.cost < self.unfixed.cost:
                self.offers.append(tried)
            return
        cause = units.dead(network, descent.theta, "")
        if not cause and math.isfinite(self.unfixed.cost):
            cause = units.dead(network, self.unfixed.end.theta, f" after {counted(self.unfixed.steps, 'more step')}")
        if cause:
            anew = self._helps(True, start_w="default", alpha=SUITABLE)
            if anew or self._helps(True, activation="tanh", alpha=SUITABLE):
                self.causes.append(cause)
        elif cause := units.vanishing(network, descent.theta):
            others = [name for name in ("relu", "tanh") if name != network.activation_name]
            tried_each = [self._helps(True, activation=name, alpha=SUITABLE) for name in others]
            if any(tried_each) or self._helps(True, layers=network.hidden[0], start_w="default", alpha=SUITABLE):
                self.causes.append(cause)

    def _look_at_steps(self) -> None:
        descent, settings, model = self.descent, self.settings, self.model
        has_climbed = descent.cost > descent.timeline.cost_at(0) or descent.state.status in ("diverging", "exploded")
        afresh = has_climbed or any(cause.id == "dead-units" for cause in self.causes)
        if settings.schedule and (steady := self._helps(afresh, schedule="none")):
            later = self.unfixed.end.state
            if (later.alpha or 0.0) < 0.01 * settings.alpha:
                self.causes.append(collapsed(later.alpha or 0.0, later.step, self._achievement(steady)))
                return
        usual = default_alpha(model, settings, descent.timeline.replayed.start.theta)
        rates = [rate for rate in (usual, round_down(usual / 4)) if rate != settings.alpha]
        tuned = next(filter(None, (self._helps(afresh, alpha=rate) for rate in rates)), None)
        if tuned and (cause := self._blame_alpha(tuned, afresh)):
            self.causes.insert(0, cause)
        sizes = np.hypot(model.data.mean, model.data.std)[:-1]
        if model.network and not model.scaled and (sizes.max() > UNEVEN or sizes.min() < 1 / UNEVEN):
            scaled = self._helps(True, 0.0, scale=True, start_w="default", alpha=SUITABLE)
            if scaled and (not tuned or scaled.cost < CLEARLY * tuned.cost):
                said = f"Its features are not scaled. With scaling: {self._achievement(scaled)}."
                self.causes.append(Cause("feature-scale", (), said))
        # A run that is learning well can often be driven lower, but only by fitting noise.
        if self.unfixed.cost > CLEARLY * model.baseline and (model.l1 or model.l2):
            self._look_at_penalty()
        if not self.offers and self.unfixed.cost > CLEARLY * model.baseline:
            bolder = self._helps(afresh, alpha=round_down(5 * usual))
            if bolder and (cause := self._blame_alpha(bolder, afresh)):
                self.causes.append(cause)
            if model.network and settings.optimizer != "adam":
                self._helps(afresh, optimizer="adam", alpha=SUITABLE)

    def _look_at_penalty(self) -> None:
        """From the start, since weights that a penalty has taken to 0 may pass no gradient."""
        penalties = {name: value for name in ("l1", "l2") if (value := getattr(self.settings, name))}
        for share in (0.01, 0.0):
            smaller = {name: float(f"{share * value:.3g}") for name, value in penalties.items()}
            if tried := self._helps(True, **smaller):
                said = f"The penalty outweighs the rows. With a smaller one: {self._achievement(tried)}."
                self.causes.insert(0, Cause("penalty-too-large", (), said))
                return

    def _blame_alpha(self, tuned: Attempt, afresh: bool) -> Cause | None:
        """After a reset, it may have been the reset alone that helped."""
        control = attempt(self.descent, self.steps, afresh=True) if afresh else self.unfixed
        if control is None or not tuned.cost < CLEARLY * control.cost:
            return None
        alpha, other = self.settings.alpha, tuned.end.settings.alpha
        evidence = f"With {figure(other)}: {self._achievement(tuned)}."
        if other > alpha:
            return Cause("alpha-too-small", (), f"Alpha {figure(alpha)} is needlessly small. {evidence}")
        return Cause("alpha-too-large", (), f"Alpha {figure(alpha)} is too large: the steps overshoot. {evidence}")

    def _achievement(self, tried: Attempt) -> str:
        said = f"a cost of {figure(tried.end.cost)} after {counted(tried.steps)}"
        is_comparable = math.isfinite(self.unfixed.cost) and not self._moves_optimum(tried)
        return f"{said} instead of {figure(self.unfixed.end.cost)}" if is_comparable else said

    def _moves_optimum(self, tried: Attempt) -> bool:
        return (tried.end.settings.l1, tried.end.settings.l2) != (self.settings.l1, self.settings.l2)

    def _fix(self, tried: Attempt) -> Fix:
        message, state = f"{wording.commands(tried.commands)}: {self._achievement(tried)}", tried.end.state
        if moves_optimum := self._moves_optimum(tried):
            message += "; this changes the optimum"
        return Fix(
            tried.commands, _forecast(tried), moves_optimum, tried.end.cost, tried.steps, False, message, state.val_cost
        )


def _forecast(tried: Attempt) -> Forecast:
    if math.isinf(tried.cost):
        return Forecast("diverging")
    if tried.end.state.status == "converged":
        return Forecast("converged", tried.steps)
    return Forecast("stalled" if tried.end.state.status == "stalled" else "slow", more_than=tried.steps)
