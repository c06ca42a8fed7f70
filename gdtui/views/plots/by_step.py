"""The cost by step, and the parameters by step."""

import math

import numpy as np

from gdtui.debugger.view_registry import view
from gdtui.engine.arrays import Floats, Steps
from gdtui.figures import figure, next_rung
from gdtui.views.axes import Axis
from gdtui.views.canvas import Canvas
from gdtui.views.plot import Plot
from gdtui.views.scene import Path, Scene
from gdtui.views.theme import Ink, run_ink

LONG = 2000  # steps, beyond which a linear axis would hide the early ones
LINES = 5  # parameters
SCALES = {(False, True): "log scale", (True, False): "log steps", (True, True): "log-log"}


def _step_axis(scene: Scene) -> Axis:
    last = max([scene.run.end, *(int(other.steps[-1]) for other in scene.others.values())])
    kind = scene.workspace.display.axes
    if kind == "log-log" or (kind == "auto" and last > LONG):
        return Axis(0, max(math.ceil(math.log10(max(last, 1))), 1), log=True)
    return Axis(0, next_rung(max(last, 10) * (1 - 1e-9), up=True), whole=True)


def _first_step(plot: Plot) -> int:
    return 1 if plot.x.log else 0


def _curve(plot: Plot, steps: Steps, values: Floats, ink: Ink) -> None:
    """Where several steps share a column, only their extremes are drawn, so that spikes stay."""
    xs = np.maximum(steps.astype(float), _first_step(plot))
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


def _inside(plot: Plot, step: int, value: float) -> tuple[float, float]:
    """The nearest point in the frame."""
    low, high = (10.0**plot.y.low, 10.0**plot.y.high) if plot.y.log else (plot.y.low, plot.y.high)
    return max(step, _first_step(plot)), float(np.clip(value, low, high))


def _with_costs(path: Path) -> Path:
    """A recorded run may have a cost at only some of its steps."""
    known = np.isfinite(path.cost)
    return path if known.all() else Path(path.steps[known], path.theta[known], path.cost[known], path.first)


def _draw_validation(plot: Plot, scene: Scene, path: Path) -> None:
    """Its points are marked if they are few, and otherwise the latest is."""
    count = int(path.steps.searchsorted(scene.step, "right"))
    _curve(plot, path.steps[max(count - 1, 0) :], path.cost[max(count - 1, 0) :], Ink.FRAME)
    if count:
        _curve(plot, path.steps[:count], path.cost[:count], Ink.SECOND)
        marked = slice(0 if 4 * len(path.steps) <= plot.area.width else count - 1, count)
        plot.marks(np.maximum(path.steps[marked], _first_step(plot)), path.cost[marked], "○", Ink.SECOND)


def _mark_best(plot: Plot, scene: Scene, path: Path) -> None:
    k = int(path.cost.argmin())
    is_exact = (np.diff(path.steps[max(k - 1, 0) : k + 2]) == 1).all()
    step = f"{path.steps[k]:,}" if is_exact else "~" + figure(float(f"{path.steps[k]:.2g}"), 2)
    x, y = _inside(plot, int(path.steps[k]), path.cost[k])
    plot.marks([x], [y], "*", Ink.STRONG)
    plot.corner(f"* best at {step}", Ink.STRONG)


