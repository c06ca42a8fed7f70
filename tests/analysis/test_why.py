import numpy as np
import pytest

from gdtui import Debugger, Descent
from gdtui.analysis.trial import forecast

X, Y = np.arange(1, 5), np.arange(3, 10, 2)


def ids(why):
    return [cause["id"] for cause in why["causes"]]


def test_a_healthy_run_has_no_cause(script, csv):
    why = script(csv(x=X, y=Y), "why", alpha=0.05)
    assert (ids(why), why["fixes"], why["exact"]) == ([], [], True)
    assert why["alpha_limit"] == pytest.approx(0.11976, abs=1e-5)


@pytest.mark.parametrize("source", ["rent4", "line", "far-start", "cancer", "himmelblau"])
def test_healthy_examples_raise_no_alarm(script, source):
    assert ids(script(source, "why")) == []


def test_too_large_is_known_at_the_start(script, csv):
    why = script(csv(x=X, y=Y), "why", alpha=0.125)
    assert (ids(why), why["steps_to_converge"], why["status"]) == (["alpha-too-large"], None, "ready")


def test_scaling_is_the_first_fix_for_a_large_column(script, csv):
    why = script(csv(x=50 * X, y=Y), "why", alpha=0.05)
    assert ids(why) == ["alpha-too-large", "feature-scale"]
    assert why["alpha_limit"] == pytest.approx(5.33e-5, rel=1e-3)
    assert (why["fixes"][0]["commands"], why["fixes"][0]["steps_to_converge"]) == (["scale on", "alpha 0.5"], 1)


def test_an_offset_column(script, csv):
    debugger = Debugger(csv(x=X + 100, y=Y), alpha=5e-5)
    assert script(debugger, "step 5000")["best"] == {"w": [pytest.approx(2)], "b": pytest.approx(-199), "cost": 0}
    assert [(c["id"], c["columns"]) for c in script(debugger, "why")["causes"]] == [("feature-offset", ["x"])]


def test_collinear_and_constant_columns_are_named(script, csv):
    debugger = Debugger(csv(x=X, twice=2 * X, same=0 * X + 1, other=[1, 0, 0, 1], y=Y))
    causes = {cause["id"]: cause["columns"] for cause in script(debugger, "why")["causes"]}
    assert causes == {"collinear": ["x", "twice"], "constant-feature": ["same"]}
    assert script(debugger, "continue")["status"] == "converged"


def test_scaling_cannot_cure_nearly_collinear_columns(script, csv):
    a, b, c = np.random.default_rng(0).normal(size=(3, 50))
    why = script(csv(a=a, b=a + b / 200, c=c, y=a + b + c), "why", scale=True)
    assert [(cause["id"], sorted(cause["columns"])) for cause in why["causes"]] == [("collinear", ["a", "b"])]
    assert any(fix["changes_optimum"] for fix in why["fixes"])


@pytest.mark.parametrize(
    ("source", "setup", "cause"),
    [
        ("rent4", {"alpha": 1e-5}, "alpha-too-small"),
        ("rent4", {"alpha": 0.51478}, "alpha-too-large"),
        ("cancer", {"alpha": 1e-3}, "alpha-too-small"),
        ("cancer", {"alpha": 1000}, "alpha-too-large"),
        ("rent4", {"batch_size": 8}, "batch-noise"),
        ("rent4", {"batch_size": 1, "alpha": 0.45}, "alpha-too-large"),
        ("double-well", {}, "local-minimum"),
        ("double-well", {"alpha": 1}, "alpha-too-large"),
        ("saddle", {}, "saddle"),
    ],
)
def test_each_cause_and_that_its_best_fix_works(script, source, setup, cause):
    debugger = Debugger(source, **setup)
    why = script(debugger, "step 3", "why")
    assert ids(why) == [cause]
    start = script(debugger, "fix")["step"]
    end = script(debugger, "continue")
    assert (end["status"], end["step"] - start) == (
        "converged",
        pytest.approx(why["fixes"][0]["steps_to_converge"], abs=1),
    )
    assert ids(script(debugger, "why")) == []
    assert script(debugger, "switch 1")["step"] == 3


@pytest.mark.parametrize("seed", range(25))
def test_the_forecast_is_exact(seed):
    rng = np.random.default_rng(seed)
    width = rng.integers(1, 6)
    x = rng.normal(rng.uniform(-3, 3, width), rng.uniform(0.2, 5, width), (rng.integers(3, 80), width))
    descent = Descent(x, x.sum(axis=1) + rng.normal(5, 1, len(x)), l2=0.1 * (seed % 3 == 0), bias=seed % 4 > 0)
    descent.set(alpha=descent.model.curvature.limit * rng.choice([0.05, 0.5, 0.999]))
    descent.step(seed)
    outlook = forecast(descent)
    assert outlook.exact
    assert descent.proceed().step - seed == pytest.approx(outlook.steps, rel=1e-3, abs=1)


def test_a_trillion_steps_are_foreseen_and_so_is_rounding():
    outlook = forecast(Descent(X, Y, alpha=1e-11))
    assert (1e12 < outlook.steps < 1e13, outlook.exact, outlook.ending) == (True, False, "rounding")


def test_other_optimizers_do_not_get_plain_descents_limit(script):
    plain, adam, momentum = (script("rent4", "why", optimizer=name) for name in ("gd", "adam", "momentum"))
    assert (adam["alpha_limit"], adam["exact"], momentum["exact"]) == (None, False, False)
    assert momentum["alpha_limit"] == pytest.approx(1.9 * plain["alpha_limit"])


@pytest.mark.parametrize("seed", range(40))
def test_a_forecast_near_rounding_is_right_or_not_called_exact(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(5, 3)) * [5, 1, 2]
    descent = Descent(x, x.sum(axis=1) + rng.normal(size=5) + 10 ** rng.uniform(5, 8))
    outlook, state = forecast(descent), descent.proceed(10**6)
    assert not outlook.exact or (state.status, state.step) == ("converged", pytest.approx(outlook.steps, rel=0.01))


@pytest.mark.parametrize(
    ("source", "setup"),
    [
        (None, {"formula": "-w**2"}),
        (None, {"formula": "log(w)"}),
        (None, {"formula": "max(w, 0)"}),
        ("line", {"cost": "mae"}),
        ("rent4", {"optimizer": "rmsprop"}),
    ],
)
def test_alpha_is_not_blamed_for_what_it_cannot_cure(script, source, setup):
    why = script(source, "continue", "why", **setup)
    assert (ids(why), why["fixes"]) == ([], [])
