"""The state as data, as every Move and Change command reports it."""

import math
from contextlib import suppress
from typing import Any

from gdtui.analysis.reference import Best, best, best_if_ready
from gdtui.debugger.commands.registry import Reply
from gdtui.debugger.workspace import Workspace
from gdtui.engine.descent import Descent
from gdtui.engine.interrupt import Interrupted
from gdtui.engine.layers import Figure, Layer, layers_at
from gdtui.engine.models.model import Model
from gdtui.engine.state import direction
from gdtui.errors import InputError


def state_reply(workspace: Workspace, message: str = "", **more: Any) -> Reply:
    is_in_a_hurry = workspace.on_screen or more.get("stopped") == "interrupted"
    if workspace.descent.model.parameters.is_sampled and not is_in_a_hurry:
        with suppress(Interrupted):  # the move has been made, and is reported in any case
            measured_layers(workspace)
    data = state_data(workspace.descent, _best(workspace, is_in_a_hurry), workspace.origin.rows_dropped)
    step = workspace.descent.state.step
    if listing := workspace.descent.timeline.listing(step, workspace.display.phase):
        data |= {"file": listing.file, "line": listing.line}
        data["source"] = {
            "place": listing.place,
            "text": listing.text.split("\n")[listing.line - 1].strip(),
            "variables": [variable._asdict() for variable in listing.variables],
            "printed": [line for at, line in listing.printed if at == step],
            "exception": listing.exception,
        }
    if workspace.watches:
        data["watches"] = {watch.text: workspace.value(watch) for watch in workspace.watches}
    return Reply("state", data | more, message)


def _best(workspace: Workspace, is_in_a_hurry: bool) -> Best | None:
    """The command has had its effect, so it is reported even if the search for the optimum is ended."""
    try:
        return (best_if_ready if is_in_a_hurry else best)(workspace.descent.model)
    except Interrupted:
        workspace.descent.interrupt.clear()
        return None


def measured_layers(workspace: Workspace) -> list[Layer]:
    """As exact as they can be had, for which a large model's script is run again."""
    descent, step = workspace.descent, workspace.descent.state.step
    with suppress(InputError):  # a script that cannot be run the same again still has its estimates
        descent.timeline.measure(step, step, descent.interrupt.check)
    return layers_at(descent.timeline, step)


def best_data(model: Model, best: Best | None) -> dict[str, Any] | None:
    """In the table's own units."""
    if best is None or best.theta is None:
        return None
    w, b = model.parameters.w_and_b(model.to_original(best.theta))
    return {"w": w, "b": b, "cost": best.cost}


def state_data(descent: Descent, best: Best | None, rows_dropped: int) -> dict[str, Any]:
    state, model, chunk = descent.state, descent.model, descent.moment.chunk
    table, segment = model.data, chunk.segment
    data: dict[str, Any] = {
        "step": state.step,
        "epoch": state.epoch,
        "status": state.status,
        "alpha": state.alpha,
        "scaled": state.scaled,
        "target": table.target if table else None,
        "features": table.features if table else [],
        "rows": table.rows if table else None,
        "rows_dropped": rows_dropped,
        "w": state.w,
        "b": state.b,
        "dw": state.dw,
        "db": state.db,
        "direction": _directions(state.dw, state.db),
        "cost": state.cost,
        "mse": state.mse,
        "accuracy": state.accuracy,
        "r2": state.r2,
        "original_units": {"w": state.original_w, "b": state.original_b},
        "best": best_data(model, best),
        "optimizer": segment.settings.optimizer if segment else None,
        "parameters": state.parameters,
    }
    if model.parameters.is_sampled:
        data |= _without_corners(descent)
    scores = descent.timeline.scores.until(state.step)
    if table or len(scores):
        data["val_cost"] = state.val_cost
    if len(scores):
        data["last_val_cost"] = {"step": int(scores.steps[-1]), "value": float(scores.values[-1])}
    if best and best.note and not data["best"]:
        data["no_best"] = best.note
    if fault := descent.timeline.fault(state.step):
        data["fault"] = fault
    if segment and not segment.exact:
        dw, db = model.parameters.w_and_b(chunk.records.gradient[0])
        if segment.batches.size:
            number = segment.batches.batch_at(state.step) + 1
            data["batch"] = {"number": number, "of": segment.batches.per_epoch, "dw": dw, "db": db}
            pulls = model.slopes(chunk.records.theta[0], chunk.records.gradient[0])
            data["batch"]["direction"] = _directions(*model.parameters.w_and_b(pulls))
        if model.own_gradient:
            data["code"] = {"dw": dw, "db": db, "agrees": not segment.disagreements(state.step).any()}
    return data


def _directions(dw: tuple[float, ...], db: float | None) -> dict[str, Any]:
    return {"w": [*map(direction, dw)], "b": None if db is None else direction(db)}


def _without_corners(descent: Descent) -> dict[str, Any]:
    """A corner is not the weights, and an estimate is not the norm."""

    def exact(size: Figure) -> float:
        return size.value if size.is_exact else math.nan

    blocks = {
        layer.block.name: descent.state.parameters[layer.block.name]
        | {"norm": exact(layer.norm), "gradient_norm": exact(layer.gradient_norm)}
        for layer in layers_at(descent.timeline, descent.state.step)
    }
    unknown = dict.fromkeys(("w", "b"))
    return unknown | {"dw": None, "db": None, "direction": unknown, "original_units": unknown, "parameters": blocks}
