"""The command that runs several values of one setting side by side."""

import re
from typing import Any

import numpy as np

from gdtui.analysis.experiments import Experiments
from gdtui.analysis.forecast import sound_alpha
from gdtui.analysis.reference import gap
from gdtui.analysis.trial import affordable_steps
from gdtui.debugger.commands import script
from gdtui.debugger.commands.registry import Reply, command
from gdtui.debugger.commands.runs import setting_text, switch_offers
from gdtui.debugger.reports import state_data
from gdtui.debugger.workspace import Workspace
from gdtui.engine.descent import Descent
from gdtui.engine.optimizers import OPTIMIZERS
from gdtui.engine.replay.status import alpha_limit, is_safe, jitters
from gdtui.engine.run import Run
from gdtui.engine.settings import SETTINGS, START, choice, whole
from gdtui.errors import InputError
from gdtui.figures import figure, round_down

SWEEPS = ("alpha", "optimizer", "batch-size", "start-w")
MOST_VALUES = 50


def _usual_values(descent: Descent, name: str) -> list[Any]:
    if name == "alpha":
        limit = alpha_limit(descent.segment) or 4 * sound_alpha(descent)
        well_below = [round_down(limit * share) for share in (0.005, 0.05, 0.5)]
        return [*well_below, *(float(f"{limit * share:.2g}") for share in (0.9, 1.1))]
    if name == "optimizer":
        return [each for each, optimizer in OPTIMIZERS.items() if optimizer.plain or not descent.settings.l1]
    if name == "batch_size":
        rows = descent.model.data.rows if descent.model.data else 1
        return [*(size for size in (1, 8, 64) if size < rows), "full"]
    return list(np.linspace(-1, 1, 5) * max(abs(descent.timeline.replayed.start.theta).max(), 1.0) + 0.0)


def _verdict(trial: Descent) -> str:
    state, segment = trial.state, trial.segment
    if state.status == "converged":
        return "converged"
    too_large = trial.settings.alpha > (alpha_limit(segment) or np.inf) or trial.cost > trial.timeline.cost_at(0)
    if state.status in ("diverging", "exploded") or (too_large and not is_safe(segment)):
        return "exploded"
    noisy = segment.batches.size and jitters(segment, state.step)
    return "stalled" if state.status == "stalled" or noisy else "too slow"


def read_sweep(text: str) -> tuple[str, list[str], int]:
    """The setting, its values as they were typed, and the number of steps."""
    words, steps, option = text.split(), 400, "alpha"
    if "steps" in words:
        place = words.index("steps")
        words, steps = words[:place], whole("the number of steps", " ".join(words[place + 1 :]))
    if words and words[0][0].isalpha():
        option = choice(SWEEPS)("setting", words.pop(0).replace("_", "-"))
    if option != "start-w":  # there, commas part the weights of one value
        words = re.findall(r"[^, ]+", " ".join(words))
    if len(words) > MOST_VALUES:
        raise InputError(f"a sweep takes at most {MOST_VALUES} values, not {len(words):,}")
    return option, words, steps


@command("Runs", "sweep [SETTING] [A B C...] [steps N]", [*SWEEPS, "steps", *OPTIMIZERS])
def sweep(workspace: Workspace, text: str) -> Reply:
    """Run several values of alpha, optimizer, batch-size or start-w from the start, 400 steps each."""
    option, words, steps = read_sweep(text)
    if workspace.script:
        rows = script.sweep_rates(workspace, option, words, steps)
        return Reply("sweep", {"setting": option, "steps": steps, "runs": rows}, offers=switch_offers(rows))
    name, descent = option.replace("-", "_"), workspace.descent
    values = [(SETTINGS | START)[name](option, value) for value in words or _usual_values(descent, name)]
    trials = []
    for value in values:  # all are set up before any is run, so that a bad value costs no time
        trial = descent.scratch(Run(descent.timeline.replayed.restarted(descent.settings)))
        trial.set(**{name: value})
        trials.append(trial)
    if name == "optimizer":  # an alpha that suits one of them says nothing about another
        for trial in trials:
            tuned = Experiments(trial, min(max(steps, 1), affordable_steps(trial, long=True))).with_best_alpha()
            trial.set(alpha=(tuned or trial).settings.alpha)
    rows = []
    for number, (value, trial) in enumerate(zip(values, trials, strict=True), len(descent.runs) + 1):
        trial.step(steps)
        trial.completed()
        row = state_data(trial, workspace.best, workspace.origin.rows_dropped)
        row["run"] = number
        row["value"] = ", ".join(map(figure, value)) if name == "start_w" else setting_text(name, value)
        row["gap"], row["verdict"] = gap(trial.model, trial.theta, trial.cost), _verdict(trial)
        rows.append(row)
    descent.runs += [trial.run for trial in trials]
    return Reply("sweep", {"setting": option, "steps": steps, "runs": rows}, offers=switch_offers(rows))
