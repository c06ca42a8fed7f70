"""The state as data, as every Move and Change command reports it."""

from typing import Any

from gdtui.analysis.reference import Best
from gdtui.debugger.commands.registry import Reply
from gdtui.debugger.workspace import Workspace
from gdtui.engine.descent import Descent
from gdtui.engine.regression import Regression
from gdtui.engine.state import direction


def state_reply(workspace: Workspace, message: str = "", **more: Any) -> Reply:
    watches = (
        {"watches": {watch.text: workspace.value(watch) for watch in workspace.watches}} if workspace.watches else {}
    )
    return Reply(
        "state", state_data(workspace.descent, workspace.best, workspace.origin.rows_dropped) | watches | more, message
    )


def state_data(descent: Descent, best: Best | None, rows_dropped: int) -> dict[str, Any]:
    state, problem, segment = descent.state, descent.problem, descent.segment
    table = problem.data if isinstance(problem, Regression) else None
    data: dict[str, Any] = {
        "step": state.step,
        "epoch": state.epoch,
        "status": state.status,
        "alpha": state.alpha,
        "scaled": state.scaled,
        "target": table and table.target,
        "features": problem.features if table else [],
        "rows": table and table.rows,
        "rows_dropped": rows_dropped,
        "w": state.w,
        "b": state.b,
        "dw": state.dw,
        "db": state.db,
        "direction": {"w": [*map(direction, state.dw)], "b": None if state.db is None else direction(state.db)},
        "cost": state.cost,
        "mse": state.mse,
        "accuracy": state.accuracy,
        "original_units": {"w": state.original_w, "b": state.original_b},
        "best": None,
        "optimizer": segment.settings.optimizer,
    }
    if best and best.theta is not None:
        data["best"] = dict(zip("wb", problem.split(problem.to_original(best.theta)), strict=True), cost=best.cost)
    elif best and table:
        data["no_best"] = best.note
    if state.status == "exploded" and segment.fault:
        data["fault"] = segment.fault
    if not segment.exact:
        used = dict(zip(("dw", "db"), problem.split(segment.window(state.step, state.step).gradient[0]), strict=True))
        if schedule := segment.schedule if segment.schedule.size else None:
            data["batch"] = {"number": schedule.batch_at(state.step) + 1, "of": schedule.per_epoch, **used}
        if problem.custom:
            data["code"] = {**used, "agrees": not segment.disagreements(state.step).any()}
    return data
