"""A script's run without a script: a recorded descent on a known bowl, with a listing."""

from threading import Event

import numpy as np

from gdtui import Debugger
from gdtui.debugger.origin import Origin
from gdtui.engine.listing import Listing, Variable
from gdtui.engine.run import Run
from gdtui.engine.timelines.recorded import Recorded

TEXT = '''"""Fit a line.

By gradient descent."""
import numpy as np

X = np.linspace(0, 1, 50)
y = 3 * X - 1
slope, offset = 0.0, 0.0
for epoch in range(60):
    error = slope * X + offset - y  # [bold]how far off[/bold]
    loss = np.mean(error**2)
    slope -= 0.1 * 2 * np.mean(error * X)
    offset -= 0.1 * 2 * np.mean(error)
    print(f"loss {loss}")
print("done")
'''
BOTTOM, STEPS = np.array([3.0, -1.0]), 60
VARIABLES = (
    Variable("slope", "", "0.25"),
    Variable("error", "(50,)", "[1.0, 0.939, 0.878, 0.816, 0.755, 0.694, …]"),
    Variable("X", "(50,)", "[0.0, 0.0204, 0.0408, 0.0612, 0.0816, …]"),
)


def cost(thetas):
    return ((thetas - BOTTOM) ** 2).sum(axis=-1) + 1


class FakeScript(Recorded):
    text, exception, failure = TEXT, "", None

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.asked, self.gate = [], Event()  # clear the gate, and a bowl takes until it is set
        self.gate.set()

    def listing(self, step, lines_run=0):
        line = 10 + (2 + lines_run) % 5
        printed = tuple((k, f"loss {k} \x1b[31m") for k in range(1, step + 1))
        return Listing("fit.py", self.text, line, f"fit.py, line {line}", VARIABLES, printed, self.exception)

    def costs_at(self, step, thetas, check_cancel):
        self.asked.append(step)
        while not self.gate.wait(0.005):
            check_cancel()
        if self.failure:
            raise self.failure
        return cost(thetas[:, :2])


def opened(cost_every=1, alpha=0.1, layers=()):
    """With `cost_every` 0 it computes no cost. `layers` are the shapes of further blocks."""
    steps, theta = [], np.zeros(2)
    more = {f"W{k}": np.ones(shape) for k, shape in enumerate(layers, 1)}
    for k in range(STEPS + 1):
        gradient = 2 * (theta - BOTTOM)
        steps.append({"parameters": {"slope": theta[0], "offset": theta[1]} | more, "alpha": alpha})
        if k < STEPS:
            steps[k]["gradient"] = {"slope": gradient[0], "offset": gradient[1]} | more
        if cost_every and k % cost_every == 1 % cost_every:
            steps[k]["cost"] = cost(theta)
        theta = theta - alpha * gradient
    debugger = Debugger("line")
    debugger.workspace.add(Run(FakeScript.from_steps(steps)), Origin("fit.py", notes=("Found the loop on line 9.",)))
    return debugger
