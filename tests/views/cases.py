"""Runs whose every number is worked out without gdtui, and a walk to and fro along each."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import textbook

from gdtui import Debugger
from gdtui.debugger.view_registry import all_views
from gdtui.views.canvas import Canvas
from gdtui.views.dashboard import Dashboard, Size
from gdtui.views.scene import Scene

ROWS = 24
_rng = np.random.default_rng(3)
X = _rng.normal(size=(ROWS, 3)) @ [[1, 0.4, 0], [0, 1.5, 0.3], [0, 0, 0.7]] + [0.8, -1, 0.3]
Y = X @ [2, -1, 1.5] + 3 + _rng.normal(size=ROWS)
CLASSES = 1.0 * (Y + 3 * _rng.normal(size=ROWS) > 6)
FEATURES = ["area", "age", "floor"]


class Case:
    best = None  # the optimum, where there is a formula for it
    batch_size, scale = None, False

    def gradient(self, theta):
        nudges = 1e-5 * np.eye(len(theta))
        return np.array([self.cost(theta + nudge) - self.cost(theta - nudge) for nudge in nudges]) / 2e-5

    def cost_with(self, theta, changes):
        theta = theta.copy()
        theta[list(changes)] = list(changes.values())
        return self.cost(theta)


class Table(Case):
    def __init__(self, width, alpha, scale=False, **rule):
        self.alpha, self.scale, self.rule = alpha, scale, rule
        self.kind, self.batch_size = rule.get("cost", "mse"), rule.get("batch_size")
        self.raw, self.y = X[:, :width], CLASSES if self.kind == "logistic" else Y
        self.x = (self.raw - self.raw.mean(axis=0)) / self.raw.std(axis=0) if scale else self.raw
        self.design = np.column_stack([self.x, np.ones(ROWS)])
        self.labels = ["W", "b"] if width == 1 else [*(f"W{j}" for j in range(width)), "b"]
        self.names = [*FEATURES[:width], "b"]
        self.theta = cache(lambda step: textbook.descend(self.x, self.y, step, alpha, **rule))
        if self.kind == "mse":
            self.best = np.linalg.lstsq(self.design, self.y, rcond=None)[0]

    def open(self, csv):
        columns = dict(zip(FEATURES, self.raw.T, strict=False))
        return Debugger(csv(**columns, price=self.y), alpha=self.alpha, scale=self.scale, **self.rule)

    def cost(self, theta):
        return textbook.cost_of(self.x, self.y, theta[:-1], theta[-1], self.kind)

    def original(self, theta):
        """The same line, in the table's own units."""
        return np.linalg.lstsq(np.column_stack([self.raw, np.ones(ROWS)]), self.design @ theta, rcond=None)[0]

    def batch(self, step):
        batches = textbook.batches(ROWS, self.batch_size, 42)
        return [next(batches) for _ in range(step + 1)][-1]

    def batch_gradient(self, step):
        rows = self.batch(step)
        return 2 * self.design[rows].T @ (self.design[rows] @ self.theta(step) - self.y[rows]) / len(rows)

    @property
    def limit(self):
        """Of plain descent on the MSE."""
        return 2 / np.linalg.eigvalsh(2 * self.design.T @ self.design / ROWS).max()


class Example(Case):
    def __init__(self, name, cost, start, alpha, labels):
        self.name, self.cost, self.alpha, self.labels, self.names = name, cost, alpha, labels, labels
        self.path = [np.array(start)]

    def open(self, csv):
        return Debugger(self.name)

    def theta(self, step):
        while len(self.path) <= step:
            self.path.append(self.path[-1] - self.alpha * self.gradient(self.path[-1]))
        return self.path[step]


def himmelblau(theta):
    w, b = theta
    return (w**2 + b - 11) ** 2 + (w + b**2 - 7) ** 2


def xor(theta):
    hidden = np.tanh(np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) @ theta[:8].reshape(2, 4) + theta[8:12])
    return np.mean((hidden @ theta[12:16] + theta[16] - [0, 1, 1, 0]) ** 2)


XOR_LABELS = [
    *(f"W1[{row},{column}]" for row in range(2) for column in range(4)),
    *(f"b1[{unit}]" for unit in range(4)),
    *(f"W2[{unit},0]" for unit in range(4)),
    "b2",
]
CASES = {
    "one-feature": Table(1, alpha=0.04),
    "overshooting": Table(3, alpha=0.15),
    "scaled": Table(1, alpha=0.06, scale=True),
    "scaled-batches": Table(3, alpha=0.05, scale=True, batch_size=5),
    "logistic": Table(2, alpha=0.3, cost="logistic"),
    "formula": Example("himmelblau", himmelblau, [0.0, 0.0], 0.01, ["W", "b"]),
    "xor": Example("xor", xor, np.random.default_rng(0).normal(size=17), 0.1, XOR_LABELS),
}


class Screen:
    """One dashboard for all frames, as in the app, so that what it keeps between them can go stale."""

    def __init__(self, debugger, *lines):
        self.debugger, self.dashboard = debugger, Dashboard()
        self.run(*lines)

    def run(self, *lines):
        for line in lines:
            self.debugger.execute(line)

    def draw(self, name, width=90, height=30):
        """A panel by its id, or a view as 'view NAME'."""
        canvas = Canvas.blank(width, height)
        with np.errstate(all="ignore"):
            scene = Scene(self.debugger.workspace, self.dashboard.cache)
            if name.startswith("view "):
                all_views()[name.removeprefix("view ")].draw(canvas, scene)
            else:
                self.dashboard.panels(scene, {"screen": Size(max(width, 60), 40)})[name].draw(canvas, scene)
        return canvas


@dataclass(frozen=True)
class Stop:
    screen: Screen
    step: int
    furthest: int
    j: int  # the chosen parameter
    theta: np.ndarray


def walk(case, csv, *first):
    """Forwards and backwards, with one parameter chosen and then another."""
    screen, step, furthest = Screen(case.open(csv), *first), 0, 0
    for move, j in ((0, 0), (1, 0), (2, 0), (13, 0), (-12, 0), (0, 1), (-2, 1)):
        if move:
            screen.run(f"step {move}" if move > 0 else f"back {-move}")
        screen.run(f"choose {case.names[j]}")
        step += move
        furthest = max(furthest, step)
        yield Stop(screen, step, furthest, j, case.theta(step))
