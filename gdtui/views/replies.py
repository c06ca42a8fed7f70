"""A command's reply as lines of plain text."""

from collections.abc import Callable
from itertools import groupby
from typing import Any

import numpy as np

from gdtui.debugger.commands.registry import Reply
from gdtui.debugger.view_registry import all_views
from gdtui.debugger.workspace import Workspace
from gdtui.figures import counted, figure
from gdtui.views.canvas import Canvas
from gdtui.views.layout import table, wrapped
from gdtui.views.scene import FrameCache, Scene, title
from gdtui.views.state_text import flat, state_lines

Data = dict[str, Any]


def lines(reply: Reply, workspace: Workspace, width: int) -> list[str]:
    with np.errstate(all="ignore"):
        body = WRITERS.get(reply.kind, _any_data)(reply.data, workspace, width)
    if body:
        return [*body, *wrapped(reply.message, width)]
    return [reply.message] if reply.message else []


def _any_data(data: Data, workspace: Workspace, width: int) -> list[str]:
    """For a reply with no writer of its own: a line for each value, and a table for each list of objects."""
    told = []
    for name, value in data.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            told += table(list(value[0]), [[_cell(cell) for cell in row.values()] for row in value], room=width)
        else:
            told += wrapped(f"{name}: {_cell(value)}", width)
    return told


def _cell(value: object) -> str:
    return figure(value, 7) if isinstance(value, float) else str(value)


def _history(data: Data, workspace: Workspace, width: int) -> list[str]:
    rows = data["history"]
    chosen = np.unique(np.linspace(0, len(rows) - 1, min(data["shown"], len(rows))).round().astype(int))
    left_out = ["epoch", "scaled", "alpha"]
    if all(row.get("mse") == row["cost"] for row in rows):
        left_out.append("mse")
    names = [name for name in rows[0] if name not in left_out] + ["alpha"]
    cells = [[f"{rows[k]['step']:,}", *(figure(rows[k][name], 7) for name in names[1:])] for k in chosen]
    told = table(names, cells, (), width)
    if len(chosen) <= rows[-1]["step"]:
        told.append(f"Thinned: {len(chosen):,} of the {rows[-1]['step'] + 1:,} steps are shown.")
    return told


def _bowl(data: Data, workspace: Workspace, width: int) -> list[str]:
    costs = np.array(data["cost"])
    columns = {data["parameter"]: data["values"], workspace.descent.model.cost_title: costs}
    if data["mse"][0] is not None:
        columns["MSE"] = data["mse"]
    rows = [[*(figure(values[k], 7) for values in columns.values()), ""] for k in range(len(costs))]
    rows[np.where(np.isnan(costs), np.inf, costs).argmin()][-1] = "lowest"
    return table([*columns, ""], rows, (len(columns),))


def _compare(data: Data, workspace: Workspace, width: int) -> list[str]:
    model, theirs = workspace.descent.model, data["sklearn"]
    names = [*(title(model, j) for j in range(model.size)), model.cost_title]
    ours = [*flat(data["ours"]), data["ours"]["cost"]]
    if not theirs:
        return table(["", "gdtui"], [[name, figure(a, 7)] for name, a in zip(names, ours, strict=True)])
    pairs = zip(names, ours, [*flat(theirs), theirs["cost"]], strict=True)
    rows = [[name, figure(a, 7), figure(b, 7), figure(a - b, 2)] for name, a, b in pairs]
    about = f"Step {data['step']:,} beside scikit-learn's {data['model']}, in original units."
    return [*table(["", "gdtui", "scikit-learn", "difference"], rows, room=width), *wrapped(about, width)]


def _outlook(data: Data) -> str:
    steps = data["steps_to_converge"]
    if data["ending"] == "converged":
        more = counted(steps or 0, "more step")
        return (
            "It has converged."
            if not steps
            else f"It will converge in {more}."
            if data["exact"]
            else f"It should converge in about {more}. That is an estimate."
        )
    would = f"In exact arithmetic it would need {counted(steps, 'more step')}, but r" if steps else "R"
    return {
        "rounding": f"{would}ounding will stall it first.",
        "diverging": "It will not converge.",
        "stalled": "It will end up jittering near the bottom, without converging.",
        "separable": "It cannot converge.",
        "wrong-code": "There is no forecast for a gradient that is not the true one.",
        "bottomless": "It will not converge, at any alpha: the cost falls until it overflows or leaves its domain.",
        "slow": "It is still far from converging after a trial run, and there is no forecast for this setup.",
    }[data["ending"]]


