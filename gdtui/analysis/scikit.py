"""scikit-learn's answer to the same problem, for `compare`."""

import warnings
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gdtui.analysis.reference import CORNERED_VALUES, Best, best, best_at
from gdtui.engine.interrupt import CheckCancel
from gdtui.engine.models.boosting import Boosting
from gdtui.engine.models.linear import Linear
from gdtui.engine.models.network import Network
from gdtui.engine.models.table import TableModel
from gdtui.engine.settings import Settings
from gdtui.figures import figure

UNFINISHED = "scikit-learn's solver stopped before it converged, so its answer is approximate."


class Twin(NamedTuple):
    """A scikit-learn model with the same optimum."""

    kind: Any
    arguments: dict[str, float]  # those that decide the optimum
    solver: dict[str, object]

    def __str__(self) -> str:
        written = {key: "inf" if np.isinf(x) else figure(x, 6).replace(",", "") for key, x in self.arguments.items()}
        return f"{self.kind.__name__}({', '.join(f'{key}={text}' for key, text in written.items())})"


def scikit_learn(model: Linear) -> tuple[str, Best]:
    """The call that makes the model, and its fit."""
    if model.cost_name == "mae" and model.data.rows * model.data.width > CORNERED_VALUES:
        return "", Best(
            note=f"scikit-learn solves mae only slowly, so it is not asked beyond {CORNERED_VALUES:,} values."
        )
    if (twin := _twin(model)) is None:
        return "", Best(note=f"scikit-learn has no model for {model.cost_name} with these penalties.")
    ours = best(model)
    return str(twin), ours if ours.separable else _fit(model, twin)


def _fit(model: Linear, twin: Twin) -> Best:
    parameters, too_large = model.parameters, Best(note=f"scikit-learn's {twin} cannot fit numbers of this size.")
    # Without a penalty or ties, scaling does not move the optimum, and solvers find it more surely.
    free = not (model.l1 or model.l2 or len(model.bowl.flat))
    posed = Linear(model.data, Settings(scale=True, bias=parameters.has_bias, cost=model.cost_name)) if free else model
    x, y = parameters.weights_of(posed.rows), posed.rows[:, -1]
    centre = x.mean(axis=0) if parameters.has_bias else np.zeros(parameters.weights)
    unit = model.data.spread if free and not model.classes else 1.0
    with warnings.catch_warnings(record=True, action="always") as complaints, np.errstate(all="ignore"):
        try:
            fit = twin.kind(**twin.arguments, **twin.solver).fit(x - centre, y / unit)
        except (ValueError, TypeError, np.linalg.LinAlgError):
            return too_large
        w = np.ravel(fit.coef_) * unit
        b = np.ravel(fit.intercept_)[0] * unit - w @ centre
    if model.classes and not w.any():  # saga stops once the weights rest, before b does
        b = np.log(y.mean() / (1 - y.mean()))
    theta = model.adopt(parameters.join(w, b), posed)
    found = best_at(model, theta)
    if not np.isfinite([*theta, found.cost or 0.0]).all():
        return too_large
    if _is_unfinished(complaints):
        return replace(found, note=UNFINISHED)
    return found


