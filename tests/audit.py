"""Ask `why` about a random run, and judge all that it says by SciPy's optimum and by really running on."""

from collections import Counter
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import textbook
from scipy.optimize import linprog, minimize

from gdtui import Debugger

SETUPS = list(product(textbook.COSTS, textbook.OPTIMIZERS, [None, 1, 16], [False, True]))
HORIZON = 10_000  # steps, after which a run that is 5% above the lowest cost counts as misbehaving


@dataclass
class Case:
    path: Path
    setup: dict
    before: int  # steps taken before asking
    lowest: float

    def run(self, *lines, **changes):
        debugger = Debugger(self.path, **self.setup | changes)
        for line in lines:
            debugger.execute(line)
        return debugger

    def asked(self):
        return self.run(f"step {self.before}")


def lowest_cost(x, y, cost):
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    rows, design = len(y), np.c_[x, np.ones(len(y))]
    if cost == "mae":
        free = [(None, None)] * design.shape[1] + [(0, None)] * 2 * rows
        weights = np.r_[np.zeros(design.shape[1]), np.ones(2 * rows) / rows]
        return linprog(weights, A_eq=np.c_[design, np.eye(rows), -np.eye(rows)], b_eq=y, bounds=free).fun
    start = np.linalg.lstsq(design, y)[0]
    return minimize(lambda theta: textbook.cost_of(x, y, theta[:-1], theta[-1], cost), start, tol=1e-12).fun


def draw_case(seed, folder):
    rng = np.random.default_rng(seed)
    cost, optimizer, batch_size, scale = SETUPS[seed % len(SETUPS)]
    rows, width = rng.integers(40, 90), rng.integers(1, 4)
    plain = rng.normal(size=(rows, width)) @ (np.eye(width) + rng.uniform(-0.7, 0.7, (width, width)))
    signal = plain @ rng.normal(size=width)
    y = signal / signal.std() + rng.uniform(0.7, 1.5) * rng.normal(size=rows)
    y = 1.0 * (y > 0.2) if cost == "logistic" else (y + rng.normal(0, 4)) * 10 ** rng.uniform(-1, 2)
    x = (plain + rng.choice([0, 1, 5], width)) * 10 ** rng.choice([-1.0, 0, 0, 1, 2], width)
    path = Path(folder, "table.csv")
    np.savetxt(path, np.c_[x, y], delimiter=",", header=",".join([*"abc"[:width], "y"]), comments="")
    setup = {"cost": cost, "optimizer": optimizer, "batch_size": batch_size, "scale": scale}
    setup["alpha"] = Debugger(path, **setup).descent.state.alpha * 10.0 ** rng.choice([-5, -3, -2, -1, 0, 0, 1, 2, 4])
    return Case(path, setup, int(rng.choice([0, 10, 300])), lowest_cost(x, y, cost))


def cost_after(debugger, steps):
    """The mean of some steps near the end, since a run may bounce."""
    descent = debugger.descent
    descent.step(steps - min(steps // 20, 400))
    costs = [descent.step(count).cost for count in [1, min(steps // 200, 40)] * 10]
    return np.inf if descent.state.status == "exploded" else np.mean(np.minimum(costs, 1e300))


def steps_to_converge(debugger, most):
    start, state = debugger.descent.state.step, debugger.descent.proceed(most)
    return state.step - start if state.status == "converged" else None


def wrong_forecasts(case, why, took, patience):
    claimed, ending = why["steps_to_converge"], why["ending"]
    if ending == "converged":
        if took is None and 3 * claimed <= patience:
            yield f"did not converge in three times {claimed} steps"
        if took is not None and not claimed / 3 <= took <= 3 * claimed:
            yield f"converged in {took} steps, not {claimed}"
    elif ending == "slow":
        if took is not None and took <= why["more_than"]:
            yield f"converged in {took} steps, not more than {why['more_than']}"
    elif took is not None:
        yield f"converged in {took} steps, though called {ending}"


def wrong_causes(case, why):
    """Each claim about alpha or batches is tried on copies with that alone changed, from here or from the start."""
    ids, alpha, steps = {cause["id"] for cause in why["causes"]}, case.setup["alpha"], why["after"]

    def score(*lines):
        took = steps_to_converge(case.run(f"step {case.before}", *lines), 20 * steps)
        return took or np.inf, cost_after(case.run(f"step {case.before}", *lines), steps)

    unchanged = score()
    for cause, changes in {
        "alpha-too-large": [f"alpha {alpha / 10 ** (k / 2)}" for k in range(1, 16)],
        "alpha-too-small": [f"alpha {alpha * 10 ** (k / 2)}" for k in range(1, 16)],
        "batch-noise": ["set batch-size full"],
    }.items():
        tried = (score(*lead, change) for change in changes for lead in ([], ["reset"]))
        if cause in ids and not any(took < unchanged[0] or cost < unchanged[1] for took, cost in tried):
            yield f"{cause}, but no such change does better"


def judge(seed, folder, patience):
    """What was wrong in the answer, and counts of what kind of run and answer it was."""
    case = draw_case(seed, folder)
    why = case.asked().execute("why").plain
    took, unfixed = steps_to_converge(case.asked(), patience), cost_after(case.asked(), why["after"])
    wrong = [*wrong_forecasts(case, why, took, patience), *wrong_causes(case, why)]
    if why["lowest"] is not None and abs(why["lowest"] - case.lowest) > 1e-6 * case.lowest:
        wrong.append(f"the lowest is {case.lowest}, not {why['lowest']}")
    if why["near_bottom"] and unfixed > 1.03 * case.lowest:
        wrong.append(f"{unfixed} is not near the bottom at {case.lowest}")
    if why["ending"] == "diverging" and unfixed < case.run().descent.state.cost:
        wrong.append(f"it did not diverge, but fell to {unfixed}")
    works = False
    for number, fix in enumerate(why["fixes"], 1):
        fixed = cost_after(case.run(f"step {case.before}", f"fix {number}"), fix["after"])
        if fixed > unfixed * (1 + 1e-9) and not fix["changes_optimum"]:
            wrong.append(f"{fix['commands']} does harm: {fixed} instead of {unfixed}")
        if fix["near_bottom"] and fixed > 1.03 * case.lowest and not fix["changes_optimum"]:
            wrong.append(f"{fix['commands']} gives {fixed}, which is not near the bottom at {case.lowest}")
        works = works or (number == 1 and fixed - case.lowest < (unfixed - case.lowest) / 2)
    misbehaves = cost_after(case.asked(), HORIZON) > 1.05 * case.lowest
    if why["healthy"] and cost_after(case.asked(), why["after"]) > 1.1 * case.lowest:
        wrong.append("it is not healthy")
    counts = {
        "runs": True,
        "misbehaving": misbehaves,
        "cured": misbehaves and works and bool(why["causes"]),
        "converging": took is not None,
        "forecast": took is not None and why["ending"] == "converged",
    }
    told = [f"seed {seed}, {case.setup}: {statement}" for statement in wrong]
    return told, Counter(name for name, holds in counts.items() if holds)


def audit(seeds, folder, patience):
    wrong, counts = [], Counter()
    for seed in seeds:
        told, counted = judge(seed, folder, patience)
        wrong, counts = wrong + told, counts + counted
    return wrong, counts
