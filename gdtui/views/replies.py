"""A command's reply as lines of plain text."""

from collections.abc import Callable
from itertools import groupby
from typing import Any

import numpy as np

from gdtui.debugger.commands.breakpoints import written
from gdtui.debugger.commands.registry import Reply
from gdtui.debugger.workspace import Workspace
from gdtui.figures import counted, figure
from gdtui.views import whiteboard
from gdtui.views.layout import table, wrapped
from gdtui.views.narration import sentence, update_lines
from gdtui.views.scene import FrameCache, Scene, cost_title, title

Data = dict[str, Any]


def lines(reply: Reply, workspace: Workspace, width: int) -> list[str]:
    with np.errstate(all="ignore"):
        body = WRITERS[reply.kind](reply.data, workspace, width) if reply.kind in WRITERS else []
    return [*body, *(wrapped(reply.message, width) if body else [reply.message] * bool(reply.message))]


def _both(values: Data | None, w: str = "w", b: str = "b") -> list[float]:
    return [*values[w], *[values[b]] * (values[b] is not None)] if values else []


def _state(data: Data, workspace: Workspace, width: int) -> list[str]:
    scene = Scene(workspace, FrameCache())
    problem, state, best = scene.problem, scene.state, scene.best
    head = [f"step {state.step:,}", state.status, f"alpha {figure(state.alpha)}"]
    if batch := data.get("batch"):
        head.insert(1, f"epoch {state.epoch:,}, batch {batch['number']} of {batch['of']}")
    if data.get("phase"):
        return [
            f"{head[0]}: {data['phase']}",
            *whiteboard.lines(scene.run, data["whiteboard"], workspace.display.phase, width, 9),
        ]
    head[-1] += f" (limit {figure(scene.limit)})" if scene.limit and not scene.hidden else ""
    head += [scene.settings.optimizer] * (scene.settings.optimizer != "gd") + ["scaled"] * state.scaled
    head += [f"{counted(data['rows_dropped'], 'row')} dropped"] * bool(data["rows_dropped"])
    numbers = {"value": _both(data), "original": _both(data["original_units"]) * state.scaled}
    if not scene.hidden:
        numbers |= {
            "gradient": _both(data, "dw", "db"),
            "batch": _both(batch, "dw", "db"),
            "yours": _both(data.get("code"), "dw", "db"),
        }
    columns = {"": [title(problem, j) for j in range(problem.size)]}
    digits = 7 if width >= 90 or not (batch or state.scaled) else 5
    columns |= {name: [figure(value, digits) for value in values] for name, values in numbers.items() if values}
    if not scene.hidden:
        ways = _both(data["direction"]) if state.status != "converged" else ["stay"] * problem.size
        columns["should"] = [str(way) if way == "stay" else f"go {way}" for way in ways]
    if best and data["best"]:
        columns["best, original" if state.scaled else "best"] = [figure(value, digits) for value in _both(data["best"])]
    name = cost_title(problem)
    costs = [
        f"{name} {figure(state.cost, 7)}",
        *[f"lowest {figure(scene.best_cost, 7)}"] * bool(best and data["best"]),
    ]
    costs += [f"MSE {figure(state.mse, 7)}"] * (state.mse is not None and name != "MSE")
    costs += [f"accuracy {state.accuracy or 0:.1%}"] * (state.accuracy is not None)
    updates = [] if scene.hidden else update_lines(scene.segment, scene.step, scene.j)
    return [
        *wrapped(", ".join(head), width),
        *table(list(columns), list(zip(*columns.values(), strict=True))),
        ", ".join(costs),
        *(
            line
            for text, value in data.get("watches", {}).items()
            for line in wrapped(f"{text} = {written(value)}", width)
        ),
        *(f"{'next: ' if k == 0 else '      '}{line}" for k, line in enumerate(updates)),
        *wrapped("" if scene.hidden else sentence(scene), width),
        *wrapped(data.get("no_best", ""), width),
    ]


