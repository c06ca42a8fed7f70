"""The answer to `why`. A cause is named only when an experiment shows it, and a fix only when it did better."""

import math
from dataclasses import replace

import numpy as np

from gdtui.analysis import causes, learning, markers, wording
from gdtui.analysis.answer import Diagnosis, Fix
from gdtui.analysis.causes import Cause
from gdtui.analysis.experiments import LITTLE, Experiments
from gdtui.analysis.forecast import HEALTHY, Forecast, best_alpha, settling_limit
from gdtui.analysis.overfitting import best_step, overfitting
from gdtui.analysis.reference import best, separation_in_words
from gdtui.analysis.traps import traps
from gdtui.analysis.trial import Trial, outlook
from gdtui.engine.descent import Descent
from gdtui.engine.models.linear import Linear
from gdtui.engine.problem import Problem
from gdtui.engine.replay.status import alpha_limit
from gdtui.engine.run import Run
from gdtui.errors import InputError
from gdtui.figures import counted, figure

NOISY = 0.5  # of the lowest cost: batches may jitter this much before alpha is blamed too


def diagnose(descent: Descent, can_reread: bool = False) -> Diagnosis:
    """`can_reread` allows fixes that read the table again."""
    model = descent.model
    found = learning.diagnose(descent) if model.table and not model.linear else _of_descent(descent, can_reread)
    if descent.state.val_cost is None or found.forecast.ending == "wrong-code":
        return found
    step = best_step(descent)
    if overfit := overfitting(descent, step):  # a faster descent would only make that worse
        return replace(found, causes=[overfit.cause], fixes=overfit.fixes, healthy=False, best_step=step)
    held_out = f"On the held-out rows the cost is now {figure(descent.state.val_cost)}, and was best at step {step:,}."
    return replace(found, outlook=f"{found.outlook} {held_out}", best_step=step)


def _of_descent(descent: Descent, can_reread: bool) -> Diagnosis:
    own_code = descent.model.own_gradient
    if own_code:
        if wrong := _wrong_code(descent):
            return Diagnosis(Forecast("wrong-code"), wording.WRONG_CODE, [wrong])
        true = descent.timeline.replayed.detached(Problem(descent.run.problem.data))
        descent = descent.scratch(Run(true, descent.run.position, descent.run.end))
    forecast, there, unfixed = outlook(descent)
    if own_code:
        forecast = replace(forecast, exact=False)
    inquiry = _Inquiry(there, unfixed)
    inquiry.carry_out(can_reread)
    lab, curvature = inquiry.lab, descent.model.curvature
    lead_in = () if there is descent else (f"goto {there.state.step}",)
    said = wording.outlook(lab, unfixed, forecast, settling_limit(there) if forecast.ending == "unstable" else None)
    return Diagnosis(
        forecast,
        said if there is descent else f"Allowing for the edit at step {there.state.step:,}: {said}",
        inquiry.causes,
        [_fix(lab, trial, unfixed, lead_in) for trial in inquiry.ranked_offers()],
        healthy=inquiry.healthy,
        near_bottom=_is_near(lab, unfixed),
        cost=unfixed.level,
        steps=unfixed.steps,
        lowest=lab.lowest(unfixed) if lab.knows_lowest(unfixed) else None,
        alpha_limit=alpha_limit(descent.segment),
        alpha_best=best_alpha(descent),
        condition=curvature.condition if curvature and curvature.exact else None,
    )


def _is_near(lab: Experiments, trial: Trial) -> bool:
    return lab.knows_lowest(trial) and lab.is_within(trial)


def _fix(lab: Experiments, trial: Trial, unfixed: Trial, lead_in: tuple[str, ...]) -> Fix:
    commands = (*lead_in, *trial.commands)
    message = f"{wording.commands(commands)}: {wording.achievement(lab, trial, unfixed)}"
    if trial.moves_optimum:
        message += "; this changes the optimum"
    return Fix(commands, trial.forecast, trial.moves_optimum, trial.level, trial.steps, _is_near(lab, trial), message)


def _wrong_code(descent: Descent) -> Cause | None:
    """With a wrong gradient, nothing that the curvature says holds."""
    segment, step = descent.segment, descent.state.step
    if fault := descent.timeline.fault(step):
        return Cause("wrong-code", (), f"Your code failed: {fault}")
    if segment.disagreements(step).any() or segment.disagreements(segment.start).any():
        return Cause("wrong-code", (), "Your gradient differs from the true one. 'gdtui check' names the mistake.")
    return None


