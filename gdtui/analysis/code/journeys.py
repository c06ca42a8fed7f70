"""What a few steps on a few rows cannot show about a loop: where it ends, and what it does with many rows."""

import re
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from gdtui.analysis.code.explain import WEIGHTS, errors
from gdtui.analysis.code.forms import Form, forms
from gdtui.analysis.code.guard import Failure
from gdtui.analysis.code.habits import names_bias, passes_whole_weights
from gdtui.analysis.code.mistakes import ADVICE
from gdtui.analysis.code.probes import Probe, built_in, probes
from gdtui.analysis.code.results import readings
from gdtui.analysis.code.trials import Trial, attempt, judge_slopes
from gdtui.analysis.code.watching import SCHEDULES, WATCHED, Caller, Record
from gdtui.engine.arrays import Floats

FEW, MANY, BATCH = 19, 300, 64  # rows; MANY is more than any usual batch
TINY = 1e-8
IDLE, VECTOR = "bias-not-updated", Form("vector", width=1)
SCALES, DRAWS = re.compile(r"std\(|Scaler|- \S*mean\("), re.compile(r"randint|randrange|integers\(|choice|sample\(")
ARRIVES = "Its steps are not those of plain full-batch descent, but they end at the minimum."


def as_the_file_runs_it(trial: Trial, own: Probe | None) -> Trial:
    caller = trial.caller
    if trial.right and passes_whole_weights(caller.program.source, caller.function):
        whole = attempt(replace(caller, form=replace(caller.form, whole=True)), own, judge_slopes)
        if any(finding.id == "integer" for finding in whole.findings):
            return whole
    if caller.function.open_ended and trial.right:
        try:
            caller.run(trial.tracks[-1].probe, 0.1, np.inf)
        except Failure as failure:
            return replace(trial, failure=failure)
    if trial.reading and caller.function.takes("steps"):
        with suppress(Failure):
            return _ignoring_the_count(trial) or (trial.right and not trial.note and _with_many_rows(trial)) or trial
    return trial


def _end(trial: Trial, probe: Probe, alpha: float, steps: int, **settings: Any) -> Floats:
    """The weights and the bias after a run, or NaN if they cannot be read."""
    end = trial.reading.of(trial.caller.run(probe, alpha, steps, **settings), probe.width) if trial.reading else None
    return np.full(probe.width + 1, np.nan) if end is None else end


def _ignoring_the_count(trial: Trial) -> Trial | None:
    if any(track.seen.any(axis=1).sum() >= WATCHED - 1 for track in trial.tracks):
        return None
    probe = trial.tracks[-1].probe
    ends = np.array([_end(trial, probe, alpha, 100) for alpha in (0.01, 0.02, 0.03)])
    if np.array_equal(ends[0], ends[1]) or not np.array_equal(ends[0], _end(trial, probe, 0.01, 200)):
        return None
    taken = "one step" if np.allclose(*np.diff(ends, axis=0)) else "the same steps"  # one step is linear in alpha
    advice = f"it takes {taken} whatever the count. Look for a return, a break or a starting value inside the loop"
    evidence = f" On {probe.rows} {probe.name}, 100 steps and 200 steps both end at w[0] = {ends[0, 0]:.6g}."
    return replace(trial, mistakes={"mismatch": advice}, accounts=(), evidence=evidence)


def _with_many_rows(trial: Trial) -> Trial | None:
    """On equal rows every batch has the same mean gradient, so more rows can never leave a larger error."""
    width, alpha = trial.tracks[0].probe.width, 1.0 if trial.link == "logistic" else 0.1

    def left(rows: int, steps: int) -> float:
        probe = Probe(np.full((rows, width), width**-0.5), np.ones(rows))
        end = _end(trial, probe, alpha, steps, start=np.zeros(width + 1), batch=min(rows, BATCH))
        return float(abs(errors(trial.link, probe.design @ end, probe.y)[0]))

    for first, _ in SCHEDULES:
        with suppress(Failure):
            few, many = left(FEW, first + 1), left(MANY, first + 1)
            if not many > 1.005 * few + 1e-6:
                return None
            advice = "a batch's sum is divided by the rows of the whole table. Divide by the length of the batch"
            evidence = f" On {MANY} equal rows, {first + 1} passes leave an error of {many:.4g}; on {FEW}, {few:.4g}."
            return replace(trial, mistakes={"wrong-divisor": advice}, evidence=evidence)
    return None


