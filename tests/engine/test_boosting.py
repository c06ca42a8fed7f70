"""Boosting, against scikit-learn's."""

import numpy as np
import pytest
from sklearn.datasets import load_diabetes
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor
from sklearn.model_selection import train_test_split

from gdtui import Descent, InputError

X, Y = load_diabetes(return_X_y=True, scaled=False)  # its whole numbers make many splits tie


@pytest.mark.parametrize(("depth", "alpha", "seed"), [(1, 1.0, 42), (3, 0.1, 42), (6, 0.3, 7)])
def test_every_stage_is_scikit_learns(depth, alpha, seed):
    x, held_x, y, held_y = train_test_split(X, Y, test_size=0.25, random_state=seed)
    twin = GradientBoostingRegressor(n_estimators=40, learning_rate=alpha, max_depth=depth, random_state=seed).fit(x, y)
    descent = Descent(X, Y, boost=depth, alpha=alpha, seed=seed, validation=0.25)
    assert descent.state.cost == pytest.approx(y.var())
    descent.step(40)
    history = descent.history()
    assert history["cost"][1:].tolist() == pytest.approx(twin.train_score_, rel=1e-9)
    stages = list(twin.staged_predict(held_x))
    assert history["val_cost"][1:].tolist() == pytest.approx([np.mean((z - held_y) ** 2) for z in stages], rel=1e-9)
    descent.goto(19)
    assert descent.predict(held_x) == pytest.approx(stages[18])


def test_the_logistic_and_absolute_costs(table):
    x, y, classes = table
    twin = GradientBoostingClassifier(n_estimators=30, max_depth=2, random_state=42).fit(x, classes)
    descent = Descent(x, classes, boost=2, cost="logistic")
    assert descent.step(30).cost == pytest.approx(twin.train_score_[-1] / 2)
    assert descent.predict_proba(x) == pytest.approx(twin.predict_proba(x))
    twin = GradientBoostingRegressor(n_estimators=30, max_depth=2, loss="absolute_error", random_state=42).fit(x, y)
    assert Descent(x, y, boost=2, cost="mae").step(30).cost == pytest.approx(twin.train_score_[-1])


def test_a_branch_keeps_the_earlier_trees_and_the_old_future():
    descent = Descent(X, Y, boost=3)
    old = descent.step(20)
    descent.goto(10)
    descent.set(alpha=0.5)
    twin = GradientBoostingRegressor(n_estimators=10, random_state=42, warm_start=True).fit(X, Y)
    twin.set_params(n_estimators=11).fit(X, Y)
    tenth, eleventh = list(twin.staged_predict(X))[-2:]
    descent.step()
    assert descent.predict(X) == pytest.approx(tenth + 5 * (eleventh - tenth))
    descent.switch(1)
    assert descent.goto(20) == old


def test_a_breakpoint_and_its_reverse():
    descent = Descent(X, Y, boost=3, validation=0.3)
    stop = descent.proceed(500, until="val_cost > 2 * cost")
    history = descent.history()
    assert (history["val_cost"] > 2 * history["cost"]).tolist() == [False] * stop.step + [True]
    assert descent.reverse(until="r2 < 0.5").step == (history["cost"] > 0.5 * history["cost"][0]).sum() - 1


def test_an_alpha_above_two_diverges_and_ends():
    descent = Descent(X[:40], Y[:40], boost=1, alpha=1e6)
    assert descent.proceed().status == "diverging"
    assert descent.step(1000).status == "exploded" and np.isfinite(descent.cost)


@pytest.mark.parametrize(
    "setup", [{"optimizer": "adam"}, {"l2": 0.1}, {"batch_size": 8}, {"layers": 4}, {"cost": "softmax"}, {"start_w": 1}]
)
def test_what_a_tree_cannot_take_is_refused(setup):
    with pytest.raises(InputError, match="boost"):
        Descent(X, Y, boost=2, **setup)
