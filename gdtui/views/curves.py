"""The cost by step, and the parameters by step."""

import math

import numpy as np

from gdtui.engine.defaults import next_rung
from gdtui.engine.optimizers import Floats
from gdtui.engine.regression import SAMPLE
from gdtui.engine.trace import Steps
from gdtui.views.axes import Axis
from gdtui.views.canvas import Canvas
from gdtui.views.plot import Plot
from gdtui.views.scene import Scene, cost_title, symbol
from gdtui.views.theme import Ink, run_ink

LONG = 2000  # steps, beyond which a linear axis would hide the early ones
LINES = 5  # parameters


def _step_axis(scene: Scene) -> Axis:
    last = max([scene.run.end, *(int(other.steps[-1]) for other in scene.others.values())])
    if scene.workspace.display.axes == "log-log" or (scene.workspace.display.axes == "auto" and last > LONG):
        return Axis(0, max(math.ceil(math.log10(max(last, 1))), 1), log=True)
    return Axis(0, next_rung(max(last, 10) * (1 - 1e-9), up=True), whole=True)


def _curve(plot: Plot, steps: Steps, values: Floats, ink: Ink) -> None:
    """Where several steps share a column, only their extremes are drawn, so that spikes stay."""
    xs = np.maximum(steps.astype(float), plot.x.log)
    if plot.y.log:
        values = np.maximum(values, 10.0**plot.y.low)
    if len(xs) > plot.area.width:
        starts = np.flatnonzero(np.diff((plot.x.share(xs) * plot.area.width).astype(int), prepend=-1))
        ends = np.append(starts[1:], len(xs)) - 1
        low, high = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
        falls = values[starts] >= values[ends]
        xs = np.column_stack([xs[starts], xs[ends]]).ravel()
        values = np.column_stack([np.where(falls, high, low), np.where(falls, low, high)]).ravel()
    plot.line(xs, values, ink)


def _at(plot: Plot, step: int, value: float) -> tuple[float, float]:
    return max(step, int(plot.x.log)), float(
        np.clip(value, *(10.0 ** np.array([plot.y.low, plot.y.high]) if plot.y.log else (plot.y.low, plot.y.high)))
    )


def draw_cost(canvas: Canvas, scene: Scene) -> None:
    path, others, lowest = scene.path, scene.others, scene.best_cost
    # A run that exploded would flatten all the rest, so other runs may leave at the top.
    highest = max(
        path.cost.max(), *(min(other.cost.max(), 30 * abs(other.cost[0])) for other in others.values()), -np.inf
    )
    least = min(path.cost.min(), *(other.cost.min() for other in others.values()), lowest or np.inf)
    kind = scene.workspace.display.axes
    log = least >= 0 and highest > 0 and kind != "linear" and (kind != "auto" or highest > 20 * (lowest or least))
    if log:
        top = min(math.ceil(math.log10(min(highest, 1e308))), 308)
        bottom = math.floor(math.log10(max(least, (1e-6 if others else 1e-20) * path.cost[0], 1e-300)))
        stride = 1 if top - bottom <= 6 else 4 if top - bottom <= 40 else 50
        y = Axis(min(bottom // stride * stride, top - 1), min(-(-top // stride) * stride, 308), log=True)
    else:
        y = Axis.rounded(min(least, 0), highest)
    x = _step_axis(scene)
    notes = [
        {(False, False): "", (False, True): "log scale", (True, False): "log steps", (True, True): "log-log"}[
            x.log, y.log
        ]
    ]
    notes += [f"from {SAMPLE:,} rows"] * bool(scene.table and scene.table.sampled and not scene.segment.exact)
    notes += ["runs by number"] * bool(others)
    plot = Plot(canvas.box(f"{cost_title(scene.problem)} by step", ", ".join(filter(None, notes))), x, y)
    if lowest:
        plot.level(lowest, Ink.GOOD)
    for number, other in others.items():
        _curve(plot, other.steps, other.cost, run_ink(number))
    now = int(path.steps.searchsorted(scene.step))
    _curve(plot, path.steps[now:], path.cost[now:], Ink.FRAME)
    _curve(plot, path.steps[: now + 1], path.cost[: now + 1], Ink.CURVE)
    plot.label(*_at(plot, scene.step, path.cost[now]), "●", Ink.BALL)
    for number, other in others.items():
        last = int(np.append(other.cost > highest, True).argmax()) - (other.cost.max() <= highest)
        plot.caption(*_at(plot, int(other.steps[last]), other.cost[last]), str(number), run_ink(number))
    if lowest:
        plot.caption(x.end, lowest, " lowest", Ink.GOOD)


def draw_parameters(canvas: Canvas, scene: Scene) -> None:
    problem, path, best = scene.problem, scene.path, scene.best_theta
    first = max(min(scene.j - LINES // 2, problem.size - LINES), 0)
    shown = range(first, min(first + LINES, problem.size))
    others, j = scene.others, scene.j
    # Other runs show the chosen parameter alone, and those that exploded may leave the frame.
    tame = [other.theta[:, j] for other in others.values() if other.cost[-1] <= other.cost[0]]
    values = np.concatenate([path.theta[:, shown].ravel(), [] if best is None else best[shown], *tame])
    x = _step_axis(scene)
    footer = ", ".join(["log steps"] * x.log + [f"other runs' {symbol(problem, j)} by number"] * bool(others))
    plot = Plot(canvas.box("Parameters by step", footer), x, Axis.rounded(values.min(), values.max()))
    if best is not None:
        plot.level(best[j], Ink.GOOD)
    for number, other in others.items():
        _curve(plot, other.steps, other.theta[:, j], run_ink(number))
    for k in sorted(shown, key=lambda k: k == j):
        _curve(plot, path.steps, path.theta[:, k], Ink.CURVE if k == j else Ink.DIM)
    for k in sorted(shown, key=lambda k: k != j):
        plot.caption(
            *_at(plot, scene.step, scene.theta[k]), "●" * (k == j) + symbol(problem, k), Ink.BALL if k == j else Ink.DIM
        )
    for number, other in others.items():
        plot.caption(*_at(plot, int(other.steps[-1]), other.theta[-1, j]), str(number), run_ink(number))
    if best is not None:
        plot.caption(x.end, best[j], f" best {symbol(problem, j)}", Ink.GOOD)
