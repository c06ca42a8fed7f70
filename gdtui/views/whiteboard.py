"""One phase of a step, written out as on a whiteboard."""

from collections.abc import Mapping
from typing import Any

from gdtui.debugger.phases import phases
from gdtui.engine.costs import Cost
from gdtui.engine.models.boosting import Boosting
from gdtui.engine.models.linear import Linear
from gdtui.engine.models.model import Model
from gdtui.engine.timelines.timeline import Timeline
from gdtui.figures import counted, figure
from gdtui.views import backpropagation
from gdtui.views.layout import table
from gdtui.views.plots.tree import tree_lines
from gdtui.views.update import update_lines

Board = Mapping[str, Any]
ALL_AT_ONCE = "every parameter moves against its gradient, all at once"


def lines(timeline: Timeline, board: Board, phase: int, width: int, height: int) -> list[str]:
    """A heading, the first rows with the columns so far, and what they add up to."""
    model, update = timeline.model_at(board["step"]), update_lines(timeline, board["step"], board["parameter"])
    name = phases(model)[phase - 1]
    if model.network:
        return [ALL_AT_ONCE, *update] if name == "update" else backpropagation.lines(model.network, board, name, width)
    if model.boosting:
        return _boosting(model.boosting, board, name, width, height)
    if model.linear is None:
        told = _without_data(model, board)
        return [*told, *update] if name == "update" else told[:phase]
    model = model.linear
    heading, *result = _words(model, model.cost, board)[phase - 1]
    if name == "update":
        result = update
    rows = board["rows"][: max(height - len(result) - 2, 1)]
    return [heading, *_rows(_headers(model, model.cost, board["parameter"], phase), rows, width), *result]


def _boosting(model: Boosting, board: Board, name: str, width: int, height: int) -> list[str]:
    if name == "tree":
        tree = tree_lines(board["tree"]["nodes"], width, height - 1) if board["tree"] else []
        return ["a tree groups rows with like residuals", *tree]
    residual = {"logistic": "y − sigmoid(F)", "mae": "sign(y − F)"}.get(model.cost_name, "y − F")
    headings = {
        "predict": f"F = the best constant + {counted(board['step'], 'tree')}",
        "residuals": f"residual = {residual}: downhill for F",
        "update": "F := F + alpha × the row's leaf",
    }
    keys = ["row", "y", "F", "residual", "move", "next"][: {"predict": 3, "residuals": 4, "update": 6}[name]]
    return [headings[name], *_rows(dict(zip(keys, keys, strict=True)), board["rows"][: max(height - 2, 1)], width)]


def _without_data(model: Model, board: Board) -> list[str]:
    label, j = model.parameters.label, board["parameter"]
    place = ", ".join(f"{label(k)} = {figure(value, 6)}" for k, value in enumerate(board["theta"][:4]))
    return [
        f"There is no data to predict: the cost is a function of {place}.",
        "So there are no errors either.",
        f"cost = {figure(board['cost'], 6)}",
        f"gradient of {label(j)} = {figure(board['gradient'][j], 6)}",
    ]


def _pull(model: Model, cost: Cost, j: int) -> str:
    return f"{cost.words[1]} × x" if model.parameters.is_weight(j) else cost.words[1]


def _words(model: Linear, cost: Cost, board: Board) -> list[list[str]]:
    """For each phase, its heading and its result."""
    j = board["parameter"]
    how_cost = how_gradient = f"the mean over {counted(board['count'], 'row')}"
    if model.l1 or model.l2:
        how_cost += ", plus the penalty"
    if model.own_gradient:
        how_gradient = "your code's answer"
    elif model.l2 and model.parameters.is_weight(j):
        how_gradient += ", plus the penalty's"
    pulling = f"each row pulls on {model.parameters.label(j)} with {_pull(model, cost, j)}"
    return [
        [f"prediction = {model.written(board['theta'])}"],
        ["error = prediction − y"],
        [f"each row's {cost.words[0]}", f"cost = {how_cost} = {figure(board['cost'], 6)}"],
        [pulling, f"gradient = {how_gradient} = {figure(board['gradient'][j], 6)}"],
        [ALL_AT_ONCE],
    ]


def _headers(model: Model, cost: Cost, j: int, phase: int) -> dict[str, str]:
    """Each phase adds a column."""
    headers = {"row": "row"}
    if model.parameters.is_weight(j):
        headers["x"] = "x" if model.parameters.weights == 1 else f"x{j}"
    added = {"prediction": "prediction", "error": "error", "cost": cost.words[0], "pull": _pull(model, cost, j)}
    return headers | {"y": "y"} | dict(list(added.items())[:phase])


def _rows(headers: dict[str, str], rows: list[dict[str, float]], width: int) -> list[str]:
    keys = list(headers)
    while True:  # the newest column matters most, so the earlier ones give way
        cells = [[figure(row[key], 5) for key in keys] for row in rows]
        written = table([headers[key] for key in keys], cells, left=())
        if len(written[0]) <= width or len(keys) <= 3:
            return written
        keys.remove("y" if "y" in keys else keys[1])
