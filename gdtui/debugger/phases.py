"""The inside of one step, with the real numbers of its first rows."""

from typing import Any

import numpy as np

from gdtui.engine.costs import loss
from gdtui.engine.descent import Descent
from gdtui.engine.regression import Regression

PHASES = ("predict", "errors", "cost", "gradient", "update")
SHOWN = 12  # rows


def whiteboard(descent: Descent, phase: int, j: int) -> dict[str, Any]:
    """The step that is being taken, for parameter `j`. The last phase has taken it already."""
    step = descent.state.step - (phase == len(PHASES))
    segment = descent.run.segment(step)
    problem, schedule, around = segment.problem, segment.schedule, segment.window(step, step + 1)
    theta = around.theta[0]
    board: dict[str, Any] = {
        "step": step,
        "parameter": min(j, problem.size - 1),
        "theta": theta,
        "gradient": around.gradient[0],
        "next": around.theta[-1],
        "cost": around.cost[0],
        "rows": [],
    }
    if isinstance(problem, Regression):
        index = schedule.order(step, step) if schedule.size else np.arange(min(SHOWN, problem.data.rows))
        rows = problem.rows_at(index[:SHOWN])
        with np.errstate(all="ignore"):
            predictions, y = rows[:, :-1] @ theta, rows[:, -1]
            costs, slopes = loss(problem.model.cost, predictions, y)
            errors = slopes if problem.classes else predictions - y
            x = rows[:, board["parameter"]]
            columns = {
                "row": index[:SHOWN] + 1,
                "x": x,
                "y": y,
                "prediction": y + errors if problem.classes else predictions,
            }
            columns |= {"error": errors, "cost": costs, "pull": slopes * x}
        board["rows"] = [
            dict(zip(columns, values, strict=True))
            for values in zip(*(c.tolist() for c in columns.values()), strict=True)
        ]
        board["count"] = len(index) if schedule.size else problem.data.rows
    return board
