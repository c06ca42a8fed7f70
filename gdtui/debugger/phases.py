"""The inside of one step, with the real numbers of its first rows."""

from typing import Any

import numpy as np

from gdtui.debugger.commands.registry import rows_from_columns
from gdtui.engine.descent import Descent

PHASES = ("predict", "errors", "cost", "gradient", "update")
SHOWN = 12  # rows


def whiteboard(descent: Descent, phase: int, j: int) -> dict[str, Any]:
    """The step that is being taken, for parameter `j`. The last phase has taken it already."""
    step = descent.state.step
    if phase == len(PHASES):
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
    if model.data:
        index, board["count"] = np.arange(min(SHOWN, model.data.rows)), model.data.rows
        if chunk.segment and chunk.segment.batches.size:
            batch = chunk.segment.batches.order(step, step)
            index, board["count"] = batch[:SHOWN], len(batch)
        board["rows"] = rows_from_columns({"row": index + 1} | model.worked_rows(records.theta[0], index, j))
    return board
