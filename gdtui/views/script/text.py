"""What a script adds to the replies at the prompt."""

import math
from typing import Any

from gdtui.debugger.workspace import Workspace
from gdtui.errors import printable
from gdtui.figures import figure, listed
from gdtui.views.layout import table, wrapped
from gdtui.views.scene import Scene
from gdtui.views.script.cost import last_move, latest_costs

Data = dict[str, Any]


def printed_lines(source: Data) -> list[str]:
    return [f"printed: {printable(line.expandtabs())}".rstrip() for line in source.get("printed") or ()]


def source_lines(source: Data, width: int) -> list[str]:
    told = [printable(f"{source['place']}:  {source['text'].strip()}")]
    for variable in source.get("variables") or ():
        name = f"{variable['name']} {variable['shape']}" if variable["shape"] else variable["name"]
        told += wrapped(f"{name} = {variable['value']}", width, "  ", "    ")
    if source.get("exception"):
        told += wrapped(f"raises {source['exception']}", width, "", "  ")
    return told


def block_lines(data: Data) -> list[str]:
    rows = [
        [name, shape_text(block["shape"]), figure(block["norm"], 7), figure(block["gradient_norm"], 7)]
        for name, block in data["parameters"].items()
    ]
    return table(["", "shape", "norm", "gradient's norm"], rows, (0, 1))


def shape_text(shape: tuple[int, ...]) -> str:
    return str(tuple(shape)).replace(" ", "") if shape else ""


def cost_line(scene: Scene) -> str:
    if not scene.knows_cost:
        which, move = ("next", scene.move) if len(scene.ahead) > 1 else ("last", last_move(scene))
        return f"no cost in the script, size of the {which} move {figure(move, 7)}"
    if not (latest := latest_costs(scene)):
        return "no cost computed yet"
    step, cost = latest[0]
    shown = figure(cost, 7) if math.isfinite(cost) else "not finite"
    return f"cost {shown}" + ("" if step == scene.step else f" at step {step:,}, the last that has one")


def loop_lines(data: Data, workspace: Workspace, width: int) -> list[str]:
    rows = [
        [f"{'*' if loop['current'] else ''}{loop['number']}", loop["place"], listed(loop["parameters"], 6)]
        for loop in data["loops"]
    ]
    return table(["loop", "where", "parameters"], rows, (1, 2))
