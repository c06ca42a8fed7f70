"""The state as lines of plain text, for the prompt."""

import math
from typing import Any

from gdtui.debugger.commands.breakpoints import written
from gdtui.debugger.phases import tree_data
from gdtui.debugger.workspace import Workspace
from gdtui.engine.layers import MANY, has_layers
from gdtui.engine.state import direction
from gdtui.figures import counted, figure
from gdtui.views import whiteboard
from gdtui.views.layout import table, wrapped
from gdtui.views.narration import sentence
from gdtui.views.numbers.layers import layer_table
from gdtui.views.plots.tree import tree_reply_lines
from gdtui.views.scene import FrameCache, Scene, title
from gdtui.views.script.text import block_lines, cost_line, printed_lines, source_lines
from gdtui.views.update import update_lines

Data = dict[str, Any]
MOST = 2001  # parameters that are listed: as many as a table can have


def flat(values: Data, w: str = "w", b: str = "b") -> list[Any]:
    """A reply's weights and bias, in the order of the parameters."""
    return list(values[w]) if values[b] is None else [*values[w], values[b]]


def state_lines(data: Data, workspace: Workspace, width: int) -> list[str]:
    scene = Scene(workspace, FrameCache())
    if data.get("whiteboard"):
        board = whiteboard.lines(
            scene.timeline, data["whiteboard"], workspace.display.phase, width, 11 if scene.model.boosting else 9
        )
        return [f"step {scene.step:,}: {data['phase']}", *board]
    lines = wrapped(_heading(scene, data), width)
    if source := data.get("source"):
        if data.get("phase"):  # one line was run, and the step's numbers are as they were
            return [*lines, *source_lines(source, width), *_watches(data, width)]
        lines = [*printed_lines(source), *lines, *source_lines(source, width)]
    if scene.model.boosting and (tree := tree_data(scene.timeline, scene.step)):
        lines += tree_reply_lines(tree, workspace, width)
    elif has_layers(scene.model):
        lines += layer_table(scene.layers, width)
    elif scene.listing and scene.model.size > max(MANY, len(scene.model.parameters.blocks)):
        lines += block_lines(data)
    else:
        lines += _parameters(scene, data, width)
    lines.append(cost_line(scene) if scene.listing else _costs(scene))
    if latest := data.get("last_val_cost"):
        when = "" if latest["step"] == scene.step else f" at step {latest['step']:,}"
        lines[-1] += f", val_cost {figure(latest['value'], 7)}{when}"
    lines += _watches(data, width)
    if not scene.hidden:
        first, *rest = update_lines(scene.timeline, scene.step, scene.j)
        lines += [f"next: {first}", *(f"      {line}" for line in rest)]
        if data.get("stopped") != "exception":  # then the reply's message says the same
            lines += wrapped(said := sentence(scene), width)
            if said == data.get("no_best"):
                return lines
    return lines + wrapped(data.get("no_best", ""), width)


def _watches(data: Data, width: int) -> list[str]:
    watches = data.get("watches", {})
    return [line for text, value in watches.items() for line in wrapped(f"{text} = {written(value)}", width)]


def _heading(scene: Scene, data: Data) -> str:
    state = scene.state
    parts = [f"step {state.step:,}"]
    if batch := data.get("batch"):
        parts.append(f"epoch {state.epoch:,}, batch {batch['number']} of {batch['of']}")
    parts += [state.status, f"alpha {figure(state.alpha)}"]
    if scene.limit and not scene.hidden:
        parts[-1] += f" (limit {figure(scene.limit)})"
    if scene.segment and not scene.segment.settings.method.plain:
        parts.append(scene.segment.settings.optimizer)
    if state.scaled:
        parts.append("scaled")
    if data["rows_dropped"]:
        parts.append(f"{counted(data['rows_dropped'], 'row')} dropped")
    return ", ".join(parts)


def _parameters(scene: Scene, data: Data, width: int) -> list[str]:
    state, shown = scene.state, range(min(scene.model.size, MOST))
    digits = 7 if width >= 90 or not (scene.batch_size or state.scaled) else 5

    def figures(values: Any) -> list[str]:
        return [figure(values[j], digits) for j in shown]

    columns = {"": [title(scene.model, j) for j in shown], "value": figures(scene.theta)}
    if state.scaled:
        columns["original"] = figures(flat(data["original_units"]))
    if not scene.hidden:
        columns["gradient"] = figures(scene.slopes)
        for header, key in (("batch", "batch"), ("yours", "code")):
            if key in data:
                columns[header] = figures(flat(data[key], "dw", "db"))
        ways = ["stay" if state.status == "converged" else direction(scene.pulls[j]) for j in shown]
        columns["should"] = [way if way == "stay" else f"go {way}" for way in ways]
        if scene.listing:
            columns["should"] = ["" if math.isnan(scene.slopes[j]) else columns["should"][j] for j in shown]
    if scene.best and data["best"]:
        columns["best, original" if state.scaled else "best"] = figures(flat(data["best"]))
    return table(list(columns), list(zip(*columns.values(), strict=True)))


def _costs(scene: Scene) -> str:
    state, name = scene.state, scene.model.cost_title
    parts = [f"{name} {figure(state.cost, 7)}"]
    if scene.best_theta is not None:
        parts.append(f"lowest {figure(scene.best_cost, 7)}")
    if state.mse is not None and name != "MSE":
        parts.append(f"MSE {figure(state.mse, 7)}")
    if state.accuracy is not None:
        parts.append(f"accuracy {state.accuracy:.1%}")
    if state.r2 is not None and not scene.model.linear:
        parts.append(f"r2 {figure(state.r2)}")
    if state.val_cost is not None and not scene.hidden:
        parts.append(f"val_cost {figure(state.val_cost, 7)}")
    return ", ".join(parts)