def _history(data: Data, workspace: Workspace, width: int) -> list[str]:
    rows = data["history"]
    chosen = np.unique(np.linspace(0, len(rows) - 1, min(data["shown"], len(rows))).round().astype(int))
    same = all(row.get("mse") == row["cost"] for row in rows)
    names = [name for name in rows[0] if name not in ("epoch", "scaled", "alpha", "mse" * same)] + ["alpha"]
    cells = [[f"{rows[k]['step']:,}", *(figure(rows[k][name], 7) for name in names[1:])] for k in chosen]
    note = f"Thinned: {len(chosen):,} of the {rows[-1]['step'] + 1:,} steps are shown."
    return [*table(names, cells, (), width), *[note] * (len(chosen) <= rows[-1]["step"])]


def _bowl(data: Data, workspace: Workspace, width: int) -> list[str]:
    costs, name = np.array(data["cost"]), cost_title(workspace.descent.problem)
    columns = {data["parameter"]: data["values"], name: costs} | (
        {"MSE": data["mse"]} if data["mse"][0] is not None else {}
    )
    lowest = np.where(np.isnan(costs), np.inf, costs).argmin()
    rows = [
        [*(figure(values[k], 7) for values in columns.values()), "lowest" * int(k == lowest)] for k in range(len(costs))
    ]
    return table([*columns, ""], rows, (len(columns),))


def _compare(data: Data, workspace: Workspace, width: int) -> list[str]:
    problem, theirs = workspace.descent.problem, data["sklearn"]
    names = [*(title(problem, j) for j in range(problem.size)), cost_title(problem)]
    ours = [*_both(data["ours"]), data["ours"]["cost"]]
    if not theirs:
        return table(["", "gdtui"], [[name, figure(a, 7)] for name, a in zip(names, ours, strict=True)])
    pairs = zip(names, ours, [*_both(theirs), theirs["cost"]], strict=True)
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
    rows = [
        [f"{'*' * r['current']}{r['run']}", f"{r['step']:,}", r["status"], figure(r["cost"], 6), r["differs"]]
        for r in data["runs"]
    ]
    return table(["run", "step", "status", "cost", "what differs"], rows, (2, 4))


def _help(data: Data, workspace: Workspace, width: int) -> list[str]:
    told = []
    for group, commands in groupby(data["commands"], key=lambda command: command["group"]):
        told += ["", group]
        for command in commands:
            long = len(command["usage"]) > 22
            told += [f"  {command['usage']}"] * long
            told += wrapped(command["about"], width, f"  {'' if long else command['usage']:<24}", " " * 26)
    return told[1:]


def _view(data: Data, workspace: Workspace, width: int) -> list[str]:
    from gdtui.views.canvas import Canvas
    from gdtui.views.dashboard import VIEWS

    VIEWS[data["view"]](canvas := Canvas.blank(max(min(width, 100), 30), 18), Scene(workspace, FrameCache()))
    return canvas.lines()


def _page(data: Data, workspace: Workspace, width: int) -> list[str]:
    told = [line for text in data["paragraphs"] for line in (*wrapped(text, width), "")]
    return (
        [*told, *lines(Reply(data["table"]["kind"], data["table"]), workspace, width)] if data["table"] else told[:-1]
    )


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
    "state": _state,
    "history": _history,
    "bowl": _bowl,
    "compare": _compare,
    "why": _why,
    "sweep": _sweep,
    "runs": _runs,
    "help": _help,
    "view": _view,
    "choice": lambda data, workspace, width: [f"{name}: {value}" for name, value in data.items()],
    "setup": lambda data, workspace, width: table(
        ["setting", "value"], [[r["name"], str(r["value"])] for r in data["settings"]], (0, 1)
    ),
    "breakpoints": lambda data, workspace, width: table(
        ["N", "condition"], [[str(b["number"]), b["condition"]] for b in data["breakpoints"]], (1,)
    ),
    "page": _page,
}
