"""The optimum that a descent is heading for, and scikit-learn's answer to the same problem."""

import warnings
from dataclasses import dataclass, replace
from threading import Lock
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from gdtui.engine.arrays import Floats
from gdtui.engine.costs import COSTS
from gdtui.engine.models.linear import Linear
from gdtui.engine.models.model import Model
from gdtui.engine.settings import Settings
from gdtui.figures import figure

MAE_CELLS = 50_000  # scikit-learn's exact solvers for mae take seconds at this size, and minutes beyond
SURE = 12.0  # a margin beyond which a row has no say in a logistic fit


@dataclass(frozen=True, eq=False)
class Best:
    theta: Floats | None = None  # in the units that are descended; None where there is no answer
    cost: float | None = None
    model: str = ""
    note: str = ""
    separable: bool = False


_known: WeakKeyDictionary[Model, Best] = WeakKeyDictionary()
_fitted: WeakKeyDictionary[Model, Best] = WeakKeyDictionary()
_fitting = Lock()


def best_if_ready(problem: Model) -> Best | None:
    """The optimum, if it can be had without waiting for scikit-learn."""
    if not problem.linear:
        return Best(note="A cost without data has no known optimum.")
    if problem.optimum is None:
        return _fitted.get(problem)
    if problem not in _known:
        cost = problem.cost_at(problem.optimum)
        rounding = (1e-14 * float(abs(problem.optimum) @ problem.sensitivity)) ** 2
        _known[problem] = Best(
            problem.optimum, cost if cost > rounding else 0.0, "least squares", _ties(problem.linear)
        )
    return _known[problem]


def best(problem: Model) -> Best:
    return best_if_ready(problem) or scikit_learn(problem)


def gap(problem: Model, theta: Floats, cost: float) -> float | None:
    """How far the cost is above the optimum's."""
    if problem.linear and problem.optimum is not None:  # a difference of costs would lose the small ones
        distance = float(problem.linear.bowl.distance(theta[None])[0]) * problem.linear.data.spread
        return problem.linear.cost.curvature / 2 * distance * distance
    lowest = best(problem).cost
    return None if lowest is None else max(cost - lowest, 0.0)


def scikit_learn(problem: Model) -> Best:
    if not problem.linear:
        return best(problem)
    with _fitting:
        if problem not in _fitted:
            _fitted[problem] = _fit(problem.linear)
    return _fitted[problem]


def _ties(problem: Linear) -> str:
    return "Other weights fit just as well, because some columns repeat others." if len(problem.bowl.flat) else ""


def _fit(problem: Linear) -> Best:
    l1, l2 = problem.l1, problem.l2
    if problem.cost is COSTS["mae"] and problem.data.rows * problem.parameters.weights > MAE_CELLS:
        return Best(note=f"scikit-learn solves mae only slowly, so it is not asked beyond {MAE_CELLS:,} values.")
    if problem.cost is COSTS["mae"] and l2 and (l1 or not problem.parameters.has_bias):
        return Best(note="scikit-learn has no model for mae with these penalties.")
    # Without a penalty or ties, scaling does not move the optimum, and solvers find it more surely.
    free = not (l1 or l2 or len(problem.bowl.flat))
    posed = (
        Linear(problem.data, Settings(scale=True, bias=problem.parameters.has_bias, cost=problem.cost_name))
        if free
        else problem
    )
    x, y = posed.rows[:, : problem.parameters.weights], posed.rows[:, -1]
    centre = x.mean(axis=0) * problem.parameters.has_bias
    unit = problem.data.spread if free and not problem.classes else 1.0
    with warnings.catch_warnings(record=True, action="always") as complaints, np.errstate(all="ignore"):
        model, name = _model(problem)
        try:
            model.fit(x - centre, y / unit)
        except (ValueError, TypeError, np.linalg.LinAlgError):
            return Best(note=f"scikit-learn's {name} cannot fit numbers of this size.")
        w = np.ravel(model.coef_) * unit
        theta = np.append(w, np.ravel(model.intercept_)[0] * unit - w @ centre)[: problem.size]
    if (
        problem.classes and problem.parameters.has_bias and not w.any()
    ):  # saga stops once the weights rest, before b does
        theta[-1] = np.log(y.mean() / (1 - y.mean()))
    if problem.classes and not (l1 or l2) and _separable(posed, theta):
        note = "There is no finite optimum: the classes can be separated, so larger weights always cost less."
        return Best(model=name, note=note, separable=True)
    theta = problem.adopt(theta, posed)
    found = Best(theta, problem.cost_at(theta), name, _ties(problem))
    if not np.isfinite([*theta, found.cost or 0.0]).all():
        return Best(note=f"scikit-learn's {name} cannot fit numbers of this size.")
    if any(
        "max_iter" in str(complaint.message) or "did not conv" in str(complaint.message)
        for complaint in complaints or ()
    ):
        return replace(found, note="scikit-learn's solver stopped before it converged, so its answer is approximate.")
    return found


