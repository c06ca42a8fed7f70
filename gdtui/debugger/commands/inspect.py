"""Commands that look at a run without changing it."""

from dataclasses import asdict

import numpy as np

from gdtui.analysis import slices
from gdtui.analysis.reference import scikit_learn
from gdtui.debugger.commands.registry import Reply, command, unquoted
from gdtui.debugger.reports import state_reply
from gdtui.debugger.workspace import Workspace
from gdtui.engine.history import history as past
from gdtui.engine.readings import score_name
from gdtui.engine.regression import Regression
from gdtui.engine.settings import MAX_STEP, choice, number, whole
from gdtui.errors import InputError
from gdtui.figures import counted, figure

AXES = ("auto", "linear", "log", "log-log")


@command("Look", "state")
def state(workspace: Workspace, _: str) -> Reply:
    """Show the parameters, their gradients and the cost."""
    return state_reply(workspace)


@command("Look", "history [ROWS]", ["all"])
def history(workspace: Workspace, rows: str) -> Reply:
    """Show the steps so far, as a table of 20 rows, of ROWS, or of 'all'."""
    table = past(workspace.descent.run, workspace.descent.pulse)
    shown = len(table.columns["step"]) if rows == "all" else whole("the number of rows", rows or 20, least=2)
    records = [
        dict(zip(table.columns, row, strict=True))
        for row in zip(*(c.tolist() for c in table.columns.values()), strict=True)
    ]
    return Reply("history", {"thinned": table.thinned, "history": records, "shown": shown})


@command("Look", "bowl [FROM TO POINTS]")
def bowl(workspace: Workspace, text: str) -> Reply:
    """Tabulate the cost along the chosen parameter, with the others held where they are."""
    descent, j, words = workspace.descent, workspace.parameter, text.split()
    problem, theta = descent.problem, descent.theta
    if len(words) not in (0, 2, 3):
        raise InputError("bowl takes nothing, or FROM TO and perhaps POINTS, as in 'bowl -3 5 15'")
    middle, half = slices.span(problem, theta, descent.segment.origin.theta[0], j)
    low, high = (number("an end of the bowl", word) for word in words[:2]) if words else (middle - half, middle + half)
    with np.errstate(all="ignore"):
        values = np.linspace(low, high, whole("the number of points", words[2] if words[2:] else 15, 2, 100_000))
    log = problem.survey(slices.points(theta, (j, values)), descent.pulse)
    cost, score = log[:, 2 * problem.size :].T
    mse = score if score_name(problem) == "mse" else [None] * len(values)
    return Reply("bowl", {"parameter": problem.symbols[j], "values": values, "cost": cost, "mse": mse})


@command("Look", "why")
def why(workspace: Workspace, _: str) -> Reply:
    """Say how many steps are left, what holds the run back, and what would help."""
    from gdtui.analysis.diagnosis import diagnose

    found, descent = diagnose(workspace.descent), workspace.descent
    fixes: list[dict[str, object]] = []
    offers = []
    for place, fix in enumerate(found.fixes, 1):
        steps = fix.forecast.steps if fix.forecast.ending == "converged" else None
        outcome = {"stalled": "settles near the bottom", "rounding": "rounding stalls it"}.get(
            fix.forecast.ending, "no forecast"
        )
        if steps is not None:
            outcome = f"{'about ' * (not fix.forecast.exact)}{counted(steps)}"
            if (now := found.forecast.steps) and now > steps:
                outcome += f" instead of {figure(now, 2)}"
        message = f"{', '.join(fix.commands)}: {outcome}{'; this changes the optimum' * fix.changes_optimum}"
        fixes.append({"commands": fix.commands, "steps_to_converge": steps, "exact": fix.forecast.exact})
        fixes[-1] |= {"changes_optimum": fix.changes_optimum, "message": message}
        offers.append((message, f"fix {place}"))
    data: dict[str, object] = {
        "status": descent.state.status,
        "alpha": descent.state.alpha,
        "alpha_limit": found.alpha_limit,
    }
    data |= {"alpha_best": found.alpha_best, "condition": found.condition, "steps_to_converge": found.forecast.steps}
    data |= {"exact": found.forecast.exact, "ending": found.forecast.ending}
    return Reply("why", data | {"causes": [*map(asdict, found.causes)], "fixes": fixes}, offers=tuple(offers))


