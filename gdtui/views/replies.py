"""A command's reply as lines of plain text."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

import numpy as np

from gdtui.debugger.commands.registry import Reply
from gdtui.debugger.view_registry import all_views
from gdtui.debugger.workspace import Workspace
from gdtui.figures import figure
from gdtui.views.canvas import Canvas
from gdtui.views.layout import shortened, table, wrapped
from gdtui.views.numbers.layers import layers_lines
from gdtui.views.plots.confusion import confusion_lines
from gdtui.views.plots.tree import tree_reply_lines
from gdtui.views.scene import FrameCache, Scene, title
from gdtui.views.script.text import loop_lines
from gdtui.views.state_text import flat, state_lines
from gdtui.views.sweep import sweep_lines
from gdtui.views.verdicts import why_lines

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


def _why(data: Data, workspace: Workspace, width: int) -> list[str]:
    if "findings" in data:
        return why_lines(data, width, workspace.on_screen)
    told = [*wrapped(data["outlook"], width), *wrapped(" ".join(_about_alpha(data)), width), ""]
    for cause in data["causes"]:
        told += wrapped(f"{cause['message']} [{cause['id']}]", width, "- ", "  ")
    if not data["causes"] and data["ending"] != "bottomless":
        told.append("Nothing is wrong with it." if data["healthy"] else "Could not tell what holds it back.")
    if data["fixes"] and not workspace.on_screen:
        told += ["", "Fixes, best first ('fix N' applies one):"]
        for number, fix in enumerate(data["fixes"], 1):
            told += wrapped(fix["message"], width, f"{number}. ", "   ")
    return told


def _about_alpha(data: Data) -> Iterator[str]:
    yield f"Alpha is {figure(data['alpha'])}."
    if data["alpha_limit"]:
        yield f"The largest stable alpha is {figure(data['alpha_limit'], 5)}."
    if data["alpha_best"]:
        kind = "fastest" if data["alpha_limit"] else "fastest alpha that is sure to be stable"
        yield f"The {kind} is {figure(data['alpha_best'])}."
    if condition := data["condition"]:
        yield "The bowl is round." if condition < 1.05 else f"The bowl is stretched {figure(condition, 3)} to 1."


def _worst(data: Data, workspace: Workspace, width: int) -> list[str]:
    def cell(value: str | float) -> str:
        return shortened(value, 16) if isinstance(value, str) else figure(value, 5)

    rows = []
    for row in data["rows"]:
        number = f"*{row['row']:,}" if row["held_out"] else f"{row['row']:,}"
        rows.append([number, *map(cell, (row["y"], row["prediction"], row["error"], *row["values"]))])
    told = table(["row", "y", "prediction", "error", *map(cell, data["features"])], rows, (), width)
    return [*told, "* is held out."] if any(row["held_out"] for row in data["rows"]) else told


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


WRITERS: dict[str, Callable[[Data, Workspace, int], list[str]]] = {
    "state": state_lines,
    "message": lambda data, workspace, width: [],
    "history": _history,
    "bowl": _bowl,
    "compare": _compare,
    "why": _why,
    "sweep": sweep_lines,
    "worst": _worst,
    "confusion": confusion_lines,
    "tree": tree_reply_lines,
    "runs": _runs,
    "loops": loop_lines,
    "layers": layers_lines,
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
