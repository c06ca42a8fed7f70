"""The inside of one step, with the real numbers of its first rows."""

from typing import Any

import numpy as np

from gdtui.debugger.commands.registry import rows_from_columns
from gdtui.engine.arrays import Floats, Steps
from gdtui.engine.descent import Descent
from gdtui.engine.fit import Fit
from gdtui.engine.models.model import Model
from gdtui.engine.models.network import Network
from gdtui.engine.replay.boosted import trees_of
from gdtui.engine.timelines.timeline import Timeline

SHOWN = 12  # rows


def phases(model: Model) -> tuple[str, ...]:
    """The last one takes the step."""
    if model.network:
        layers = range(1, len(model.network.widths))
        return (*(f"forward {k}" for k in layers), "cost", *(f"backward {k}" for k in reversed(layers)), "update")
    if model.boosting:
        return "predict", "residuals", "tree", "update"
    return "predict", "errors", "cost", "gradient", "update"


def whiteboard(descent: Descent, phase: int, j: int) -> dict[str, Any]:
    """The step that is being taken, for parameter `j`. The last phase has taken it already."""
    step = descent.state.step
    if phase == len(phases(descent.model)):
        step = descent.timeline.nearest(step - 1, upwards=False)
    chunk = descent.timeline.around(step, after=1)
    model, records = chunk.model, chunk.records
    j = min(j, model.size - 1)
    board: dict[str, Any] = {
        "step": step,
        "parameter": j,
        "theta": records.theta[0],
        "gradient": records.gradient[0],
        "next": records.theta[-1],
        "cost": records.cost[0],
        "rows": [],
    }
    if model.data is None:
        return board
    index, board["count"] = np.arange(min(SHOWN, model.data.rows)), model.data.rows
    if chunk.segment and chunk.segment.batches.size:
        batch = chunk.segment.batches.order(step, step)
        index, board["count"] = batch[:SHOWN], len(batch)
    numbers = {"row": model.data.places(index) + 1}
    with np.errstate(all="ignore"):
        if model.linear:
            board["rows"] = rows_from_columns(numbers | model.linear.worked_rows(records.theta[0], index, j))
        elif model.network:
            board |= {"row": numbers["row"][0]} | _through_layers(model.network, records.theta[0], index[:1])
        else:
            board["rows"] = rows_from_columns(numbers | _boosted_rows(descent.timeline, step, index))
            board["tree"] = tree_data(descent.timeline, step)
    return board


def _through_layers(network: Network, theta: Floats, index: Steps) -> dict[str, Any]:
    """One row's way forward and back: each layer's inputs, its sums z, its outputs a, and the loss's slope dz."""
    row, layers = network.rows_at(index), network.layers(theta)
    outputs = network.forward(layers, row[:, :-2])
    slopes = network.backward(layers, outputs, row[:, -1])
    worked = [
        {"inputs": inputs[0], "z": (inputs @ w + b)[0], "a": a[0], "dz": dz[0]}
        for (w, b), inputs, a, dz in zip(layers, outputs, outputs[1:], slopes, strict=False)
    ]
    z = network.predict(theta, row)
    return {"y": row[0, -1], "loss": network.cost.loss(z, row[:, -1])[0], "layers": worked}


def _boosted_rows(timeline: Timeline, step: int, index: Steps) -> dict[str, Floats]:
    model, theta = Fit.at(timeline, step).model.boosting, timeline.around(step, after=1).records.theta[:, index]
    assert model is not None
    y, (now, after) = model.y[index], theta[[0, -1]]
    return {"y": y, "F": now, "residual": model.residuals(now, y), "move": after - now, "next": after}


def tree_data(timeline: Timeline, step: int) -> dict[str, Any] | None:
    """The tree that leads on from this step, with its nodes in the order of reading. A leaf's `feature` is None."""
    pair = timeline.around(step, after=1)
    if len(pair) < 2 or pair.model.data is None:
        return None
    tree, features, nodes = trees_of(pair.segment)[step], pair.model.data.features, []
    waiting = [(0, 0)]
    while waiting:
        node, depth = waiting.pop()
        entry = {"depth": depth, "rows": int(tree.rows[node]), "feature": None, "threshold": None, "value": None}
        if tree.left[node] < 0:
            nodes.append(entry | {"value": float(tree.value[node])})
        else:
            nodes.append(entry | {"feature": features[tree.feature[node]], "threshold": float(tree.threshold[node])})
            waiting += [(int(tree.right[node]), depth + 1), (int(tree.left[node]), depth + 1)]
    return {"step": step, "alpha": tree.alpha, "nodes": nodes}