def _cost_axis(scene: Scene, path: Path, others: list[Path], highest: float, validation: Floats) -> Axis:
    kind, lowest = scene.workspace.display.axes, scene.best_cost
    least = min(
        path.cost.min(), *(other.cost.min() for other in others), lowest or np.inf, validation.min(initial=np.inf)
    )
    wide_range = highest > 20 * (lowest or least)
    if least < 0 or highest <= 0 or kind == "linear" or (kind == "auto" and not wide_range):
        return Axis.rounded(min(least, 0), highest)
    top = min(math.ceil(math.log10(min(highest, 1e308))), 308)
    bottom = math.floor(math.log10(max(least, (1e-6 if others else 1e-20) * path.cost[0], 1e-300)))
    stride = next(stride for most, stride in ((6, 1), (40, 4), (math.inf, 50)) if top - bottom <= most)
    return Axis(min(bottom // stride * stride, top - 1), min(math.ceil(top / stride) * stride, 308), log=True)


@view("cost", place=90)
def draw_cost(canvas: Canvas, scene: Scene) -> None:
    path, lowest = _with_costs(scene.path), scene.best_cost
    heading = f"{scene.cost_title} by step" if scene.knows_cost else "Size of the move by step"
    if not len(path.steps):
        canvas.box(heading).write(1, 0, f"No {'cost' if scene.knows_cost else 'move'} is known yet.", Ink.DIM)
        return
    others = {number: known for number, other in scene.others.items() if len((known := _with_costs(other)).steps)}
    if scene.workspace.display.axes == "gap" and lowest is not None:
        _draw_gaps(canvas, scene, path, others, lowest)
        return
    # A run that exploded would flatten all the rest, so other runs may leave at the top.
    highest = max([path.cost.max(), *(min(other.cost.max(), 30 * abs(other.cost[0])) for other in others.values())])
    validation = _with_costs(scene.validation)
    highest = max(highest, validation.cost.max(initial=-np.inf))
    x, y = _step_axis(scene), _cost_axis(scene, path, list(others.values()), highest, validation.cost)
    notes = [SCALES[x.log, y.log]] if x.log or y.log else []
    if len(validation.steps):
        notes.insert(0, "● train  ○ val")
    if scene.model.sampled and not scene.exact:
        notes.append(f"from {scene.model.sampled:,} rows")
    elif scene.model.table and scene.model.table.val_sampled:
        notes.append(f"val from {scene.model.table.val_sampled:,} rows")
    if others:
        notes.append("runs by number")
    plot = Plot(canvas.box(heading, ", ".join(notes)), x, y)
    if lowest:
        plot.level(lowest, Ink.GOOD)
    for number, other in others.items():
        _curve(plot, other.steps, other.cost, run_ink(number))
    now = max(int(path.steps.searchsorted(scene.step, "right")) - 1, 0)
    _curve(plot, path.steps[now:], path.cost[now:], Ink.FRAME)
    _curve(plot, path.steps[: now + 1], path.cost[: now + 1], Ink.CURVE)
    if len(validation.steps):
        _draw_validation(plot, scene, validation)
    if len(validation.steps) > 1 and scene.segment:
        _mark_best(plot, scene, validation)
    if path.steps[now] <= scene.step:
        plot.label(*_inside(plot, int(path.steps[now]), path.cost[now]), "●", Ink.BALL)
    for number, other in others.items():
        above = np.flatnonzero(other.cost > highest)
        leaves = above[0] if len(above) else -1
        plot.caption(*_inside(plot, int(other.steps[leaves]), other.cost[leaves]), str(number), run_ink(number))
    if lowest:
        plot.caption(x.end, lowest, " lowest", Ink.GOOD)


def _draw_gaps(canvas: Canvas, scene: Scene, path: Path, others: dict[int, Path], lowest: float) -> None:
    """Near the bottom all costs look alike, and only their distance from it shows the noise."""
    gaps = [each.cost - lowest for each in (path, *others.values())]
    top = math.ceil(math.log10(np.clip(gaps[0].max(), 1e-290, 1e300)))
    bottom = math.floor(math.log10(np.clip(min(each.min() for each in gaps), 10.0 ** (top - 10), 10.0 ** (top - 1))))
    notes = "log scale, runs by number" if others else "log scale"
    inner = canvas.box(f"{scene.cost_title} above the lowest, by step", notes)
    plot, now = Plot(inner, _step_axis(scene), Axis(bottom, top, log=True)), path.steps.searchsorted(scene.step)
    for (number, other), gap in zip(others.items(), gaps[1:], strict=True):
        _curve(plot, other.steps, gap, run_ink(number))
    _curve(plot, path.steps[now:], gaps[0][now:], Ink.FRAME)
    _curve(plot, path.steps[: now + 1], gaps[0][: now + 1], Ink.CURVE)
    plot.label(*_inside(plot, scene.step, scene.cost - lowest), "●", Ink.BALL)
    for (number, other), gap in zip(others.items(), gaps[1:], strict=True):
        plot.caption(*_inside(plot, int(other.steps[-1]), gap[-1]), str(number), run_ink(number))


@view("parameters", place=30)
def draw_parameters(canvas: Canvas, scene: Scene) -> None:
    path, others, best, j = scene.path, scene.others, scene.best_theta, scene.j
    first = max(min(j - LINES // 2, scene.model.size - LINES), 0)
    shown = range(first, min(first + LINES, scene.model.size))
    # Other runs show the chosen parameter alone, and those that exploded may leave the frame.
    others = {number: other for number, other in others.items() if not np.isnan(other.of(j)).all()}
    tame = [other.of(j) for other in others.values() if not other.cost[-1] > other.cost[0]]
    values = np.concatenate([*map(path.of, shown), [] if best is None else best[shown], *tame])
    values = np.nan_to_num(values, posinf=0.0, neginf=0.0)
    x = _step_axis(scene)
    notes = ["log steps"] if x.log else []
    if others:
        notes.append(f"other runs' {scene.label(j)} by number")
    plot = Plot(canvas.box("Parameters by step", ", ".join(notes)), x, Axis.rounded(values.min(), values.max()))
    if best is not None:
        plot.level(best[j], Ink.GOOD)
    for number, other in others.items():
        _curve(plot, other.steps, other.of(j), run_ink(number))
    rest = [k for k in shown if k != j]
    for k in rest:
        _curve(plot, path.steps, path.of(k), Ink.DIM)
    _curve(plot, path.steps, path.of(j), Ink.CURVE)
    plot.named_mark(*_inside(plot, scene.step, scene.theta[j]), "●", scene.label(j), Ink.BALL)
    for k in rest:
        plot.caption(*_inside(plot, scene.step, scene.theta[k]), scene.label(k), Ink.DIM)
    for number, other in others.items():
        plot.caption(*_inside(plot, int(other.steps[-1]), other.of(j)[-1]), str(number), run_ink(number))
    if best is not None:
        plot.caption(x.end, best[j], f" best {scene.label(j)}", Ink.GOOD)
