"""The next update: the optimizer's formula, with this step's numbers in it."""

import math
import re
from functools import cache

import numpy as np

from gdtui.engine.replay.segment import Segment
from gdtui.engine.timelines.timeline import Chunk, Timeline
from gdtui.expressions import Expression, parse
from gdtui.figures import figure, signed


def update_lines(timeline: Timeline, step: int, j: int) -> list[str]:
    """How parameter `j` gets from `step` to the next: the optimizer's memory first, if it has any."""
    pair = timeline.around(step, after=1)
    name, theta = pair.model.parameters.label(j), pair.records.theta
    old, new = float(theta[0, j]), float(theta[-1, j])
    digits = 4
    if old and 0 < abs(new - old) < math.inf:  # enough to show the move
        digits = int(np.clip(math.log10(abs(old)) - math.log10(abs(new - old)) + 3, 4, 12))
    start, end = f"{name} := {figure(old, digits)}", figure(new, digits)
    if pair.segment is None:
        return [_recorded(pair, j, start, end)]
    if len(pair) == 1:
        line = f"{start} − {figure(pair.alpha[0])} × {signed(pair.records.gradient[0, j])} … cannot be taken"
        return [line] if pair.segment.settings.method.plain else [line, ""]
    if pair.model.boosting:
        leaf = (new - old) / pair.alpha[0] if pair.alpha[0] else 0.0
        return [f"{start} + {figure(pair.alpha[0])} × {signed(leaf)} = {end}  (alpha × its leaf)"]
    return _from_formula(pair, pair.segment, j, start, end)


def _recorded(pair: Chunk, j: int, start: str, end: str) -> str:
    """Its rule is not known, so the plain one is shown only where it gives the recorded result."""
    if len(pair) == 1:
        return "no later step was recorded"
    old, new = pair.records.theta[:, j]
    alpha, gradient = pair.alpha[0], pair.records.gradient[0, j]
    if abs(old - alpha * gradient - new) <= 1e-3 * abs(old - new):
        return f"{start} − {figure(alpha)} × {signed(gradient)} = {end}"
    return f"{start} − {signed(old - new)} = {end}"


def _from_formula(pair: Chunk, segment: Segment, j: int, start: str, end: str) -> list[str]:
    settings, records = segment.settings, pair.records
    optimizer = settings.method
    values = dict(zip(optimizer.memory, records.memory[0, :, j], strict=True))
    values |= settings.rates._asdict() | {"alpha": pair.alpha[0], "w": records.theta[0, j], "g": records.gradient[0, j]}
    *preparing, (_, move) = (line.split(" = ") for line in optimizer.formula)
    worked_out = []
    for name, text in preparing:
        filled = _filled(text, values)
        values[name] = _parsed(text)(values)
        if len(preparing) == 1:
            worked_out.append(f"{optimizer.memory.get(name, '')} {name} := {filled} = {figure(values[name])}".lstrip())
        elif optimizer.memory.get(name) != "":
            worked_out.append(f"{name} := {figure(values[name])}")
    line = start + _filled(move.removeprefix("w"), values)
    if settings.l1 and pair.model.parameters.penalised[j]:
        line += f", moved {figure(pair.alpha[0] * settings.l1)} towards 0"
    line += f" = {end}"
    if optimizer.step_size:
        line += f"  (step size {figure(_parsed(optimizer.step_size)(values), 3)})"
    return [", ".join(worked_out), line] if worked_out else [line]


@cache
def _parsed(text: str) -> Expression:
    return parse(text, names=None)


def _filled(text: str, values: dict[str, float]) -> str:
    """As on a blackboard. eps is too small to be worth its room."""
    text = re.sub(r"\((sqrt\(\w+\)) \+ eps\)", r"\1", text)
    text = re.sub(r"sqrt\((\w+)\)", r"√\1", text)
    text = text.replace("**2", "²").replace("*", "×").replace(" - ", " − ")
    text = re.sub(r"\(1 − (\w+)\)", lambda found: figure(1 - values[found[1]], 3), text)
    return re.sub(r"\b[a-z][a-z0-9_]*", lambda word: signed(values[word[0]]) if word[0] in values else word[0], text)
