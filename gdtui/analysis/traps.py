"""Places where a descent on a cost without data comes to rest, though a lower cost can be had."""

from collections.abc import Iterator

import numpy as np

from gdtui.analysis.causes import Cause
from gdtui.engine.arrays import Floats
from gdtui.engine.interrupt import CheckCancel
from gdtui.engine.models.model import Model
from gdtui.figures import figure, listed

Trap = tuple[Cause, list[Floats]]
"""What is wrong, and some better places to go on from."""


def traps(model: Model, theta: Floats, at_rest: bool, check_cancel: CheckCancel) -> Iterator[Trap]:
    """The likeliest first."""
    with np.errstate(all="ignore"):
        for find in (_dead_units, _saddle, _local_minimum) if at_rest else (_dead_units,):
            check_cancel()
            if trap := find(model, theta):
                yield trap


def _reach(theta: Floats) -> float:
    return max(float(abs(theta).max()), 1.0)


def _place(model: Model, theta: Floats) -> str:
    names = (model.parameters.full_name(j) for j in range(4))
    return ", ".join(f"{name} = {figure(round(x, 7))}" for x, name in zip(theta, names, strict=False))


def _dead_units(model: Model, theta: Floats) -> Trap | None:
    """Parameters whose gradient is exactly 0 all around here, but not elsewhere."""
    if model.formula:
        return None
    rng = np.random.default_rng(0)
    nearby = theta + 1e-3 * _reach(theta) * rng.normal(size=(3, model.size))
    dead = ~model.evaluate(np.vstack([theta, nearby])).gradient.any(axis=0)
    if not dead.any():
        return None
    redrawn = np.where(dead, rng.normal(0, 0.7, (6, model.size)), theta)
    revived = np.count_nonzero(np.nan_to_num(model.evaluate(redrawn).gradient[:, dead]), axis=1)
    if not revived.any():
        return None
    names = listed([model.parameters.full_name(j) for j in np.flatnonzero(dead).tolist()])
    message = (
        f"{np.count_nonzero(dead)} of the {model.size} gradients are exactly 0, here and all around: those of {names}. "
        "Dead units do this, such as ReLUs that are off for every row. No alpha can move them."
    )
    return Cause("dead-units", (), message), list(redrawn[np.argsort(-revived, kind="stable")[:3]])


def _saddle(model: Model, theta: Floats) -> Trap | None:
    if (hessian := model.hessian(theta)) is None:
        return None
    cost, flattest = model.costs(theta[None])[0], np.linalg.eigh(hessian).eigenvectors[:, 0]
    beside = theta + np.outer([0.01, -0.01], flattest * np.sign(flattest[abs(flattest).argmax()])) * _reach(theta)
    falls = cost - model.costs(beside)
    lower = falls > 1e-12 * abs(cost) + 1e-6 * abs(falls).max()
    if not lower.any():
        return None
    message = (
        f"At {_place(model, theta)} the slope is 0, but the cost falls away to one side: "
        "a saddle or a hilltop, not a minimum."
    )
    return Cause("saddle", (), message), [beside[lower.argmax()]]


def _local_minimum(model: Model, theta: Floats) -> Trap | None:
    rng, cost = np.random.default_rng(0), model.costs(theta[None])[0]
    tries = 20_000 if model.formula else 500
    around = theta + rng.uniform(-1, 1, (tries, model.size)) * _reach(theta) * rng.choice([1, 3, 10], (tries, 1))
    costs = np.nan_to_num(model.costs(around), nan=np.inf, posinf=np.inf, neginf=np.inf)
    finite = costs[np.isfinite(costs)]
    if not len(finite) or finite.min() >= cost - 1e-6 * (abs(cost) + 1e-3 * np.median(abs(finite - cost))):
        return None
    message = (
        f"The minimum at {_place(model, theta)} is only local: its cost is {figure(cost)}, and {figure(finite.min())} "
        "can be had elsewhere. Descent only goes downhill, so the start decides where it ends."
    )
    return Cause("local-minimum", (), message), [around[costs.argmin()]]
