"""A run as a short NumPy script that reproduces it."""

import io
import re
from collections.abc import Iterator

import numpy as np

from gdtui.engine.data import Data
from gdtui.engine.models.linear import Linear
from gdtui.engine.optimizers import OPTIONS
from gdtui.engine.replay.segment import Segment
from gdtui.engine.run import Run
from gdtui.engine.settings import Settings
from gdtui.errors import InputError
from gdtui.expressions import Expression, Node

INLINE = 25_000  # values; a larger table goes into a file beside the script

HEAD = '''"""Gradient descent in plain NumPy, as gdtui ran it. theta is the weights, then b if there is one."""

import numpy as np
'''
BATCHES = """
def batches(size, seed):
    rng = np.random.default_rng(seed)
    while True:
        order = rng.permutation(len(table))
        yield from (order[i : i + size] for i in range(0, len(table), size))

"""
SIGNS = {"Add": "+", "Sub": "-", "Mult": "*", "Div": "/", "FloorDiv": "//", "Mod": "%", "Pow": "**"}
CALLS = {"USub": "negative", "UAdd": "positive", "min": "minimum", "max": "maximum", "atan": "arctan"}
TESTS = {"Lt": "less", "LtE": "less_equal", "Gt": "greater", "GtE": "greater_equal", "Eq": "equal"}
TESTS |= {"NotEq": "not_equal", "And": "logical_and", "Or": "logical_or", "Not": "logical_not"}


def script(run: Run) -> tuple[str, bytes | None]:
    """The script up to the current step, and the .npy file that it needs beside it, if any."""
    spans = list(run.timeline.replayed.spans(0, run.position))
    model, beside = spans[-1][0].model, None
    lines = [HEAD]
    if model.linear and not model.own_gradient:
        table, beside = _table(model.linear.data)
        lines += table
        if any(segment.batches.size for segment, _, _ in spans):
            lines.append(BATCHES)
    elif model.formula:
        lines += _formula(model.formula, model.parameters.symbols)
    else:
        raise InputError("this run comes from a Python file, which is its script already")
    old = None
    for segment, first, last in spans:
        lines += _changes(segment, old)
        lines += _loop(segment, first, min(last + 1, run.position))
        old = segment
    lines += [f'print("step", {run.position})', f'print("w", theta[:{model.parameters.weights}].tolist())']
    if model.parameters.has_bias:
        lines.append('print("b", theta[-1].item())')
    return "\n".join([*lines, 'print("cost", float(cost(theta)))', ""]), beside


def _table(data: Data) -> tuple[list[str], bytes | None]:
    table, beside = np.column_stack([data.x, data.y]), None
    if table.size <= INLINE:
        loading = f"np.array({table.tolist()})"
    else:
        np.save(buffer := io.BytesIO(), table)
        loading, beside = 'np.load(__file__.removesuffix(".py") + ".npy")', buffer.getvalue()
    return [f"columns = {[*data.features, data.target]!a}", f"table = {loading}", "X = table[:, :-1]", ""], beside


def _formula(formula: Expression, names: tuple[str, ...]) -> Iterator[str]:
    slopes = ", ".join(_python(formula.derivative(name).tree) for name in names)
    for function, value in (("cost", _python(formula.tree)), ("gradient", f"np.array([{slopes}])")):
        yield f"\ndef {function}(theta):\n    {', '.join(names)}, = theta\n    return {value}\n\n"


def _changes(segment: Segment, old: Segment | None) -> Iterator[str]:
    """What an edit did to the model, the parameters, the optimizer's memory and the batches."""
    model, settings, start = segment.model, segment.settings, segment.start
    carries_on = converts = False
    if old and old.last_finite >= start:
        carries_on = np.array_equal(model.adopt(old.window(start, start).theta[0], old.model), segment.origin.theta[0])
        converts = carries_on and (old.settings.scale, old.settings.bias) != (settings.scale, settings.bias)
    if old and converts:
        yield "w = theta[: X.shape[1]] / scale  # the line in the table's own units"
        yield "b = theta[-1] - w @ shift" if old.settings.bias else "b = 0.0"
    if model.linear and not (old and old.model is model):
        yield from _linear_model(model.linear)
    if converts:
        yield "theta = np.append(w * scale, b + w @ shift)" if settings.bias else "theta = w * scale"
    elif not carries_on:
        yield f"theta = np.array({segment.origin.theta[0].tolist()})"
    if settings.method.memory and not segment.origin.memory.any():
        yield f"{' = '.join(settings.method.memory)} = 0.0"
    if segment.batches.size and not (old and old.batches is segment.batches):
        yield f"stream = batches({segment.batches.size}, seed={settings.seed})"


def _loop(segment: Segment, first: int, stop: int) -> Iterator[str]:
    settings = segment.settings
    yield f"alpha = {settings.alpha!r}"
    yield f"for step in range({first}, {stop}):"
    yield "    g = gradient(theta, next(stream))" if segment.batches.size else "    g = gradient(theta)"
    yield from (f"    {_update(line, settings)}" for line in settings.method.formula)
    if settings.l1:
        yield f"    theta = np.sign(theta) * np.maximum(np.abs(theta) - alpha * {settings.l1!r} * is_weight, 0)"
    yield ""


def _update(line: str, settings: Settings) -> str:
    """A line of an optimizer's formula, in NumPy and with its settings."""
    words = {name: repr(getattr(settings.rates, name)) for name in OPTIONS} | {"w": "theta"}
    line = re.sub(r"\b[a-z]\w*", lambda word: words.get(word[0], word[0]), line)
    return re.sub(r"(\w+)\(", lambda call: f"np.{CALLS.get(call[1], call[1])}(", line)


def _linear_model(model: Linear) -> Iterator[str]:
    has_bias = model.parameters.has_bias
    shift = "X.mean(axis=0)" if model.scaled and has_bias else "np.zeros(X.shape[1])"
    scale = "np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1.0)" if model.scaled else "1.0"
    yield f"shift, scale = {shift}, {scale}"
    yield "A = np.column_stack([(X - shift) / scale, np.ones(len(X))])" if has_bias else "A = X / scale"
    yield f"target = 1.0 * (table[:, -1] == {model.classes[1]!r})" if model.classes else "target = table[:, -1]"
    loss, slope = model.cost.code
    cost, gradient = f"np.mean({loss})", f"A[rows].T @ ({slope}) / len(y)"
    if model.l1 or model.l2:
        yield "is_weight = np.arange(A.shape[1]) < X.shape[1]  # b is never penalised"
    if model.l2:
        cost += f" + {model.l2!r} * is_weight @ theta**2"
        gradient += f" + 2 * {model.l2!r} * is_weight * theta"
    if model.l1:
        cost += f" + {model.l1!r} * is_weight @ np.abs(theta)"
    yield f"\n\ndef cost(theta):\n    z, y = A @ theta, target\n    return {cost}"
    yield "\n\ndef gradient(theta, rows=slice(None)):\n    z, y = A[rows] @ theta, target[rows]"
    yield f"    return {gradient}\n\n"


def _python(node: Node) -> str:
    if isinstance(node, str):
        return node
    if not isinstance(node, tuple):
        return f"({float(node)!r})" if np.isfinite(node) else f"float('{node}')"
    name, parts = node[0], [_python(part) for part in node[1:]]
    if name in SIGNS:
        return f"({f' {SIGNS[name]} '.join(parts)})"
    call = f"np.{TESTS.get(name) or CALLS.get(name, name)}({', '.join(parts)})"
    return f"float({call})" if name in TESTS else call
