"""The command that runs several values of one setting side by side."""

import math
import re
from typing import Any

import numpy as np

from gdtui.analysis.attempts import fit_cost
from gdtui.analysis.experiments import Experiments
from gdtui.analysis.forecast import sound_alpha
from gdtui.analysis.reference import ROUNDED_POWERS, best, gap
from gdtui.analysis.trial import affordable_steps
from gdtui.debugger.commands import script
from gdtui.debugger.commands.registry import Reply, command
from gdtui.debugger.commands.runs import setting_text, switch_offers
from gdtui.debugger.reports import state_data
from gdtui.debugger.workspace import Workspace
from gdtui.engine.defaults import stable_alpha
from gdtui.engine.descent import Descent
from gdtui.engine.models.table import TableModel
from gdtui.engine.optimizers import OPTIMIZERS
from gdtui.engine.replay.status import alpha_limit, is_safe, jitters
from gdtui.engine.run import Run
from gdtui.engine.settings import SETTINGS, START, choice, whole
from gdtui.errors import InputError
from gdtui.figures import figure, listed, round_down

MODEL_SWEEPS = ("l1", "l2", "degree", "layers")  # these change where the descent ends, not only how it gets there
SWEEPS = ("alpha", "optimizer", "batch-size", "start-w", *MODEL_SWEEPS)
MOST_VALUES, USUAL_STEPS = 50, 400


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
    if name in MODEL_SWEEPS:
        return _usual_models(descent.fit.model, name)
    return list(np.linspace(-1, 1, 5) * max(abs(descent.timeline.replayed.start.theta).max(), 1.0) + 0.0)


def _usual_models(model: TableModel, name: str) -> list[Any]:
    if name == "layers":
        return ["2", "4", "8", "8,8", "16,16"]
    if name == "degree":
        width = model.data.whole.width
        return [k for k in (1, 2, 3, 5, 7, 9, 12) if k <= 2 or math.comb(width + k, k) <= min(model.data.rows, 300)]
    if model.boosting:
        return [1.0]  # which is then refused, with the reason
    if name == "l2" and model.convex:
        return [0, 1e-4, 1e-3, 0.01, 0.1, 1, 10]
    # An l1 above the steepest slope at the best constant holds every weight at 0.
    theta = model.start.copy()
    theta[-len(model.best_constant) :] = model.best_constant if not model.parameters.penalised[-1] else 0.0
    top = round_down(2.5 * abs(model.evaluate(theta[None]).gradient[0, model.parameters.penalised]).max() or 1.0)
    shares = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1) if model.convex else (1e-4, 1e-3, 0.01, 0.1)
    return [0, *dict.fromkeys(round_down(top * share) for share in shares)]


def _start_at_optimum(trial: Descent) -> bool:
    """A flexible line can need billions of steps, and would show none of its faults before them."""
    theta = best(trial.model, trial.interrupt.check).theta
    if theta is not None:
        w, b = trial.model.parameters.w_and_b(theta)
        trial.set(w=w, b=b)
    return theta is not None


def _verdict(trial: Descent) -> str:
    state, segment = trial.state, trial.segment
    if state.status == "converged":
        return "converged"
    too_large = trial.settings.alpha > (alpha_limit(segment) or np.inf) or trial.cost > trial.timeline.cost_at(0)
    if state.status in ("diverging", "exploded") or (too_large and not is_safe(segment)):
        return "exploded"
    noisy = segment.batches.size and jitters(segment, state.step)
    if state.status == "stalled" or noisy:
        return "stalled"
    return "descending" if trial.model.levels_off else "too slow"


def read_sweep(text: str) -> tuple[str, list[str], int | None]:
    """The setting, its values as they were typed, and the number of steps if it was given."""
    words, steps, option = text.split(), None, "alpha"
    if "steps" in words:
        place = words.index("steps")
        words, steps = words[:place], whole("the number of steps", " ".join(words[place + 1 :]))
    if words and words[0][0].isalpha():
        option = choice(SWEEPS)("setting", words.pop(0).replace("_", "-"))
    if option not in ("start-w", "layers"):  # there, commas part the numbers of one value
        words = re.findall(r"[^, ]+", " ".join(words))
    if len(words) > MOST_VALUES:
        raise InputError(f"a sweep takes at most {MOST_VALUES} values, not {len(words):,}")
    return option, words, steps


@command("Runs", "sweep [SETTING] [A B C...] [steps N]", [*SWEEPS, "steps", *OPTIMIZERS])
def sweep(workspace: Workspace, text: str) -> Reply:
    """Run several values of alpha, optimizer, batch-size, start-w, l1, l2, degree or layers, 400 steps each."""
    option, words, given_steps = read_sweep(text)
    steps = USUAL_STEPS if given_steps is None else given_steps
    if workspace.script:
        rows = script.sweep_rates(workspace, option, words, steps)
        return Reply("sweep", {"setting": option, "steps": steps, "runs": rows}, offers=switch_offers(rows))
    name, descent = option.replace("-", "_"), workspace.descent
    values = [(SETTINGS | START)[name](option, value) for value in words or _usual_values(descent, name)]
    trials = []
    for value in values:  # all are set up before any is run, so that a bad value costs no time
        trial = descent.scratch(Run(descent.timeline.replayed.restarted(descent.settings)))
        trial.set(**{name: value})
        if name == "l2" and trial.model.convex:  # a steeper bowl may need a smaller alpha
            trial.set(alpha=stable_alpha(trial.model, trial.settings, trial.theta))
        trials.append(trial)
    if name == "optimizer":  # an alpha that suits one of them says nothing about another
        for trial in trials:
            tuned = Experiments(trial, min(max(steps, 1), affordable_steps(trial, long=True))).with_best_alpha()
            trial.set(alpha=(tuned or trial).settings.alpha)
    rows, solved, rounded = [], [], []
    for number, (value, trial) in enumerate(zip(values, trials, strict=True), len(descent.runs) + 1):
        solved.append(name in MODEL_SWEEPS and given_steps is None and _start_at_optimum(trial))
        trial.step(0 if solved[-1] else steps)
        trial.completed()
        optimum = best(trial.model, descent.interrupt.check)
        row = state_data(trial, optimum, workspace.origin.rows_dropped)
        row["train_cost"] = fit_cost(trial)
        row["run"] = number
        row["value"] = ", ".join(map(figure, value)) if name == "start_w" else setting_text(name, value)
        row["gap"] = gap(trial.model, trial.theta, trial.cost)
        row["verdict"] = "converged" if solved[-1] else _verdict(trial)
        rows.append(row)
        if optimum.note == ROUNDED_POWERS:
            rounded.append(row["value"])
    descent.runs += [trial.run for trial in trials]
    note = "A run at step 0 was put at its optimum. Add 'steps N' to descend instead." if any(solved) else ""
    if rounded:
        note += f" For {listed(rounded)}: {ROUNDED_POWERS}"
    return Reply("sweep", {"setting": option, "steps": steps, "runs": rows}, note.strip(), switch_offers(rows))