def _why(data: Data, workspace: Workspace, width: int) -> list[str]:
    facts = [f"Alpha is {figure(data['alpha'])}."]
    facts += [f"The largest stable alpha is {figure(data['alpha_limit'], 5)}."] * bool(data["alpha_limit"])
    if data["alpha_best"]:
        kind = "fastest" if data["alpha_limit"] else "fastest alpha that is sure to be stable"
        facts.append(f"The {kind} is {figure(data['alpha_best'])}.")
    if condition := data["condition"]:
        facts.append(
            "The bowl is round." if condition < 1.05 else f"The bowl is stretched {figure(condition, 3)} to 1."
        )
    told = [*wrapped(_outlook(data), width), *wrapped(" ".join(facts), width), ""]
    for cause in data["causes"]:
        told += wrapped(f"{cause['message']} [{cause['id']}]", width, "- ", "  ")
    if not data["causes"] and data["ending"] != "bottomless":
        told.append(
            "Nothing is wrong with it." if data["ending"] in ("converged", "stalled") else "No one cause stands out."
        )
    if data["fixes"] and not workspace.on_screen:
        told += ["", "Fixes, best first ('fix N' applies one):"]
        told += [
            line for k, fix in enumerate(data["fixes"], 1) for line in wrapped(fix["message"], width, f"{k}. ", "   ")
        ]
    return told


def _sweep(data: Data, workspace: Workspace, width: int) -> list[str]:
    header = ["run", data["setting"], "verdict", "gap to best", "cost", "step", "w", "b"]
    rows = [
        [
            str(run["run"]),
            run["value"],
            run["verdict"],
            figure(run["gap"], 3),
            figure(run["cost"], 5),
            f"{run['step']:,}",
            figure(run["w"][0], 5),
            figure(run["b"], 5),
        ]
        for run in data["runs"]
    ]
    order = (0, 1, 6, 2, 3, 4, 5, 7) if data["setting"] == "start-w" else range(len(header))
    kept = [k for k in order if any(row[k] != "none" for row in rows)]
    return table([header[k] for k in kept], [[row[k] for k in kept] for row in rows], (1, kept.index(2)), width)


def _runs(data: Data, workspace: Workspace, width: int) -> list[str]:
    rows = []
    for run in data["runs"]:
        number = f"*{run['run']}" if run["current"] else str(run["run"])
        rows.append([number, f"{run['step']:,}", run["status"], figure(run["cost"], 6), run["differs"]])
    return table(["run", "step", "status", "cost", "what differs"], rows, (2, 4))


def _help(data: Data, workspace: Workspace, width: int) -> list[str]:
    told = []
    for group, commands in groupby(data["commands"], key=lambda command: command["group"]):
        told += ["", group]
        for command in commands:
            usage = command["usage"]
            if len(usage) > 22:
                told.append(f"  {usage}")
                usage = ""
            told += wrapped(command["about"], width, f"  {usage:<24}", " " * 26)
    return told[1:]


def _view(data: Data, workspace: Workspace, width: int) -> list[str]:
    canvas = Canvas.blank(max(min(width, 100), 30), 18)
    all_views()[data["view"]].draw(canvas, Scene(workspace, FrameCache()))
    return canvas.lines()


def _page(data: Data, workspace: Workspace, width: int) -> list[str]:
    told = [line for text in data["paragraphs"] for line in (*wrapped(text, width), "")]
    if not data["table"]:
        return told[:-1]
    return [*told, *lines(Reply(data["table"]["kind"], data["table"]), workspace, width)]


def verdict_lines(data: Data, width: int) -> list[str]:
    """The reply of `gdtui check`."""
    parts = [data["found"], [f"{finding['id']}: {finding['message']}" for finding in data["findings"]], data["notes"]]
    parts.append(["No mistake found."] if data["ok"] else [])
    return [
        line
        for part in parts
        if part
        for line in ("", *(line for text in part for line in wrapped(text, width, rest="  ")))
    ][1:]


WRITERS: dict[str, Callable[[Data, Workspace, int], list[str]]] = {
    "state": state_lines,
    "message": lambda data, workspace, width: [],
    "history": _history,
    "bowl": _bowl,
    "compare": _compare,
    "why": _why,
    "sweep": _sweep,
    "runs": _runs,
    "help": _help,
    "view": _view,
    "setup": lambda data, workspace, width: table(
        ["setting", "value"], [[r["name"], str(r["value"])] for r in data["settings"]], (0, 1)
    ),
    "breakpoints": lambda data, workspace, width: table(
        ["N", "condition"], [[str(b["number"]), b["condition"]] for b in data["breakpoints"]], (1,)
    ),
    "page": _page,
}