def softmax_twin(model: Network) -> tuple[str, Best]:
    twin = _for_log_loss(model, {}, max(300_000_000 // (model.data.rows * model.size), 20))
    if (ours := best(model)).separable:
        return str(twin), ours
    rows, theta = model.rows, np.zeros(model.size)
    if len(np.unique(rows[:, -1])) < model.widths[-1]:
        return str(twin), Best(note="A class has no training row, so scikit-learn would fit another model.")
    if model.widths[-1] == 2:
        return str(twin), Best(note="scikit-learn fits two classes with one column of weights, as cost logistic does.")
    with warnings.catch_warnings(record=True, action="always") as complaints:
        fit = twin.kind(**twin.arguments, **twin.solver).fit(rows[:, :-2], rows[:, -1])
    [(w, b)] = model.layers(theta)
    w[:], b[:] = fit.coef_.T, fit.intercept_ - fit.intercept_.mean()
    return str(twin), Best(theta, model.cost_at(theta), UNFINISHED if _is_unfinished(complaints) else "")


def boosting_twin(model: Boosting, alpha: float, trees: int, check_cancel: CheckCancel) -> tuple[str, float]:
    """The call that makes the model, and its cost after so many trees."""
    from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor

    options: dict[str, object] = {"n_estimators": trees, "learning_rate": alpha, "max_depth": model.depth}
    if model.cost_name == "mae":
        options["loss"] = "absolute_error"
    twin = (GradientBoostingClassifier if model.classes else GradientBoostingRegressor)(
        random_state=model.seed, **options
    )
    twin.fit(model.x, model.y, monitor=lambda *_: check_cancel())
    z = twin.decision_function(model.x) if model.classes else twin.predict(model.x)
    return " ".join(repr(twin).split()), float(model.cost.loss(z, model.y).mean())


def _is_unfinished(complaints: list[warnings.WarningMessage] | None) -> bool:
    return any(words in str(each.message) for each in complaints or () for words in ("max_iter", "did not conv"))


def _twin(model: Linear) -> Twin | None:
    passes = max(300_000_000 // model.data.table.size, 20)
    intercept: dict[str, object] = {"fit_intercept": model.parameters.has_bias}
    if model.cost.squared:
        return _for_squared_error(model, intercept)
    if model.cost_name == "logistic":
        return _for_log_loss(model, intercept, passes)
    return _for_absolute_error(model, intercept, passes) if model.cost_name == "mae" else None


def _for_squared_error(model: Linear, intercept: dict[str, object]) -> Twin:
    from sklearn.linear_model import ElasticNet, Lasso, LinearRegression, Ridge

    lasso, ridge = model.l1 / model.cost.curvature, 2 * model.l2 / model.cost.curvature
    descent = intercept | {
        "tol": 1e-13,
        "precompute": True,
        "max_iter": max(300_000_000 // (model.size + 10) ** 2, 1000),
    }
    if lasso and ridge:
        return Twin(ElasticNet, {"alpha": lasso + ridge, "l1_ratio": lasso / (lasso + ridge)}, descent)
    if lasso:
        return Twin(Lasso, {"alpha": lasso}, descent)
    if ridge:
        return Twin(Ridge, {"alpha": model.data.rows * ridge}, intercept | {"solver": "svd"})
    return Twin(LinearRegression, {}, intercept | {"tol": 1e-12})


def _for_log_loss(model: TableModel, intercept: dict[str, object], passes: int) -> Twin:
    from sklearn.linear_model import LogisticRegression

    strength = model.data.rows * (model.l1 + 2 * model.l2)
    if "alpha" in LogisticRegression().get_params():  # scikit-learn 1.10 deprecates C in favour of its inverse, alpha
        arguments = {"alpha": strength}
    else:
        arguments = {"C": 1 / strength if strength else np.inf}
    if not model.l1:
        return Twin(
            LogisticRegression, arguments, intercept | {"solver": "newton-cholesky", "max_iter": 200, "tol": 1e-13}
        )
    arguments["l1_ratio"] = model.l1 / (model.l1 + 2 * model.l2)
    solver = intercept | {"solver": "saga", "max_iter": passes, "tol": 1e-10, "random_state": 0}
    return Twin(LogisticRegression, arguments, solver)


def _for_absolute_error(model: Linear, intercept: dict[str, object], passes: int) -> Twin | None:
    from sklearn.linear_model import QuantileRegressor
    from sklearn.svm import SVR

    if not model.l2:
        return Twin(QuantileRegressor, {"alpha": model.l1 / 2}, intercept | {"solver": "highs-ipm"})
    if model.l1 or not model.parameters.has_bias:
        return None
    solver: dict[str, object] = {"kernel": "linear", "tol": 1e-7, "max_iter": min(10 * passes, 2_000_000)}
    return Twin(SVR, {"C": 1 / (2 * model.data.rows * model.l2), "epsilon": 0.0}, solver)
