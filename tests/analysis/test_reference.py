import numpy as np
import pytest
import textbook
from scipy.optimize import minimize
from sklearn.linear_model import ElasticNet, Lasso, LinearRegression, LogisticRegression, Ridge

from gdtui import Debugger, Descent
from gdtui.analysis.reference import best
from gdtui.analysis.scikit import scikit_learn

EXACT = {"tol": 1e-12, "max_iter": 100_000}


def logistic(alpha, **options):
    """scikit-learn takes alpha from 1.10 on, and its inverse C before."""
    if "alpha" in LogisticRegression().get_params():
        return LogisticRegression(alpha=alpha, **options, **EXACT)
    return LogisticRegression(C=1 / alpha if alpha else np.inf, **options, **EXACT)


@pytest.mark.parametrize(
    ("setup", "model"),
    [
        ({}, LinearRegression()),
        ({"bias": False}, LinearRegression(fit_intercept=False)),
        ({"l2": 0.5}, Ridge(alpha=30)),
        ({"l2": 0.5, "cost": "half-mse"}, Ridge(alpha=60)),
        ({"l1": 0.4}, Lasso(alpha=0.2, **EXACT)),
        ({"l1": 0.4, "l2": 0.3}, ElasticNet(alpha=0.5, l1_ratio=0.4, **EXACT)),
        ({"cost": "logistic"}, logistic(alpha=0, solver="newton-cg")),
        ({"cost": "logistic", "l2": 0.05, "optimizer": "nesterov"}, logistic(alpha=6, solver="newton-cg")),
        ({"cost": "logistic", "l1": 0.05}, logistic(alpha=3, l1_ratio=1, solver="saga", random_state=0)),
        (
            {"cost": "logistic", "l1": 0.05, "l2": 0.025},
            logistic(alpha=6, l1_ratio=0.5, solver="saga", random_state=0),
        ),
    ],
)
def test_converged_runs_and_best_agree_with_scikit_learn(table, setup, model):
    x, y = table[0], table[2 if setup.get("cost") == "logistic" else 1]
    model.fit(x, y)
    descent = Descent(x, y, **setup)
    expected = np.append(model.coef_, model.intercept_)[: descent.model.size]
    assert descent.proceed().status == "converged"
    for theta in (descent.theta, best(descent.model).theta, scikit_learn(descent.model)[1].theta):
        assert theta == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("penalty", [{}, {"l2": 0.05}, {"l2": 1 / 120}])
def test_the_logistic_model_shown_can_be_pasted_without_a_warning(table, penalty):
    x, _, classes = table
    call, found = scikit_learn(Descent(x, classes, cost="logistic", **penalty).model)
    model = eval(call, {"LogisticRegression": LogisticRegression, "inf": np.inf})
    model.set_params(solver="newton-cg", **EXACT).fit(x, classes)
    assert found.theta == pytest.approx(np.append(model.coef_, model.intercept_), abs=1e-6)


@pytest.mark.parametrize("penalty", [{}, {"l1": 0.1}, {"l2": 0.1}])
def test_no_search_beats_the_best_mae(table, penalty):
    x, y, _ = table
    found = best(Descent(x, y, cost="mae", **penalty).model)
    search = minimize(
        lambda t: textbook.cost_of(x, y, t[:3], t[3], "mae", **penalty), found.theta, method="Nelder-Mead"
    )
    assert found.cost == pytest.approx(search.fun, rel=1e-6)


def test_of_many_optima_best_is_scikit_learns(table):
    x, y, _ = table
    x = np.c_[x, 2 * x[:, 0], np.full(len(x), 0.1)]
    problem, fit = Descent(x, y, scale=True).model, LinearRegression().fit(x, y)
    assert problem.to_original(best(problem).theta) == pytest.approx([*fit.coef_, fit.intercept_], abs=1e-9)


def test_best_keeps_its_digits_on_an_ill_conditioned_table():
    x = np.vander(np.arange(21.0), 6)[:, :-1]
    assert best(Descent(x, x.sum(axis=1) + 1).model).theta == pytest.approx(np.ones(6), rel=1e-8)


@pytest.mark.parametrize(("x", "separable"), [([1, 2, 3, 4], True), ([1, 2, 2, 4], True), ([1, 3, 2, 4], False)])
def test_separable_classes_have_no_optimum(x, separable):
    found = best(Descent(x, [0, 0, 1, 1], cost="logistic").model)
    assert (bool(found.separable), found.theta is None) == (separable, separable)


def test_cancer_is_separable_only_on_all_its_features(script):
    assert script("cancer", "continue")["status"] == "converged"
    whole = Debugger("cancer", features=[str(k) for k in range(1, 31)])
    assert "no finite optimum" in script(whole, "state")["no_best"]
    assert [cause["id"] for cause in script(whole, "why")["causes"]] == ["separable"]


def test_a_lasso_that_zeroes_every_weight_leaves_the_odds(script):
    assert script("cancer", "state", l1=1)["best"]["b"] == pytest.approx(np.log(357 / 212))
