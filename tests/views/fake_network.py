"""A network's run without PyTorch: a small one, trained in plain NumPy and recorded whole or by its corners."""

import numpy as np
from views.fake_script import FakeScript

from gdtui import Debugger
from gdtui.debugger.origin import Origin
from gdtui.engine.models.model import Model
from gdtui.engine.parameters import Parameters
from gdtui.engine.problem import Problem
from gdtui.engine.records import Records
from gdtui.engine.run import Run

STEPS, ALPHA, VALIDATED = 30, 0.05, (10, 20, 30)
SHAPES = {"hidden.weight": (8, 6), "hidden.bias": (8,), "out.weight": (1, 8)}
CORNERS = SHAPES | {"hidden.weight": (4, 3)}
_rng = np.random.default_rng(0)
X, X_VAL = _rng.normal(size=(2, 40, 6))
START = {name: _rng.normal(size=shape) / 2 for name, shape in SHAPES.items()}
START["hidden.bias"][[1, 6]] = -50  # two dead units


def loss_and_gradient(weights, x=X):
    hidden = np.maximum(x @ weights["hidden.weight"].T + weights["hidden.bias"], 0)
    error = hidden @ weights["out.weight"].T - x[:, :1] ** 2
    back = 2 * error / len(x) @ weights["out.weight"] * (hidden > 0)
    slopes = back.T @ x, back.sum(axis=0), 2 * error.T @ hidden / len(x)
    return np.mean(error**2), dict(zip(SHAPES, slopes, strict=True))


WEIGHTS = [START]
for _ in range(STEPS):
    WEIGHTS.append({name: WEIGHTS[-1][name] - ALPHA * g for name, g in loss_and_gradient(WEIGHTS[-1])[1].items()})
LOSSES, GRADIENTS = zip(*map(loss_and_gradient, WEIGHTS), strict=True)
VALIDATION = {step: loss_and_gradient(WEIGHTS[step], X_VAL)[0] for step in VALIDATED}


def statistics_at(step):
    return [
        [np.linalg.norm(WEIGHTS[step][name]), np.linalg.norm(g), (g == 0).all(axis=1).mean() if g.ndim > 1 else np.nan]
        for name, g in GRADIENTS[step].items()
    ]


class FakeNetwork(FakeScript):
    def costs_at(self, step, thetas, check_cancel):
        return np.array([loss_and_gradient(self.model.parameters.split(theta))[0] for theta in thetas])

    def measure(self, first, last, check_cancel):
        self.asked.append((first, last))
        self.statistics |= {step: statistics_at(step) for step in range(first, last + 1)}


def opened(sampled=False, validates=True):
    shapes = CORNERS if sampled else SHAPES
    model = Model(Parameters.named(shapes, wholes=SHAPES))
    model.is_pytorch, model.score_name = True, "val_cost"
    records = Records.blank(np.arange(STEPS + 1), model.size)
    for rows, source in ((records.theta, WEIGHTS), (records.gradient, GRADIENTS)):
        for row, blocks in zip(rows, source, strict=True):
            row[:] = np.concatenate([blocks[name][tuple(map(slice, shape))].ravel() for name, shape in shapes.items()])
    records.cost[:], records.score[:] = LOSSES, np.nan
    if validates:
        records.score[list(VALIDATION)] = list(VALIDATION.values())
    timeline = FakeNetwork(Problem(fixed=model), model, records, np.full(STEPS + 1, ALPHA))
    timeline.statistics = {0: statistics_at(0)} if sampled else {}
    debugger = Debugger("line")
    debugger.workspace.add(Run(timeline), Origin("net.py", notes=("Found the loop on line 9.",)))
    return debugger
