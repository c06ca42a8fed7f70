"""A run as a short NumPy script that reproduces it."""

import io
from collections.abc import Iterator

import numpy as np

from gdtui.engine.data import Data
from gdtui.engine.regression import Regression
from gdtui.engine.run import Run
from gdtui.engine.segment import Segment
from gdtui.engine.surface import Formula
from gdtui.errors import InputError
from gdtui.expressions import Node

INLINE = 25_000  # values; a larger table goes into a file beside the script

COSTS = {
    "mse": ("np.mean((z - y) ** 2)", "2 * (z - y)"),
    "half-mse": ("np.mean((z - y) ** 2) / 2", "(z - y)"),
    "mae": ("np.mean(np.abs(z - y))", "np.sign(z - y)"),
    "logistic": ("np.mean(np.logaddexp(0, z) - y * z)", "(np.exp(-np.logaddexp(0, -z)) - y)"),
}
UPDATES = {
    "gd": ["theta = theta - alpha * g"],
    "momentum": ["v = {momentum} * v + g", "theta = theta - alpha * v"],
    "nesterov": ["v = {momentum} * v + g", "theta = theta - alpha * (g + {momentum} * v)"],
    "adagrad": ["s = s + g**2", "theta = theta - alpha * g / (np.sqrt(s) + {eps})"],
    "rmsprop": ["s = {rho} * s + (1 - {rho}) * g**2", "theta = theta - alpha * g / (np.sqrt(s) + {eps})"],
    "adam": [
        "v, s = {beta1} * v + (1 - {beta1}) * g, {beta2} * s + (1 - {beta2}) * g**2",
        "c1, c2 = {beta1} * c1 + (1 - {beta1}), {beta2} * c2 + (1 - {beta2})",
        "theta = theta - alpha * (v / c1) / (np.sqrt(s / c2) + {eps})",
    ],
}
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
    source, beside = run.subject.source, None
    lines = [
        '"""Gradient descent in plain NumPy, as gdtui ran it. theta is the weights, then b if there is one."""',
        "",
    ]
    lines += ["import numpy as np", ""]
    if isinstance(source, Data) and run.subject.gradient is None:
        table = np.delete(source.table, -2, axis=1)
        lines.append(f"columns = {[*source.features, source.target]!a}")
        if table.size <= INLINE:
            lines.append(f"table = np.array({table.tolist()})")
        else:
            np.save(buffer := io.BytesIO(), table)
            beside = buffer.getvalue()
            lines.append('table = np.load(__file__.removesuffix(".py") + ".npy")')
        lines += ["X = table[:, :-1]", "", *[BATCHES] * any(segment.schedule.size for segment in run.segments)]
    elif isinstance(source, Formula):
        slopes = ", ".join(_python(source.formula.derivative(name).tree) for name in source.symbols)
        for name, value in (("cost", _python(source.formula.tree)), ("gradient", f"np.array([{slopes}])")):
            lines += [
                "",
                f"def {name}(theta):",
                f"    {', '.join(source.symbols)}, = theta",
                f"    return {value}",
                "",
                "",
            ]
    else:
        raise InputError("this run comes from a Python file, which is its script already")
    old = None
    for segment, first, last in run.spans(0, run.position):
        lines += _stage(segment, old, first, min(last + 1, run.position))
        old = segment
    assert old is not None
    lines += [f'print("step", {run.position})', f'print("w", theta[:{old.problem.weights}].tolist())']
    lines += [*['print("b", theta[-1].item())'] * old.problem.bias, 'print("cost", float(cost(theta)))', ""]
    return "\n".join(lines), beside


def _stage(segment: Segment, old: Segment | None, first: int, stop: int) -> Iterator[str]:
    problem, settings, theta = segment.problem, segment.settings, segment.origin.theta[0]
    fresh = old is None or problem is not old.problem
    carried = problem.adopt(old.window(first, first).theta[0], old.problem) if old and old.wall >= first else None
    carries = carried is not None and np.array_equal(carried, theta)
    converts = (
        carries and old is not None and (old.settings.scale, old.settings.bias) != (settings.scale, settings.bias)
    )
    if converts and old:
        yield "w = theta[: X.shape[1]] / scale  # the line in the table's own units"
        yield f"b = {'theta[-1] - w @ shift' if old.problem.bias else 0.0}"
    if fresh and isinstance(problem, Regression):
        yield from _model(problem)
    if converts:
        yield "theta = np.append(w * scale, b + w @ shift)" if problem.bias else "theta = w * scale"
    elif not carries:
        yield f"theta = np.array({theta.tolist()})"
    if settings.optimizer != "gd" and not segment.origin.memory.any():
        yield "v = s = c1 = c2 = 0.0"
    if segment.schedule.size and not (old and old.schedule is segment.schedule):
        yield f"stream = batches({segment.schedule.size}, seed={settings.seed})"
    yield f"alpha = {settings.alpha!r}"
    yield f"for step in range({first}, {stop}):"
    yield f"    g = gradient(theta{', next(stream)' * bool(segment.schedule.size)})"
    yield from (f"    {line.format(**settings.rule._asdict())}" for line in UPDATES[settings.optimizer])
    if settings.l1:
        yield f"    theta = np.sign(theta) * np.maximum(np.abs(theta) - alpha * {settings.l1!r} * is_weight, 0)"
    yield ""


def _model(problem: Regression) -> Iterator[str]:
    l1, l2 = problem.model.l1, problem.model.l2
    value, slope = COSTS[problem.cost]
    shift = "X.mean(axis=0)" if problem.scaled and problem.bias else "np.zeros(X.shape[1])"
    yield f"shift, scale = {shift}, {'np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1.0)' if problem.scaled else 1.0}"
    yield "A = np.column_stack([(X - shift) / scale, np.ones(len(X))])" if problem.bias else "A = X / scale"
    yield f"target = 1.0 * (table[:, -1] == {problem.classes[1]!r})" if problem.classes else "target = table[:, -1]"
    if l1 or l2:
        yield "is_weight = np.arange(A.shape[1]) < X.shape[1]  # b is never penalised"
    penalty = f" + {l2!r} * is_weight @ theta**2" * bool(l2) + f" + {l1!r} * is_weight @ np.abs(theta)" * bool(l1)
    yield f"\n\ndef cost(theta):\n    z, y = A @ theta, target\n    return {value}{penalty}"
    yield "\n\ndef gradient(theta, rows=slice(None)):\n    z, y = A[rows] @ theta, target[rows]"
    yield f"    return A[rows].T @ ({slope}) / len(y){f' + 2 * {l2!r} * is_weight * theta' * bool(l2)}\n\n"


def _python(node: Node) -> str:
    if not isinstance(node, tuple):
        return node if isinstance(node, str) else f"({float(node)!r})" if np.isfinite(node) else f"float('{node}')"
    name, parts = node[0], [_python(part) for part in node[1:]]
    if name in SIGNS:
        return f"({f' {SIGNS[name]} '.join(parts)})"
    call = f"np.{TESTS.get(name) or CALLS.get(name, name)}({', '.join(parts)})"
    return f"float({call})" if name in TESTS else call
