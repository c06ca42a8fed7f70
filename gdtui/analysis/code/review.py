"""A file's gradient, cost and loop, judged together."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from gdtui.analysis.code.anycost import check_own_cost
from gdtui.analysis.code.costs import judge_cost, slopes, with_confidence
from gdtui.analysis.code.explain import TOLERANCE
from gdtui.analysis.code.functions import calls
from gdtui.analysis.code.guard import Failure
from gdtui.analysis.code.habits import own_alpha
from gdtui.analysis.code.journeys import as_the_file_runs_it, by_its_end
from gdtui.analysis.code.probes import Probe
from gdtui.analysis.code.program import Program
from gdtui.analysis.code.trials import Judge, Trial, attempt, judge_slopes, search
from gdtui.analysis.code.verdict import Finding, Verdict
from gdtui.errors import printable

CONVENTIONS = {
    "mse": "The gradient uses 2/n, that of the mean squared error. Code with 1/n needs twice this code's alpha.",
    "half-mse": "The gradient uses 1/n, that of half the mean squared error. Beside 2/n, that halves alpha.",
    "logistic": "The gradient is that of the mean log loss, with y as 0 or 1.",
}


@dataclass(frozen=True)
class Trials:
    gradient: Trial | None
    loop: Trial | None

    @property
    def joined(self) -> bool:
        """Whether the loop steps with this gradient."""
        return bool(self.loop and self.gradient and calls(self.loop.caller.function, self.gradient.caller.function))

    @property
    def deciding(self) -> list[Trial]:
        """A loop may negate or divide its gradient, so it has the last word wherever it can be understood."""
        if self.joined and self.loop and self.gradient:
            clear = self.loop.reading and "mismatch" not in self.loop.mistakes
            unclear = self.gradient.failure or not self.gradient.mistakes.keys() - {"sign", "sum-not-mean"}
            return [self.loop if clear or unclear else self.gradient]
        return [trial for trial in (self.loop, self.gradient) if trial]


def try_descent(program: Program, own: Probe | None) -> Trials:
    cast = program.cast
    gradient = search(program, cast.gradient, own) if cast.gradient else None
    loop = search(program, cast.loop, own) if cast.loop and not (gradient and gradient.timed_out) else None
    return Trials(gradient, loop)


def _follows_own_cost(trial: Trial, cost: Trial) -> bool:
    """Whether the gradient is the slope of a cost that the engine does not have, such as one with a penalty."""
    with suppress(Failure):
        return bool(trial.tracks) and all(
            np.allclose(track.seen, slopes(cost.caller, track.probe, track.at), rtol=TOLERANCE, atol=1e-6)
            for track in trial.tracks
        )
    return False


def _shape_note(trial: Trial, own: Probe | None, judge: Judge) -> list[str]:
    caller = trial.caller
    if not trial.right or not trial.account or caller.form.y == "row" or not caller.function.takes("y"):
        return []
    other = attempt(replace(caller, form=caller.form.other_y), own, judge)
    if other.right or caller.form.container != "arrays":
        return []
    shapes = {"flat": "flat, of shape (n,)", "column": "as a column, of shape (n, 1)"}
    outcome = "raises an error" if other.failure else "silently gives a wrong result"
    if not other.failure and other.caller.makes_table():
        outcome = "silently broadcasts to an n by n table of errors, as if every y were the mean"
    return [
        f"{caller.function.name} needs y {shapes[caller.form.y]}. With y {shapes[other.caller.form.y]}, it {outcome}."
    ]


def _found(trial: Trial) -> str:
    function = trial.caller.function
    kind, place = function.kind.split()[-1], trial.caller.program.source.where(function.node.lineno)
    names = ("w", "b") if kind == "loop" else ("dw", "db")
    result = f"; it gives {trial.reading.describe(*names)}" if trial.reading else ""
    called = trial.caller.form.describe(function)
    return printable(f"Found the {kind} {function.signature} ({place}) and called it with {called}{result}.")


def review(program: Program, own: Probe | None = None) -> Verdict:
    """Check in this process. `own` is an excerpt of the user's table."""
    try:
        with np.errstate(all="ignore"):
            return check_own_cost(program) if program.cast.any_cost else _review(program, own)
    except Failure as failure:
        return Verdict((failure.finding,))


def _review(program: Program, own: Probe | None) -> Verdict:
    trials, cast = try_descent(program, own), program.cast
    deciding = [as_the_file_runs_it(trial, own) for trial in trials.deciding]
    cost = None
    if cast.cost and not any(trial.timed_out for trial in deciding):
        cost = with_confidence(search(program, cast.cost, own, judge_cost))
    shown = [trials.gradient, cost, trials.loop]
    notes, main = [], deciding[0] if deciding else None
    engine_cost = main.cost if main and main.account and not main.note else None
    unusual = main and (main.note or "mismatch" in main.mistakes)
    if main and unusual and cost and not cost.account and _follows_own_cost(main, cost):
        deciding, cost, engine_cost = deciding[1:], None, None
        notes.append("The cost is neither squared error nor log loss. The gradient matches its finite differences.")
    elif main and not main.right and (ended := by_its_end(trials.loop if trials.joined and trials.loop else main)):
        deciding[0] = shown[-1] = main = ended
        notes += [main.note] * main.right
    elif main and main.right:
        notes += filter(None, [CONVENTIONS[main.cost], main.note])
        if trials.joined and trials.gradient and "sign" in trials.gradient.mistakes:
            notes.append("The gradient is negated and the loop adds it, which comes to the same.")
    bias = next((trial.caller.form.bias for trial in (main, cost) if trial), True)
    notes += ["The model is W x, with no bias, so its line passes through the origin."] * (not bias)
    findings: dict[str, Finding] = {}
    for trial in [*deciding, *([cost] if cost else [])]:
        notes += _shape_note(trial, own, judge_cost if trial is cost else judge_slopes)
        for finding in trial.findings:
            findings.setdefault(finding.id, finding)
    if main and cost and cost.cost == "logistic" and engine_cost in ("mse", "half-mse"):
        message = f"{main.caller.function.name}: the cost is logistic, but the gradient's prediction has no sigmoid."
        findings.setdefault("mismatch", Finding("mismatch", message))
    if cast.others:
        notes.append(f"Not checked: {printable(', '.join(cast.others))}. Choose one with FILE:FUNCTION.")
    found, alpha = tuple(_found(trial) for trial in shown if trial), own_alpha(program.source, cast.loop)
    return Verdict(tuple(findings.values()), found, tuple(notes), engine_cost, alpha, bias)
