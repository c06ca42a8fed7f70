"""One phase of a step, written out as on a whiteboard."""

from collections.abc import Mapping
from typing import Any

from gdtui.debugger.phases import PHASES
from gdtui.engine.regression import Regression
from gdtui.engine.run import Run
from gdtui.figures import counted, figure
from gdtui.views.layout import signed, table
from gdtui.views.narration import update_lines
from gdtui.views.scene import symbol

# What each row adds to the cost, and to the gradient.
TERMS = {
    "mse": ("error²", "2 × error"),
    "half-mse": ("error² / 2", "error"),
    "mae": ("|error|", "sign(error)"),
    "logistic": ("log loss", "error"),
}


def lines(run: Run, board: Mapping[str, Any], phase: int, width: int, rows: int) -> list[str]:
    """A heading, the first rows with the columns so far, and what they add up to."""
    segment, j, theta = run.segment(board["step"]), board["parameter"], board["theta"]
    problem, name = segment.problem, symbol(segment.problem, j)
    slope, cost = figure(board["gradient"][j], 6), figure(board["cost"], 6)
    update = update_lines(segment, board["step"], j)
    if not isinstance(problem, Regression):
        place = ", ".join(f"{symbol(problem, k)} = {figure(value, 6)}" for k, value in enumerate(theta[:4]))
        told = [f"There is no data to predict: the cost is a function of {place}.", "So there are no errors either."]
        return [*told, f"cost = {cost}", f"gradient of {name} = {slope}", *update][
            : phase if phase < len(PHASES) else None
        ]
    term, pull = TERMS[problem.cost]
    pull += " × x" * (j < problem.weights)
    if problem.weights == 1:
        model = f"{figure(theta[0], 6)} × x" + f" + {signed(theta[-1], 6)}" * problem.bias
    else:
        model = (
            f"{figure(theta[0])} × x0 + {signed(theta[1])} × x1"
            + " + …" * (problem.weights > 2)
            + f" + {signed(theta[-1])}" * problem.bias
        )
    mean = f"the mean over {counted(board['count'], 'row')}"
    penalty = ", plus the penalty" * bool(problem.model.l1 or problem.model.l2)
    whose = (
        "your code's answer"
        if problem.custom
        else mean + ", plus the penalty's" * bool(problem.model.l2 and j < problem.weights)
    )
    heading, *result = [
        [f"prediction = {f'sigmoid({model})' if problem.classes else model}"],
        ["error = prediction − y"],
        [f"each row's {term}", f"cost = {mean}{penalty} = {cost}"],
        [f"each row pulls on {name} with {pull}", f"gradient = {whose} = {slope}"],
        ["every parameter moves against its gradient, all at once", *update],
    ][phase - 1]
    x = "x" if problem.weights == 1 or j == problem.weights else f"x{j}"
    columns = {"row": "row", "x": x, "y": "y", "prediction": "prediction", "error": "error", "cost": term, "pull": pull}
    keys = [key for key in list(columns)[: 3 + phase] if key != "x" or j < problem.weights]
    shown = board["rows"][: max(rows - len(result) - 2, 1)]
    while True:  # the newest column matters most, so the earlier ones give way
        written = table(
            [columns[key] for key in keys], [[figure(row[key], 5) for key in keys] for row in shown], left=()
        )
        if len(written[0]) <= width or len(keys) <= 3:
            return [heading, *written, *result]
        keys.pop(1 if "y" not in keys else keys.index("y"))
