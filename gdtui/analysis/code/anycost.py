"""A file with `cost(theta)`, `start` and perhaps `gradient(theta)`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gdtui.analysis.code.explain import TOLERANCE
from gdtui.analysis.code.functions import Function
from gdtui.analysis.code.guard import Failure
from gdtui.analysis.code.habits import own_alpha
from gdtui.analysis.code.program import Program
from gdtui.analysis.code.results import numbers
from gdtui.analysis.code.verdict import Finding, Verdict
from gdtui.engine.arrays import Floats
from gdtui.engine.models.function import central_differences


@dataclass(frozen=True)
class OwnCost:
    cost: Callable[[Floats], float]
    gradient: Callable[[Floats], Floats] | None
    start: Floats
    about: str
    alpha: float | None


def own_cost(program: Program) -> OwnCost:
    given = program.get("start")
    try:
        shaped = np.array(given, dtype=float)
    except (TypeError, ValueError):
        shaped = np.empty(0)
    if not shaped.size or not np.isfinite(shaped).all():
        raise Failure("error", "start must be a number or an array of finite numbers")

    def flat(function: Function, size: int) -> Callable[[Floats], Floats]:
        target, place = program.get(function.name), program.source.where(function.node.lineno)

        def call(theta: Floats) -> Floats:
            values = numbers(program.guard.run(lambda: target(theta.reshape(shaped.shape)[()])))
            if len(values) != size:
                raise Failure("error", f"{place}: {function.name} returned {len(values)} numbers, not {size}")
            return values

        return call

    cast = program.cast
    assert cast.cost is not None
    cost, gradient = flat(cast.cost, 1), flat(cast.gradient, shaped.size) if cast.gradient else None
    about = f"{cast.cost.signature} with {cast.gradient.signature if cast.gradient else 'finite differences'}"
    return OwnCost(
        lambda theta: float(cost(theta)[0]), gradient, shaped.ravel(), about, own_alpha(program.source, None)
    )


def check_own_cost(program: Program) -> Verdict:
    own = own_cost(program)
    found = (f"Found {own.about}, and called it at and around start, which has {len(own.start)} parameters.",)
    if not np.isfinite(value := own.cost(own.start.copy())):
        return Verdict((Finding("error", f"the cost at start is {value}; start where it is finite"),), found)
    if own.gradient is None:
        return Verdict((), found, ("There is no gradient to check.",), alpha=own.alpha)
    nudges = np.random.default_rng(0).uniform(-0.1, 0.1, (4, len(own.start)))
    points = own.start + nudges * np.where(own.start, abs(own.start), 1.0)  # relative, to stay in the cost's domain
    seen = np.array([own.gradient(point.copy()) for point in points])
    true = np.array([central_differences(lambda rows: np.array([*map(own.cost, rows)]), point) for point in points])
    allowed = TOLERANCE * (abs(true) + TOLERANCE * abs(true).max(axis=1, keepdims=True))
    wrong = np.isfinite(true) & ~(abs(seen - true) <= allowed)
    if not wrong.any():
        return Verdict((), found, alpha=own.alpha)
    k, j = np.argwhere(wrong)[0]
    negated = (abs(seen + true) <= allowed)[wrong].all()
    message = (
        f"near start, the gradient of theta[{j}] is {seen[k, j]:.6g}, where finite differences of the cost give "
        f"{true[k, j]:.6g}. {'Change its sign' if negated else 'Derive it again'}; "
        f"{wrong.any(axis=0).sum()} of {len(own.start)} parameters differ."
    )
    return Verdict((Finding("sign" if negated else "mismatch", message),), found, alpha=own.alpha)
