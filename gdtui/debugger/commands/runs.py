"""Commands about several runs: list them, switch between them, and sweep a setting."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from gdtui.analysis.forecast import sound_alpha
from gdtui.analysis.reference import gap
from gdtui.debugger.commands.registry import Reply, command
from gdtui.debugger.reports import state_data, state_reply
from gdtui.debugger.workspace import Workspace
from gdtui.engine.defaults import round_down
from gdtui.engine.descent import Descent
from gdtui.engine.optimizers import OPTIMIZERS
from gdtui.engine.run import Run
from gdtui.engine.settings import SETTINGS, START, Settings, choice, whole
from gdtui.engine.status import alpha_limit, is_safe, jitters
from gdtui.errors import InputError
from gdtui.figures import figure

SWEEPS = ("alpha", "optimizer", "batch-size", "start-w")
MOST_VALUES = 50


def _setting(name: str, value: Any) -> str:
    shown = (
        {True: "on", False: "off"}[value]
        if isinstance(value, bool)
        else figure(value)
        if isinstance(value, float)
        else value
    )
    return f"{name.replace('_', '-')} {shown or ('full' if name == 'batch_size' else 'default')}"


def _differences(new: Settings, old: Settings) -> list[str]:
    return [_setting(name, value) for name, value in vars(new).items() if value != getattr(old, name)]


def story(workspace: Workspace, run: Run) -> str:
    """What sets a run apart from the others: its data, settings and start, then its edits."""
    runs, first = workspace.descent.runs, run.segments[0]
    kin = [other.segments[0] for other in runs if other.subject is run.subject]
    varied = [name for name in vars(first.settings) if len({getattr(s.settings, name) for s in kin}) > 1]
    parts = [workspace.origins[run.subject].name] * (len(kin) < len(runs))
    parts += [_setting(name, getattr(first.settings, name)) for name in varied]
    if len({s.problem.to_original(s.origin.theta[0])[: s.problem.weights].round(9).tobytes() for s in kin}) > 1:
        parts.append("from w " + ", ".join(figure(w) for w in first.origin.theta[0][: min(first.problem.weights, 3)]))
    told = [", ".join(parts or [_setting("alpha", first.settings.alpha)])]
    for old, new in zip(run.segments, run.segments[1:], strict=False):
        told.append(f"at {new.start:,}: {', '.join(_differences(new.settings, old.settings)) or 'parameters set'}")
    return "; ".join(told)


@command("Runs", "runs")
def runs(workspace: Workspace, _: str) -> Reply:
    """List the runs, with what differs between them."""
    rows: list[dict[str, object]] = []
    for number, run in enumerate(workspace.descent.runs, 1):
        state = Descent.of([run]).state
        rows.append({"run": number, "current": run is workspace.descent.run, "step": state.step, "end": run.end})
        rows[-1] |= {"status": state.status, "alpha": state.alpha, "cost": state.cost, "differs": story(workspace, run)}
    return Reply("runs", {"runs": rows}, offers=tuple((f"run {row['run']}", f"switch {row['run']}") for row in rows))


@command("Runs", "switch N")
def switch(workspace: Workspace, number: str) -> Reply:
    """Go to run N, at the step where it was left."""
    workspace.descent.switch(whole("the run", number, least=1, most=len(workspace.descent.runs)))
    return state_reply(workspace, f"Run {number}: {story(workspace, workspace.descent.run)}")


def _usual(descent: Descent, name: str) -> list[Any]:
    if name == "alpha":
        limit = alpha_limit(descent.segment) or 4 * sound_alpha(descent)
        return [
            *(round_down(limit * share) for share in (0.005, 0.05, 0.5)),
            *(float(f"{limit * share:.2g}") for share in (0.9, 1.1)),
        ]
    if name == "optimizer":
        return ["gd"] if descent.settings.l1 else list(OPTIMIZERS)
    if name == "batch_size":
        return [*(size for size in (1, 8, 64) if size < descent.problem.model.rows), "full"]
    return list(np.linspace(-1, 1, 5) * max(abs(descent.run.home[1]).max(), 1.0) + 0.0)


def _verdict(trial: Descent) -> str:
    state, segment = trial.state, trial.segment
    if state.status == "converged":
        return "converged"
    too_large = state.alpha > (alpha_limit(segment) or np.inf) or state.cost > trial.run.cost_at(0)
    if state.status in ("diverging", "exploded") or (too_large and not is_safe(segment)):
        return "exploded"
    noisy = segment.schedule.size and jitters(segment, state.step)
    return "stalled" if state.status == "stalled" or noisy else "too slow"


@command("Runs", "sweep [SETTING] [A B C...] [steps N]", [*SWEEPS, "steps", *OPTIMIZERS])
def sweep(workspace: Workspace, text: str) -> Reply:
    """Run several values of alpha, optimizer, batch-size or start-w from the start, 400 steps each."""
    words, steps = text.split(), 400
    if "steps" in words:
        place = words.index("steps")
        words, steps = words[:place], whole("the number of steps", " ".join(words[place + 1 :]))
    option = choice(SWEEPS)("setting", words.pop(0).replace("_", "-")) if words and words[0][0].isalpha() else "alpha"
    name, descent = option.replace("-", "_"), workspace.descent
    words = words if name == "start_w" else re.findall(r"[^, ]+", " ".join(words))
    if len(words) > MOST_VALUES:
        raise InputError(f"a sweep takes at most {MOST_VALUES} values, not {len(words):,}")
    values = [(SETTINGS | START)[name](option, value) for value in words or _usual(descent, name)]
    trials = []
    for value in values:  # all are set up before any is run, so that a bad value costs no time
        trial = descent.scratch(Run.begin(descent.run.subject, descent.settings, descent.run.home))
        trial.set(**{name: value})
        trials.append(trial)
    rows = []
    for number, (value, trial) in enumerate(zip(values, trials, strict=True), len(descent.runs) + 1):
        trial.step(steps)
        state = trial.insist()
        label = ", ".join(map(figure, value)) if name == "start_w" else _setting(name, value).partition(" ")[2]
        rows.append(state_data(trial, workspace.best, workspace.origin.rows_dropped) | {"run": number, "value": label})
        rows[-1]["gap"] = gap(trial.problem, trial.theta, state.cost)
        rows[-1]["verdict"] = _verdict(trial)
    descent.runs += [trial.run for trial in trials]
    offers = tuple((f"run {row['run']}", f"switch {row['run']}") for row in rows)
    return Reply("sweep", {"setting": option, "steps": steps, "runs": rows}, offers=offers)


def branch(workspace: Workspace) -> None:
    """Go on in a copy of the current run, so that the run itself stays as it is."""
    run = workspace.descent.run
    workspace.descent.enter(replace(run, segments=[s for s, _, _ in run.spans(0, run.position)], end=run.position))
