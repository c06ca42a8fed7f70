"""Commands that look at a run without changing it."""

import numpy as np

from gdtui.analysis.scikit import boosting_twin, scikit_learn, softmax_twin
from gdtui.analysis.slices import span
from gdtui.debugger.commands.registry import Reply, command, rows_from_columns
from gdtui.debugger.reports import best_data, state_reply
from gdtui.debugger.workspace import Workspace
from gdtui.engine.arrays import Floats
from gdtui.engine.history import history as history_of
from gdtui.engine.interrupt import patiently
from gdtui.engine.models.boosting import Boosting
from gdtui.engine.models.model import points_along
from gdtui.engine.replay.boosted import trees_of
from gdtui.engine.settings import number, whole
from gdtui.errors import InputError
from gdtui.figures import counted, figure


@command("Look", "state")
def state(workspace: Workspace, _: str) -> Reply:
    """Show the parameters, their gradients and the cost."""
    return state_reply(workspace)


@command("Look", "history [ROWS]", ["all"])
def history(workspace: Workspace, rows: str) -> Reply:
    """Show the steps so far, as a table of 20 rows, of ROWS, or of 'all'."""
    table = history_of(workspace.descent.run, workspace.descent.interrupt.check)
    shown = len(table.columns["step"]) if rows == "all" else whole("the number of rows", rows or 20, least=2)
    return Reply("history", {"thinned": table.thinned, "history": rows_from_columns(table.columns), "shown": shown})


@command("Look", "bowl [FROM TO POINTS]")
def bowl(workspace: Workspace, text: str) -> Reply:
    """Tabulate the cost along the chosen parameter, with the others held where they are."""
    descent, j, words = workspace.descent, workspace.parameter, text.split()
    model, theta = descent.model, descent.theta
    if model.boosting:
        raise InputError("boosting moves its predictions by trees, so it has no bowl; try 'tree' or 'view fit'")
    if len(words) not in (0, 2, 3):
        raise InputError("bowl takes nothing, or FROM TO and perhaps POINTS, as in 'bowl -3 5 15'")
    if words:
        low, high = (number("an end of the bowl", word) for word in words[:2])
    elif workspace.along_step:
        low, high = -1.0, 2.5
    elif workspace.script:
        visited = next(workspace.script.checkpoints(workspace.script.reached)).records.theta[:, j]
        half = 1.5 * np.abs(visited[np.isfinite(visited)] - theta[j]).max(initial=0.0) or 1.0
        low, high = theta[j] - half, theta[j] + half
    else:
        middle, half = span(descent, j)
        low, high = middle - half, middle + half
    with np.errstate(all="ignore"):
        values = np.linspace(low, high, whole("the number of points", words[2] if words[2:] else 15, 2, 100_000))
    if workspace.along_step:
        return _bowl_along_step(workspace, values)
    if workspace.script:
        costs = workspace.script.costs_at(descent.state.step, points_along(theta, (j, values)), descent.interrupt.check)
        return Reply(
            "bowl",
            {"parameter": model.parameters.symbol(j), "values": values, "cost": costs, "mse": [None] * len(values)},
        )
    found = model.evaluate(points_along(theta, (j, values)), descent.interrupt.check)
    mse = found.score if model.score_name == "mse" else [None] * len(values)
    return Reply("bowl", {"parameter": model.parameters.symbol(j), "values": values, "cost": found.cost, "mse": mse})


def _bowl_along_step(workspace: Workspace, multiples: Floats) -> Reply:
    descent, step = workspace.descent, workspace.descent.state.step
    pair = descent.timeline.around(step, after=1).records.theta
    if len(pair) < 2:
        raise InputError("no step follows this one, so there is no direction; go back, or use 'along parameter'")
    points = pair[0] + np.outer(multiples, pair[1] - pair[0])
    costs = descent.timeline.costs_at(step, points, descent.interrupt.check)
    return Reply("bowl", {"parameter": "steps", "values": multiples, "cost": costs, "mse": [None] * len(multiples)})


@command("Look", "compare")
def compare(workspace: Workspace, _: str) -> Reply:
    """Put the weights beside those of the matching scikit-learn model, in the table's own units."""
    model, now = workspace.descent.model, workspace.descent.state
    if model.boosting:
        return _compare_boosting(workspace, model.boosting)
    if model.linear:
        call, theirs = patiently(scikit_learn, model.linear)
    elif model.network and model.convex:
        call, theirs = patiently(softmax_twin, model.network)
    elif model.network:
        raise InputError("a network has many minima, so there is no one set of weights to compare with")
    else:
        raise InputError("compare needs a table: scikit-learn has no model for a cost without data")
    data = {
        "model": call,
        "features": model.data.features if model.data else (),
        "step": now.step,
        "status": now.status,
        "ours": {"w": now.original_w, "b": now.original_b, "cost": now.cost},
        "sklearn": best_data(model, theirs),
    }
    return Reply("compare", data, theirs.note)


def _compare_boosting(workspace: Workspace, model: Boosting) -> Reply:
    descent, now = workspace.descent, workspace.descent.state
    rates = {tree.alpha for tree in trees_of(descent.segment)[: now.step]}
    if len(rates) != 1:
        raise InputError("scikit-learn's boosting needs at least one tree, and one alpha for all of them")
    call, cost = patiently(boosting_twin, model, rates.pop(), now.step, descent.interrupt.check)
    data = {"model": call, "step": now.step, "ours": {"cost": now.cost}, "sklearn": {"cost": cost}}
    told = f"After {counted(now.step, 'tree')} the cost is {figure(now.cost, 10)}. {call} has {figure(cost, 10)}."
    return Reply("message", data, told)
