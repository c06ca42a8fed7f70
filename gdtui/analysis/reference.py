"""The optimum that a descent is heading for. It is given only when its own gradient shows it to be one."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from gdtui.analysis import newton, softmax
from gdtui.engine.arrays import Floats
from gdtui.engine.data import LARGE
from gdtui.engine.interrupt import CheckCancel, check_current, patiently
from gdtui.engine.models.linear import Linear
from gdtui.engine.models.model import Model
from gdtui.engine.models.network import Network
from gdtui.errors import quote
from gdtui.figures import counted, listed

CORNERED_VALUES = 50_000  # a cost with corners takes about a hundred passes over its table to solve
SURE = 12.0  # a margin beyond which a row has no say in a logistic fit
TIES = "Other weights fit just as well, because some columns repeat others."
ROUNDED_POWERS = "Some powers repeat others, to within rounding; centring a far-off column may fit better."
TOO_LARGE = "The optimum cannot be found for numbers of this size."
NOT_FLAT = "The search for the optimum did not end where the gradient is 0, so it is not shown."


@dataclass(frozen=True)
class Separation:
    """Some rows can be fitted ever better, at no loss to the others, so some weights grow without end."""

    rows: int  # 0 if they were not counted
    columns: tuple[str, ...]  # empty if it is all the rows
    floor: float  # which the cost approaches


@dataclass(frozen=True, eq=False)
class Best:
    theta: Floats | None = None  # in the units that are descended; None where there is no answer
    cost: float | None = None
    note: str = ""
    separable: Separation | None = None


_known: WeakKeyDictionary[Model, Best] = WeakKeyDictionary()


def best_if_ready(model: Model) -> Best | None:
    """The optimum, if it can be had without a wait."""
    if not model.convex:
        return Best()
    if model not in _known and model.linear and model.optimum is not None:
        _known[model] = best_at(model.linear, model.optimum)
    return _known.get(model)


def best(model: Model, check_cancel: CheckCancel = check_current) -> Best:
    if (found := best_if_ready(model)) is None:
        if model.network:
            found = _solve_softmax(model.network, check_cancel)
        else:
            assert model.linear is not None
            found = _solve(model.linear, check_cancel)
        _known[model] = found
    return found


def gap(model: Model, theta: Floats, cost: float) -> float | None:
    """How far the cost is above the optimum's."""
    if model.linear and model.optimum is not None:  # a difference of costs would lose the small ones
        distance = float(model.linear.bowl.distance(theta[None])[0]) * model.linear.data.spread
        return model.linear.cost.curvature / 2 * distance * distance
    lowest = best(model).cost
    return None if lowest is None else max(cost - lowest, 0.0)


def best_at(model: Linear, theta: Floats) -> Best:
    if model.cost.squared:
        cost = model.cost_at(theta)
    else:  # in NumPy, so as not to wait for the compiler
        with np.errstate(all="ignore"):
            cost, _ = patiently(model.cost_and_gradient, theta, model.rows, is_long=model.rows.size > LARGE)
    rounding = 0.0 if model.classes else model.cost.loss(1e-14 * float(abs(theta) @ model.sensitivity), 0.0)
    ties = ROUNDED_POWERS if model.data.degree > 1 else TIES
    return Best(theta, cost if cost > rounding else 0.0, ties if len(model.bowl.flat) else "")


def _solve(model: Linear, check_cancel: CheckCancel) -> Best:
    if not model.cost.curvature and model.data.rows * model.data.width > CORNERED_VALUES:
        return Best(note=f"The optimum of {model.cost_name} is not sought beyond {CORNERED_VALUES:,} values.")
    solution = newton.solve(model, check_cancel)
    if solution is None or not np.isfinite((found := best_at(model, solution.theta)).cost or 0.0):
        return Best(note=TOO_LARGE)
    may_separate, is_long = model.classes and not (model.l1 or model.l2), model.data.table.size > LARGE
    if may_separate and (apart := patiently(_separation, model, found, is_long=is_long)):
        return Best(note=f"There is no finite optimum: {separation_in_words(apart)}.", separable=apart)
    if not solution.is_flat:
        return Best(note=NOT_FLAT)
    return found


def _solve_softmax(model: Network, check_cancel: CheckCancel) -> Best:
    if not softmax.is_affordable(model):
        return Best(note="The optimum of softmax is sought only for a small table, and without l1.")
    if (solved := softmax.solve(model, check_cancel)) is None:
        return Best(note=TOO_LARGE)
    solution, flattens_out = solved
    cost = model.cost_at(solution.theta)
    if flattens_out:
        apart = Separation(0, (), cost)
        return Best(note=f"There is no finite optimum: {separation_in_words(apart)}.", separable=apart)
    return Best(solution.theta, cost) if solution.is_flat else Best(note=NOT_FLAT)


def _separation(model: Linear, far_out: Best) -> Separation | None:
    """Found by a direction that the doubtful rows leave free, and along which no row gets worse."""
    assert far_out.theta is not None
    signed_rows = model.rows[:, :-1] / model.sensitivity * (2 * model.rows[:, -1:] - 1)
    theta = far_out.theta * model.sensitivity
    margins = signed_rows @ theta
    if (margins > 0).all():
        return Separation(len(margins), (), 0.0)
    doubtful = signed_rows[margins < SURE]
    direction = theta - np.linalg.lstsq(doubtful, doubtful @ theta, rcond=1e-10)[0]
    gains = signed_rows @ direction
    noise = 1e-7 * abs(theta).sum()
    if gains.min() < -noise or gains.max() <= noise:
        return None
    weights = abs(model.parameters.weights_of(direction))
    columns = tuple(model.data.features[j] for j in np.flatnonzero(weights > 1e-6 * weights.max()))
    return Separation(int((gains > noise).sum()), columns, far_out.cost or 0.0)


def separation_in_words(apart: Separation) -> str:
    if not apart.rows:
        return "some classes can be separated, so larger weights always cost less"
    if not apart.columns:
        return "the classes can be separated, so larger weights always cost less"
    names = listed([quote(column) for column in apart.columns])
    if len(apart.columns) == 1:
        return f"{names} alone gives away the class of {counted(apart.rows, 'row')}, so its weight grows without end"
    return f"{names} give away the class of {counted(apart.rows, 'row')}, so their weights grow without end"