def _separable(problem: Linear, theta: Floats) -> bool:
    """Whether some direction is pinned down by no row that the fit is still unsure of."""
    design = problem.rows[:, :-1] / problem.sensitivity
    margins = problem.rows[:, :-1] @ theta * (2 * problem.rows[:, -1] - 1)
    unsure = design[margins < SURE]
    return bool(
        (margins > 0).all() or np.linalg.matrix_rank(unsure, rtol=1e-10) < problem.size - len(problem.bowl.flat)
    )


def _model(problem: Linear) -> tuple[Any, str]:
    """The scikit-learn model with the same optimum, and the call that makes it."""
    from sklearn import linear_model, svm

    rows, l1, l2 = problem.data.rows, problem.l1, problem.l2
    passes = max(300_000_000 // problem.data.table.size, 20)
    solver: dict[str, object] = {"fit_intercept": problem.parameters.has_bias}
    same: dict[str, float] = {}
    if problem.classes:
        kind = linear_model.LogisticRegression
        strength = rows * (l1 + 2 * l2)
        if "alpha" in kind().get_params():  # scikit-learn 1.10 deprecates C in favour of its inverse, alpha
            same = {"alpha": strength}
        elif strength:
            same = {"C": 1 / strength}
        else:
            same = {"C": np.inf}
        if l1:
            same["l1_ratio"] = l1 / (l1 + 2 * l2)
        solver |= {"solver": "saga", "max_iter": passes} if l1 else {"solver": "newton-cholesky", "max_iter": 200}
        solver |= {"tol": 1e-10 if l1 else 1e-13, "random_state": 0}
    elif problem.cost is COSTS["mae"] and l2:
        kind, same = svm.SVR, {"C": 1 / (2 * rows * l2), "epsilon": 0.0}
        solver = {"kernel": "linear", "tol": 1e-7, "max_iter": min(10 * passes, 2_000_000)}
    elif problem.cost is COSTS["mae"]:
        kind, same = linear_model.QuantileRegressor, {"alpha": l1 / 2}
        solver |= {"solver": "highs-ipm"}
    elif l1:
        lasso, ridge = l1 / problem.cost.curvature, 2 * l2 / problem.cost.curvature
        kind = linear_model.ElasticNet if l2 else linear_model.Lasso
        same = {"alpha": lasso + ridge} | ({"l1_ratio": lasso / (lasso + ridge)} if l2 else {})
        solver |= {"tol": 1e-13, "precompute": True, "max_iter": max(300_000_000 // (problem.size + 10) ** 2, 1000)}
    elif l2:
        kind, same = linear_model.Ridge, {"alpha": 2 * rows * l2 / problem.cost.curvature}
        solver |= {"solver": "svd"}
    else:
        kind = linear_model.LinearRegression
        solver |= {"tol": 1e-12}
    arguments = ", ".join(f"{key}={'inf' if np.isinf(x) else figure(x, 6).replace(',', '')}" for key, x in same.items())
    return kind(**same, **solver), f"{kind.__name__}({arguments})"