@command("Look", "compare")
def compare(workspace: Workspace, _: str) -> Reply:
    """Put the weights beside those of the matching scikit-learn model, in the table's own units."""
    problem, now = workspace.descent.problem, workspace.descent.state
    if not isinstance(problem, Regression):
        raise InputError("compare needs a table: scikit-learn has no model for a cost without data")
    theirs = scikit_learn(problem)
    data = {"model": theirs.model, "features": problem.features, "step": now.step, "status": now.status}
    data |= {"ours": {"w": now.original_w, "b": now.original_b, "cost": now.cost}, "sklearn": None}
    if theirs.theta is not None:
        line = problem.split(problem.to_original(theirs.theta))
        data["sklearn"] = dict(zip("wb", line, strict=True), cost=theirs.cost)
    return Reply("compare", data, theirs.note)


@command("Look", "choose PARAMETER [OTHER]", lambda workspace: ["next", "previous", *workspace.descent.problem.symbols])
def choose(workspace: Workspace, text: str) -> Reply:
    """Choose the bowl's parameter by name, or the 'next' or 'previous'. OTHER is the contours' second one."""
    display, problem = workspace.display, workspace.descent.problem
    if text in ("next", "previous"):
        display.parameter = (workspace.parameter + (1 if text == "next" else -1)) % problem.size
    elif text == "other":
        display.against = (
            workspace.against + 1 + ((workspace.against + 1) % problem.size == workspace.parameter)
        ) % problem.size
    elif len(words := text.split()) == 2 and text.casefold() not in map(str.casefold, problem.features):
        display.parameter, display.against = map(workspace.index, words)
    else:
        display.parameter = workspace.index(unquoted(text))
    return Reply("choice", {"parameter": problem.symbols[workspace.parameter]})


@command("Look", "view [NAME]", lambda workspace: [*workspace.views, "cost"])
def view(workspace: Workspace, name: str) -> Reply:
    """Show the next view, or the named one: bowl, contours, fit, parameters, history or cost."""
    views = [*workspace.views, "cost"]
    following = views[(views.index(workspace.view) + 1) % len(views)]
    workspace.display.view = following if name in ("", "next") else choice(views)("view", name)
    workspace.display.phase = 0
    return Reply("view", {"view": workspace.view})


@command("Look", "axes [auto|linear|log|log-log]", AXES)
def axes(workspace: Workspace, name: str) -> Reply:
    """Set the axes of the cost by step, or go to the next kind."""
    workspace.display.axes = (
        choice(AXES)("kind of axes", name) if name else AXES[(AXES.index(workspace.display.axes) + 1) % len(AXES)]
    )
    return Reply("message", {"axes": workspace.display.axes}, f"Axes of the cost by step: {workspace.display.axes}.")


@command("Screen", "scroll ROWS")
def scroll(workspace: Workspace, rows: str) -> Reply:
    """Move the history view's cursor. 'goto chosen' goes to the step under it."""
    run = workspace.descent.run
    steps = np.union1d(np.concatenate([trace.steps for _, trace in run.marks(run.end)]), [run.position, run.end])
    place = steps.searchsorted(run.position if workspace.display.cursor is None else workspace.display.cursor)
    workspace.display.cursor = int(
        steps[np.clip(place + whole("the number of rows", rows, least=-MAX_STEP), 0, len(steps) - 1)]
    )
    return Reply("choice", {"cursor": workspace.display.cursor})


@command("Screen", "theme [dark|light]", ["dark", "light"])
def theme(workspace: Workspace, name: str) -> Reply:
    """Switch between the dark and the light theme."""
    other = "light" if workspace.display.theme == "dark" else "dark"
    workspace.display.theme = choice(("dark", "light"))("theme", name or other)
    return Reply("choice", {"theme": workspace.display.theme})
