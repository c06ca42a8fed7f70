"""The next update with its real numbers, and one line in plain words on what is happening."""

import math

import numpy as np

from gdtui.engine.optimizers import OPTIMIZERS
from gdtui.engine.segment import Segment
from gdtui.engine.surface import Formula
from gdtui.figures import figure, listed
from gdtui.views.layout import signed
from gdtui.views.scene import Scene, symbol


def update_lines(segment: Segment, step: int, j: int) -> list[str]:
    """How parameter `j` gets from `step` to the next: the optimizer's memory first, if it has any."""
    pair, rule, name = segment.window(step, step + 1), segment.settings.rule, symbol(segment.problem, j)
    optimizer, size = segment.settings.optimizer, segment.problem.size
    old, new, g = float(pair.theta[0, j]), float(pair.theta[-1, j]), float(pair.gradient[0, j])
    digits = int(np.clip(math.log10(abs(old)) - math.log10(abs(new - old)) + 3, 4, 12)) if old and new != old else 4
    start, alpha = f"{name} := {figure(old, digits)} −", figure(rule.alpha)
    if len(pair) == 1:
        return [f"{start} {alpha} × {signed(g)} … cannot be taken", ""][: 1 + (optimizer != "gd")]
    end, before, after = figure(new, digits), pair.memory[0, j::size], pair.memory[1, j::size]
    if optimizer == "gd":
        if segment.settings.l1 and j < segment.problem.weights:
            return [
                f"{start} {alpha} × {signed(g)}, moved {figure(rule.alpha * segment.settings.l1)} towards 0 = {end}"
            ]
        return [f"{start} {alpha} × {signed(g)} = {end}"]
    if not OPTIMIZERS[optimizer].adaptive:
        move = (
            signed(after[0]) if optimizer == "momentum" else f"({figure(g)} + {rule.momentum:g} × {signed(after[0])})"
        )
        velocity = f"velocity v := {rule.momentum:g} × {signed(before[0])} + {signed(g)} = {figure(after[0])}"
        return [velocity, f"{start} {alpha} × {move} = {end}"]
    if optimizer == "adam":
        mean, squares = after[:2] / pair.memory[1, -2:]
        memory = f"mean m := {figure(after[0])}, squares s := {figure(after[1])}"
        memory += f"; corrected {figure(mean)}, {figure(squares)}"
    else:
        kept = (
            figure(before[0]) + " +"
            if optimizer == "adagrad"
            else f"{rule.rho:g} × {figure(before[0])} + {1 - rule.rho:.3g} ×"
        )
        mean, squares, memory = g, after[0], f"squares s := {kept} {signed(g)}² = {figure(after[0])}"
    size_now = figure(rule.alpha / (math.sqrt(squares) + rule.eps), 3)
    return [memory, f"{start} {alpha} × {signed(mean)} / √{figure(squares)} = {end}  (step size {size_now})"]


def sentence(scene: Scene) -> str:
    status, name = scene.state.status, symbol(scene.problem, scene.j)
    share = scene.settings.alpha / scene.limit if scene.limit else None
    times = f"alpha is {figure(share, 3 if share < 10 else 2)} times its limit" if share and share > 1 else ""
    if scene.hidden:
        return "The answer is hidden until you have chosen."
    if status == "exploded":
        return (
            f"Stopped: {scene.segment.fault}"
            if scene.segment.fault
            else "Exploded: the next step would overflow. Lower alpha, then reset."
        )
    if wrong := [symbol(scene.problem, j) for j in np.flatnonzero(scene.segment.disagreements(scene.step)).tolist()]:
        return f"Your gradient differs from the true one for {listed(wrong)}. 'gdtui check' says why."
    if status == "diverging":
        return f"Diverging: {times or 'alpha is too large'}, so the cost keeps growing."
    if status == "converged":
        return _at_rest(scene)
    if status == "stalled":
        if scene.segment.schedule.size:
            return "Stalled: each batch pulls its own way, so it jitters around the bottom."
        if abs(np.ptp(scene.around.theta, axis=0)).max() <= 1e-12 * abs(scene.theta).max():
            return "Stalled: the steps are so small that rounding swallows them."
        return "Stalled: the steps do not shrink, so it bounces around the bottom."
    if scene.best and scene.best.separable:
        return "There is no finite optimum: the classes are separable, so the weights grow."
    if times:
        return f"This will diverge: {times}."
    if status == "ready":
        return f"At the start. {name} should {_way(scene.slopes[scene.j])}."
    return _on_the_way(scene, name, share)


def _way(slope: float) -> str:
    if slope == 0:
        return "stay: the cost is flat along it"
    return "go up: its gradient is negative" if slope < 0 else "go down: its gradient is positive"


def _at_rest(scene: Scene) -> str:
    problem = scene.problem
    if scene.table:
        moved = scene.state.scaled and (scene.settings.l1 or scene.settings.l2)
        return (
            "Converged. With a penalty, scaling moves this optimum."
            if moved
            else "Converged: every parameter is at its best value."
        )
    if isinstance(problem, Formula) and np.isfinite(hessian := problem.hessian(scene.theta)).all():
        bends = np.linalg.eigvalsh(hessian)
        if bends[0] < -1e-6 * abs(bends).max():
            return "The slope is 0, but this is a saddle or a hilltop, not a minimum."
    return "Converged to a minimum, which may be only local: another start may do better."


def _on_the_way(scene: Scene, name: str, share: float | None) -> str:
    cost, before, j = scene.state.cost, scene.previous_cost, scene.j
    if scene.segment.schedule.size:
        return "Each step follows one batch, whose gradient only roughly matches the full one."
    if cost > before + 1e-12 * abs(before):
        return "The cost went up: the last step went past the bottom."
    if scene.table and scene.best_theta is not None and before - cost < 1e-4 * abs(cost):
        left = abs(scene.best_theta - scene.theta)
        far = left > 0.01 * abs(scene.best_theta)
        if far.any():
            slowest = symbol(scene.problem, int(np.argmax(far * left / (abs(scene.best_theta) + left + 1e-300))))
            return f"Crawling: the cost barely moves, yet {slowest} is still far from its best value."
        return "Nearly there: the steps shrink as the bowl flattens."
    if len(scene.ahead) == 2 and np.sign(scene.ahead.gradient[0, j]) * np.sign(scene.ahead.gradient[1, j]) < 0:
        if share and share > 0.5 and scene.settings.optimizer == "gd" and scene.table:
            name = symbol(scene.problem, int((abs(scene.slopes) * scene.table.norms).argmax()))  # the others follow it
            return f"{name} overshoots the bottom, but by less each time: alpha is {share:.0%} of its limit."
        return f"The next step takes {name} past the bottom of its bowl."
    return f"Descending. {name} should {_way(scene.slopes[j])}."
