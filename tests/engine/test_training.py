"""Held-out rows, polynomial features, schedules and predictions."""

import numpy as np
import pandas as pd
import pytest
import textbook
from sklearn.linear_model import LinearRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from gdtui import Descent, InputError


@pytest.mark.parametrize(("share", "seed"), [(0.1, 42), (0.25, 0), (0.35, 5)])
def test_the_split_and_the_features_are_scikit_learns(table, share, seed):
    x, held_x, y, held_y = train_test_split(table[0], table[1], test_size=share, random_state=seed)
    prepare = make_pipeline(PolynomialFeatures(2, include_bias=False), StandardScaler())
    descent = Descent(
        table[0], table[1], validation=share, seed=seed, degree=2, scale=True, alpha=0.05, l2=0.1, batch_size=8
    )
    theta = textbook.descend(prepare.fit_transform(x), y, 50, 0.05, l2=0.1, batch_size=8, seed=seed)
    state = descent.step(50)
    assert [*state.w, state.b] == pytest.approx(theta)
    assert descent.model.data.features == tuple(prepare.get_feature_names_out())
    predicted = prepare.transform(held_x) @ theta[:-1] + theta[-1]
    assert descent.predict(held_x) == pytest.approx(predicted)
    assert state.val_cost == pytest.approx(np.mean((predicted - held_y) ** 2))


def test_r2_and_a_classifiers_held_out_cost(table):
    x, y, classes = table
    assert Descent(x, y, scale=True).proceed().r2 == pytest.approx(LinearRegression().fit(x, y).score(x, y))
    assert Descent(x, 0 * y).state.r2 is None
    descent = Descent(x, 3 + 4 * classes, cost="logistic", validation=0.3)
    _, held_x, _, held_y = train_test_split(x, classes, test_size=0.3, random_state=42)
    assert descent.step(30).val_cost == pytest.approx(log_loss(held_y, descent.predict_proba(held_x)))
    assert set(descent.predict(x)) == {3, 7}


def test_another_design_starts_anew_and_keeps_the_old_run(table):
    descent = Descent(table[0], table[1])
    old = descent.step(10)
    assert (descent.set(validation=0.2).step, len(descent.runs)) == (0, 2)
    assert descent.set(layers=4) == Descent(table[0], table[1], validation=0.2, layers=4).state
    assert descent.switch(1) == old


def test_penalties_share_one_scaled_table(table):
    descent = Descent(table[0], table[2], cost="logistic", scale=True)
    rows = descent.model.rows
    descent.set(l2=0.1)
    assert descent.model.rows is rows


@pytest.mark.parametrize("steps", [7, 30_000])
def test_a_schedule_gives_each_update_its_alpha(table, steps):
    x, y, _ = table
    descent = Descent(x, y, alpha=0.05, batch_size=25, schedule="alpha * 0.999**epoch / (1 + step % 3)")
    ones, theta = np.column_stack([x, np.ones(60)]), np.zeros(4)
    for step, rows in zip(range(steps), textbook.batches(60, 25, 42), strict=False):
        alpha = 0.05 * 0.999 ** (step // 3) / (1 + step % 3)
        theta -= alpha * 2 * ones[rows].T @ (ones[rows] @ theta - y[rows]) / len(rows)
    state = descent.step(steps)
    assert [*state.w, state.b] == pytest.approx(theta)
    assert descent.back().alpha == pytest.approx(alpha)


def test_a_warm_up_is_no_stall_and_a_large_first_alpha_no_divergence(table):
    assert Descent(table[0], table[1], schedule="alpha * min(step / 50, 1)").proceed().status == "converged"
    assert (
        Descent(table[0], table[1], alpha=0.2, schedule="max(alpha / (1 + step), 0.05)").proceed().status == "converged"
    )


def test_a_schedule_that_turns_negative_ends_the_run_with_the_reason():
    descent = Descent(formula="w**2", alpha=0.1, schedule="alpha * (1 - step / 10)")
    assert descent.step(50).step == 11
    assert descent.timeline.fault(11) == "the schedule gives -0.01 at step 11, but alpha must be 0 or more"


def test_a_frame_is_predicted_by_its_columns_names(table):
    frame = pd.DataFrame(table[0], columns=["a", "b", "c"]).assign(y=table[1])
    descent = Descent(frame, target="y")
    descent.step(5)
    assert descent.predict(frame[["y", "c", "a", "b"]]) == pytest.approx(descent.predict(table[0]))
    assert descent.predict(frame.iloc[3][::-1]) == pytest.approx(descent.predict(table[0])[3:4])
    assert descent.predict(table[0][3]) == pytest.approx(descent.predict(table[0])[3:4])
    for bad, words in [(frame[["a", "b", "y"]], "no column 'c'"), ([1, 2], "needs 3 values"), ([1, np.nan, 2], "gap")]:
        with pytest.raises(InputError, match=words):
            descent.predict(bad)


@pytest.mark.parametrize(
    ("setup", "words"),
    [
        ({"validation": 20}, "below 1"),
        ({"validation": 0.999}, "leaves none"),
        ({"degree": 30}, "5,455 features"),
        ({"schedule": "alpha * cost"}, "unknown name 'cost'"),
        ({"schedule": "alpha / step"}, "gives inf at step 0"),
    ],
)
def test_refusals(table, setup, words):
    with pytest.raises(InputError, match=words):
        Descent(table[0], table[1], **setup)
