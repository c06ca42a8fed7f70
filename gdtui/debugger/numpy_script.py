"""A run as a short NumPy script that reproduces it."""

import io
import re
from collections.abc import Iterator

import numpy as np

from gdtui.debugger import exported_models
from gdtui.engine.models.model import Model
from gdtui.engine.optimizers import OPTIONS
from gdtui.engine.replay.segment import Segment
from gdtui.engine.run import Run
from gdtui.engine.settings import SCHEDULE_NAMES, Settings
from gdtui.engine.training import Training
from gdtui.errors import InputError
from gdtui.expressions import Expression, Node, parse

INLINE = 25_000  # values; a larger table goes into a file beside the script

HEAD = '''"""Gradient descent in plain NumPy, as gdtui ran it. theta is the weights, then b if there is one."""

import numpy as np
'''
BOOSTING_HEAD = '''"""Gradient boosting, as gdtui ran it. z is each row's prediction."""

import numpy as np
from sklearn.tree import DecisionTreeRegressor
'''
POWERS = """from itertools import combinations_with_replacement

features = range(table.shape[1] - 1)
terms = [list(term) for size in range(1, {degree} + 1) for term in combinations_with_replacement(features, size)]
table = np.column_stack([*(table[:, term].prod(axis=1) for term in terms), table[:, -1]])"""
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
    lines = [BOOSTING_HEAD if model.boosting else HEAD]
    if model.data and not model.own_gradient:
        table, beside = _table(model.data, spans[0][0].settings)
        lines += table
        if any(segment.batches.size for segment, _, _ in spans):
            lines.append(BATCHES)
    elif model.formula:
        lines += _formula(model.formula, model.parameters.symbols)
    else:
        raise InputError("this run comes from a Python file, which is its script already")
    if model.boosting:
        lines += exported_models.boosting_start(model.boosting)
    old = None
    for segment, first, last in spans:
        if not model.boosting:
            lines += _changes(segment, old)
        lines += _loop(segment, first, min(last + 1, run.position))
        old = segment
    return "\n".join([*lines, f'print("step", {run.position})', *_results(model), ""]), beside


def _results(model: Model) -> Iterator[str]:
    if model.boosting:
        yield from exported_models.boosting_end(model.boosting)
        return
    yield f'print("w", theta[:{model.parameters.weights}].tolist())'
    if model.parameters.has_bias:
        yield 'print("b", theta[-1].item())'
    yield 'print("cost", float(cost(theta)))'
    if model.data and model.data.held_out:
        yield 'print("val_cost", float(val_cost(theta)))'


def _table(data: Training, settings: Settings) -> tuple[list[str], bytes | None]:
    whole = data.whole
    table, beside = np.column_stack([whole.x, whole.y]), None
    if table.size <= INLINE:
        loading = f"np.array({table.tolist()})"
    else:
        np.save(buffer := io.BytesIO(), table)
        loading, beside = 'np.load(__file__.removesuffix(".py") + ".npy")', buffer.getvalue()
    lines = [f"columns = {[*whole.features, whole.target]!a}", f"table = {loading}"]
    if whole.labels:
        lines.append(f"labels = {list(whole.labels)!a}  # the last column holds places in this list")
    if data.degree > 1:
        lines.append(POWERS.format(degree=data.degree))
    if data.held_out:
        lines.append(f"table = table[np.random.RandomState({settings.seed}).permutation(len(table))]")
        lines.append(f"held_out, table = np.split(table, [{data.held_out.rows}])")
    return [*lines, "X = table[:, :-1]", ""], beside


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
    if converts and not model.linear:  # a network's converted weights are simply written out
        carries_on = converts = False
    if old and converts:
        yield "w = theta[: X.shape[1]] / scale  # the line in the table's own units"
        yield "b = theta[-1] - w @ shift" if old.settings.bias else "b = 0.0"
    if model.table and not (old and old.model is model):
        yield from exported_models.with_weights(model.table)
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
    if settings.schedule:
        rate, batches = _python(parse(settings.schedule, SCHEDULE_NAMES).tree), segment.batches
        epoch = f"{batches.epoch} + (step - {batches.step}) // {batches.per_epoch}"
        yield f"\ndef schedule(alpha, step, epoch):\n    return {rate}\n\n"
        yield f"for step in range({first}, {stop}):"
        yield f"    alpha = schedule(*np.float64([{settings.alpha!r}, step, {epoch}]))"
    else:
        yield f"alpha = {settings.alpha!r}"
        yield f"for step in range({first}, {stop}):"
    if segment.model.boosting:
        yield from (*(f"    {line}" for line in exported_models.boosting_step(segment.model.boosting)), "")
        return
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