def by_its_end(trial: Trial) -> Trial | None:
    """Judge a loop whose steps fit no formula, such as stochastic descent, momentum or clipping, by where it ends."""
    caller = trial.caller
    unexplained = trial.reading and not all(trial.accounts) and trial.mistakes.keys() - {IDLE, "sign"} == {"mismatch"}
    if not unexplained or not caller.function.takes("steps"):
        return None
    # Steps that fit no formula did not show which form is meant, so the usual ones each have a turn.
    tried = [caller.form]
    if not trial.account:
        tried += [replace(caller.form, ones=True)] * (caller.form.x == "matrix" and not names_bias(caller.function))
        tried += [form for form in forms(caller.function, 1) if form == replace(VECTOR, w=form.w, bias=form.bias)]
    for form, alpha in product(dict.fromkeys(tried), (0.01, -0.01)):
        try:
            if arrived := _arriving(replace(trial, caller=replace(caller, form=form)), alpha):
                return arrived
        except Failure as failure:
            if failure.finding.id == "timeout":
                break  # every long run would take as long, and use up the time for the whole check
    return next(filter(None, (_in_slow_motion(replace(caller, form=form)) for form in tried)), None)


def _in_slow_motion(caller: Caller) -> Trial | None:
    """With a tiny alpha, a pass of row-by-row updates adds up to one plain step, which a formula can explain."""
    tables = probes(caller.form.width, caller.binary, caller.form.bias, None)
    if not caller.binary:  # errors of both signs at the start, or abs(error) would look like -error
        tables = [replace(probe, y=probe.y - np.quantile(probe.y, 0.3)) for probe in tables]
    with suppress(Failure):
        records = [Record(probe, [caller.run(probe, TINY, steps) for steps in (1, 2, 3)], TINY) for probe in tables]
        for slow in judge_slopes(caller, records):
            # One point cannot tell the other mistakes apart, and such a pass is rightly not divided by the rows.
            named = {id: advice for id, advice in slow.mistakes.items() if id in ("sign", "missing-x", IDLE)}
            if named.keys() - {IDLE} and "mismatch" not in slow.mistakes:
                return replace(slow, mistakes=named)
    return None


def _arriving(trial: Trial, alpha: float) -> Trial | None:
    """A loop that needs a negative alpha to reach the minimum has the wrong sign."""
    caller, form = trial.caller, trial.caller.form
    x = built_in(11, form.width or 2, False).x
    # Centred features hide a wrong b, so they are kept for code that would centre them itself.
    x = (x - x.mean(axis=0)) / x.std(axis=0) + (0.0 if SCALES.search(caller.function.text) else 0.5)
    rough = 1.0 * (np.arange(len(x)) % 3 > 0) * (1 if caller.binary else 5)  # no line fits, so each row matters
    y = rough if caller.binary else rough + 2 * x.sum(axis=1)
    probe = Probe(x, y, bias=form.bias)
    near = rough.std() * (0.25 if DRAWS.search(caller.function.text) else 0.025)  # rows drawn at random never settle
    early = caller.run(probe, alpha, 100)
    ways = [(way, at) for way in readings(early, form) if (at := way.of(early, probe.width)) is not None]
    ways = [(way, at) for way, at in ways if abs(at).max() < 100]  # the rest have exploded already
    late = caller.run(probe, alpha, 3000) if ways else None
    for way, before in ways:
        if (end := way.of(late, probe.width)) is None:
            continue
        slope = abs(errors(trial.link, probe.design @ end, y) @ probe.design / probe.rows)
        idle = bool(slope[-1] >= near and end[-1] == before[-1])
        if slope[WEIGHTS].max() < near and (idle or slope[-1] < near):
            found = {id: ADVICE[id] for id, shown in (("sign", alpha < 0), (IDLE, idle)) if shown}
            evidence = f" On {probe.rows} {probe.name}, 3000 steps with alpha {alpha} bring w to its best value"
            evidence += f" and leave b at {end[-1]:.4g}." if idle else "."
            arrived = Trial(caller, found, reading=way, evidence=evidence, note=ARRIVES)
            return arrived if _reads_the_outer_rows(arrived, probe, alpha, {100: before, 3000: end}) else None
    return None


def _reads_the_outer_rows(trial: Trial, probe: Probe, alpha: float, ends: dict[int, Floats]) -> bool:
    """A loop that skips the first or the last row also ends near the minimum. Clipping hides a row only early on."""
    for row in (0, probe.rows - 1):
        changed = replace(probe, y=np.where(np.arange(probe.rows) == row, 1 - probe.y, probe.y))
        if all(np.array_equal(end, _end(trial, changed, alpha, steps)) for steps, end in ends.items()):
            return False
    return True
