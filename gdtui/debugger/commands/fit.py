"""Commands that put the fit to use."""

import re
from typing import Any

import numpy as np

from gdtui.debugger.commands.registry import Reply, command
from gdtui.debugger.phases import tree_data
from gdtui.debugger.workspace import Workspace
from gdtui.engine.inputs import features_from
from gdtui.engine.interrupt import patiently
from gdtui.engine.settings import numbers, whole
from gdtui.errors import InputError, printable
from gdtui.figures import figure


def class_text(name: str | float) -> str:
    return printable(name) if isinstance(name, str) else f"{name:.15g}"


@command("Look", "predict A,B,...")
def predict(workspace: Workspace, text: str) -> Reply:
    """Predict the target for one row, given as its features' values in the table's own units."""
    fit = workspace.descent.fit
    table = fit.model.data.whole
    x = features_from([numbers("each value", re.split(r"\s*,\s*|\s+", text))], table)
    data: dict[str, Any] = {"step": fit.step, "features": table.features, "values": x[0]}
    data["prediction"] = prediction = fit.predict(x)[0].item()
    if not fit.model.classes:
        return Reply("message", data, f"{printable(table.target)} = {figure(prediction, 7)}")
    chances = fit.probabilities(x)[0]
    data |= {"probability": chances.max(), "classes": fit.class_names, "probabilities": chances}
    told = f"{printable(table.target)} = {class_text(prediction)}, with probability {figure(chances.max(), 3)}"
    return Reply("message", data, told)


@command("Look", "r2")
def r2(workspace: Workspace, _: str) -> Reply:
    """Show the share of the target's variance that the fit explains, also on the held-out rows."""
    descent, fit = workspace.descent, workspace.descent.fit
    if fit.model.classes:
        raise InputError("r2 is for a target that is a number; 'confusion' scores a classifier")
    data, told = {"r2": descent.state.r2, "val_r2": None}, f"r2 = {figure(descent.state.r2)}"
    if held_out := fit.model.data.held_out:
        z, y = fit.on_rows(fit.model.data.held_out_places, descent.interrupt.check)
        with np.errstate(all="ignore"):
            data["val_r2"] = float(1 - np.mean((z - y) ** 2) / (y.var() if held_out.std[-1] else np.nan))
        told += f" on the training rows, and {figure(data['val_r2'])} on the held-out ones"
    return Reply("message", data, told)


@command("Look", "worst [N]")
def worst(workspace: Workspace, count: str) -> Reply:
    """List the 10 rows with the largest errors, or N."""
    fit, wanted = workspace.descent.fit, whole("the number of rows", count or 10, least=1, most=100_000)
    data, names = fit.model.data, fit.class_names
    z, y = fit.on_rows(np.arange(data.whole.rows), workspace.descent.interrupt.check)
    with np.errstate(all="ignore"):
        sizes = fit.model.cost.loss(z, y) if names else abs(z - y)
        places = patiently(lambda: np.argsort(-sizes, kind="stable"), is_long=len(y) > 100_000)[:wanted]
        errors, predictions = -fit.residuals(z[places], y[places]), fit.predict(data.whole.x[places])
    rows = [
        {
            "row": place + 1,
            "y": names[int(y[place])] if names else y[place],
            "prediction": predictions[k].item(),
            "error": errors[k],
            "held_out": is_held_out,
            "values": data.whole.x[place],
        }
        for k, (place, is_held_out) in enumerate(zip(places, np.isin(places, data.held_out_places), strict=True))
    ]
    note = "Rows are counted without those that were dropped." if workspace.origin.rows_dropped else ""
    return Reply("worst", {"step": fit.step, "features": data.whole.features, "rows": rows}, note)


@command("Look", "confusion")
def confusion(workspace: Workspace, _: str) -> Reply:
    """Count how many rows of each class are taken for each class."""
    fit, check = workspace.descent.fit, workspace.descent.interrupt.check
    if not fit.model.classes:
        raise InputError("confusion is for the logistic and softmax costs; 'worst' and 'r2' score this fit")
    table = fit.model.data
    data = {"step": fit.step, "classes": fit.class_names, "accuracy": workspace.descent.state.accuracy}
    data["confusion"] = fit.confusion(table.places(np.arange(table.rows)), check)
    if table.held_out:
        counts = fit.confusion(table.held_out_places, check)
        data |= {"val_confusion": counts, "val_accuracy": counts.trace() / counts.sum()}
    return Reply("confusion", data)


@command("Look", "tree")
def tree(workspace: Workspace, _: str) -> Reply:
    """Show the splits of the tree that boosting adds next."""
    descent = workspace.descent
    if not descent.model.boosting:
        raise InputError("only boosting has trees; try 'set boost 3'")
    if (data := tree_data(descent.timeline, descent.state.step)) is None:
        raise InputError("the run cannot go on from here, so there is no next tree")
    return Reply("tree", data)