class _Inquiry:
    def __init__(self, descent: Descent, unfixed: Trial) -> None:
        self.descent, self.unfixed = descent, unfixed
        self.lab = Experiments(descent, unfixed.horizon, unfixed)
        self.causes: list[Cause] = []
        self.offers: list[Trial] = []
        self.first_offers: list[Trial] = []  # those that mend the question itself, and not the speed of its answer
        lab = self.lab
        stalls = unfixed.seen.ending == "stalled"
        bounces_a_little = stalls and lab.knows_lowest(unfixed) and lab.is_within(unfixed, LITTLE)
        may_bounce = descent.settings.method.adaptive or not (descent.model.cost and descent.model.cost.curvature)
        self.healthy = lab.is_good(unfixed) or (bounces_a_little and may_bounce and not descent.segment.batches.size)

    def carry_out(self, can_reread: bool) -> None:
        line, ending = self.descent.model.linear, self.unfixed.forecast.ending
        apart = best(line).separable if line else None
        if apart:
            self.healthy = False
            message = f"There is no optimum to reach: {separation_in_words(apart)}. A penalty gives it one."
            self.causes.append(Cause("separable", apart.columns, message))
            if cured := self.lab.with_best_alpha(**self._scaling(), l2=0.01):
                self.first_offers.append(cured)
        if line:
            self._look_at_data(line, can_reread)
        elif ending != "bottomless":
            self._look_for_traps(at_rest=ending == "converged")
        if self.healthy:
            self._look_at_batches(self.unfixed)
        elif ending != "bottomless" and not (apart and self.unfixed.level < self.unfixed.first_cost):
            self._look_at_speed(line)

    def ranked_offers(self) -> list[Trial]:
        """After the best, only those that work well, or are on their way to."""
        lab = self.lab
        ranked = sorted({trial.commands: trial for trial in self.offers}.values(), key=lab.rank)
        others = [trial for trial in ranked[1:] if lab.is_good(trial) or trial.forecast.converges_in < math.inf]
        return [*self.first_offers, *ranked[:1], *others][:4]

    def _offer(self, trial: Trial | None) -> None:
        if trial and trial.commands and self.lab.beats(trial, self.unfixed):
            self.offers.append(trial)

    def _scaling(self) -> dict[str, object]:
        return {"scale": True} if self.descent.model.data and not self.descent.model.scaled else {}

    def _look_at_data(self, line: Linear, can_reread: bool) -> None:
        for marker in markers.find_markers(line.data.whole):
            self.causes.append(Cause("missing-marker", marker.columns, marker.message))
            if can_reread:
                try:
                    problem = Problem(markers.without(line.data.whole, marker))
                except InputError:  # no row is left
                    continue
                cleaned = self.lab.on_other_data(problem, f"set missing {marker.text}", moves_optimum=True)
                if cleaned and cleaned.level < self.unfixed.level:
                    self.first_offers.append(cleaned)
        for cause in causes.ties(line):
            self.causes.append(cause)
            trial = self._without_a_column(line, cause, moves_optimum=bool(line.l1 or line.l2))
            if trial and trial.forecast.converges_in <= min(self.unfixed.forecast.converges_in, HEALTHY):
                self.offers.append(trial)

    def _without_a_column(self, line: Linear, cause: Cause, moves_optimum: bool) -> Trial | None:
        if line.data.width == 1 or line.data.degree > 1 or not cause.columns:
            return None
        column = max(map(line.data.features.index, cause.columns[:2]))
        problem = self.descent.run.problem.without(column)
        return self.lab.on_other_data(problem, f"drop {line.data.features[column]}", moves_optimum)

    def _look_for_traps(self, at_rest: bool) -> None:
        model, unfixed = self.descent.model, self.unfixed
        for cause, places in traps(model, unfixed.theta, at_rest, self.descent.interrupt.check):
            rest_cost = min(model.costs(unfixed.theta[None])[0], unfixed.low)
            escapes = []
            for place in places:
                w, b = model.parameters.w_and_b(place)
                moved = {"w": ",".join(f"{x:.4g}" for x in w)} | ({} if b is None else {"b": f"{b:.4g}"})
                trial = self.lab.keeping_alpha(**moved)
                if not (trial and trial.seen.ending in ("converged", "slow")):
                    trial = self.lab.with_best_alpha(**moved)
                if trial and trial.level < rest_cost - 1e-6 * abs(rest_cost):
                    escapes.append(trial)
                    break
            if escapes or cause.id != "dead-units":  # some dead units do no harm
                self.causes.append(cause)
                self.first_offers += escapes
                return

    def _look_at_batches(self, control: Trial) -> bool:
        """Batch noise is the cause only if all the rows, with the same alpha, do better."""
        size, lab = self.descent.segment.batches.size, self.lab
        if not size or math.isinf(control.level) or control.seen.ending == "converged":
            return False
        full = lab.keeping_alpha(batch_size="full")
        if not (full and lab.beats(full, control, clearly=True)):
            return False
        message = (
            f"Each step sees only {counted(size, 'row')}, whose gradient differs from the whole table's, so the run "
            f"jitters. With all the rows: {wording.achievement(lab, full, self.unfixed)}."
        )
        self.causes.append(Cause("batch-noise", (), message))
        self._offer(full)
        return True

    def _look_at_schedule(self, control: Trial) -> bool:
        lab, step = self.lab, self.descent.state.step + control.steps
        steady, alpha = lab.keeping_alpha(schedule="none"), float(self.descent.segment.alphas(np.array([step]))[0])
        if not (steady and lab.beats(steady, control, clearly=True)):
            return False
        self._offer(steady)
        if not alpha < 0.01 * self.descent.settings.alpha:
            return False
        self.causes.append(causes.collapsed(max(alpha, 0.0), step, wording.achievement(lab, steady, self.unfixed)))
        return lab.is_good(steady)

    def _look_at_speed(self, line: Linear | None) -> None:
        lab, scaling, settings = self.lab, self._scaling(), self.descent.settings
        control = (lab.keeping_alpha() if lab.restarts else None) or self.unfixed
        if lab.restarts and self.unfixed.level < math.inf and lab.beats(control, self.unfixed, clearly=True):
            self._offer(control)
        before = len(self.causes)
        if settings.schedule and self._look_at_schedule(control):
            return
        noisy = self._look_at_batches(control)
        tuned = lab.with_best_alpha() or control
        self._offer(tuned)
        if not (noisy and lab.is_within(control, NOISY) and tuned.settings.alpha < settings.alpha):
            self._blame_alpha(tuned, control, clearly=True)
        leader = tuned if lab.beats(tuned, control) else control
        if line and scaling and (scaled := lab.with_best_alpha(**scaling)):
            self._offer(scaled)
            if lab.beats(scaled, leader, clearly=True) and not lab.is_good(leader):
                self.causes += causes.cured_by_scaling(line)
            leader = min(leader, scaled, key=lab.rank)
        if self.descent.segment.batches.size and leader.forecast.converges_in > HEALTHY:
            self._offer(lab.with_best_alpha(**scaling, batch_size="full"))
        if not any(map(lab.is_good, self.offers)):
            self._try_harder(line, scaling)
        if len(self.causes) == before:  # nothing stands out, so name what did help a little
            self._blame_alpha(tuned, control, clearly=False)
        if len(self.causes) == before and line and any("scale on" in trial.commands for trial in self.offers):
            self.causes += causes.cured_by_scaling(line)

    def _try_harder(self, line: Linear | None, scaling: dict[str, object]) -> None:
        lab, settings = self.lab, self.descent.settings
        on_all_rows = {"batch_size": "full"} if self.descent.segment.batches.size else {}
        if settings.optimizer != "momentum" and not settings.l1:
            self._offer(lab.with_best_alpha(**scaling, **on_all_rows, optimizer="momentum"))
        if not line or any(cause.id == "collinear" for cause in self.causes):
            return
        for cause in causes.nearly_collinear(line):
            self.causes.append(cause)
            self._offer(self._without_a_column(line, cause, moves_optimum=True))
            if not settings.l2:
                self._offer(lab.with_best_alpha(**scaling, l2=0.01))

    def _blame_alpha(self, tuned: Trial, control: Trial, clearly: bool) -> None:
        alpha, other, lab = control.settings.alpha, tuned.settings.alpha, self.lab
        if other == alpha or not lab.beats(tuned, control, clearly):
            return
        limit, said = alpha_limit(self.descent.segment), f"Alpha {figure(alpha)}"
        evidence = f"With {figure(other, 3)}: {wording.achievement(lab, tuned, self.unfixed)}."
        if other > alpha:
            share = f", {figure(100 * alpha / limit, 2)}% of the limit" if limit else ""
            if control.forecast.ending not in ("unstable", "diverging"):
                self.causes.insert(0, Cause("alpha-too-small", (), f"{said} is needlessly small{share}. {evidence}"))
            return
        if limit and alpha >= limit * (1 - 1e-12):
            growth = "as much as" if alpha <= limit * (1 + 1e-12) else "more than"
            message = (
                f"{said} is {figure(alpha / limit, 3)} times the limit of {figure(limit)}: "
                f"each step overshoots the bottom by {growth} the one before."
            )
        elif control.forecast.ending == "diverging":
            message = f"{said} is too large here: the steps overshoot, and the cost keeps growing."
        else:
            message = f"{said} is too large: the steps overshoot the bottom. {evidence}"
        self.causes.insert(0, Cause("alpha-too-large", (), message))
