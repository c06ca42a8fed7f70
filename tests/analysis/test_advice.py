"""One case of each kind of advice that takes more than the audit's tables."""

import numpy as np
import pytest
import textbook
from scipy.optimize import minimize

from gdtui import Debugger
from gdtui.analysis.markers import find_markers
from gdtui.engine.data import Data

RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=(4, 80))


def ids(why):
    return [cause["id"] for cause in why["causes"]]


def test_a_logistic_run_above_the_limit_at_its_optimum_cannot_settle(script, csv):
    x = 60 + 15 * NOISE[0]
    y = 1 * (NOISE[0] + NOISE[1] / 2 > 0)
    debugger = Debugger(csv(x=x, y=y), cost="logistic", alpha=0.05)
    best, design = script(debugger, "step 1000")["best"], np.c_[x, np.ones(80)]
    chance = 1 / (1 + np.exp(-design @ [*best["w"], best["b"]]))
    limit = 2 / np.linalg.eigvalsh(design.T * (chance * (1 - chance)) @ design / 80)[-1]
    why = script(debugger, "why")
    assert (why["ending"], ids(why)[0]) == ("unstable", "alpha-too-large")
    assert f"below {limit:.2g}" in why["outlook"]


def test_steps_that_land_back_on_the_start_are_too_large(script):
    why = script("rent", "why", cost="mae", alpha=1000)
    assert (ids(why)[0], why["near_bottom"]) == ("alpha-too-large", False)


def test_batches_are_not_blamed_for_a_small_alpha(script):
    assert ids(script("rent4", "why", optimizer="adam", batch_size=32, alpha=1e-4)) == ["alpha-too-small"]


def test_a_forecast_allows_for_the_edits_ahead(script):
    debugger = Debugger("rent", scale=True, alpha=1e-4)
    why = script(debugger, "step 100", "alpha 0.5", "step 5", "goto 50", "why")
    assert (why["steps_to_converge"], ids(why), script(debugger, "continue")["step"]) == (51, [], 101)
    why = script(debugger, "goto 100", "alpha 2", "step 5", "goto 50", "why")
    assert (why["ending"], why["fixes"][0]["commands"][0]) == ("diverging", "goto 100")
    assert script(debugger, "fix", "continue")["status"] == "converged"


def test_a_setting_that_the_optimizer_does_not_use_changes_nothing(script):
    setup = {"scale": True, "batch_size": 32}
    assert script("rent", "continue", momentum=0.999, **setup) == script("rent", "continue", **setup)


def test_a_column_that_separates_only_some_rows(script, csv):
    tutor = 1 * (np.arange(80) < 5)
    passed = np.maximum(tutor, NOISE[0] + NOISE[1] > 0)
    debugger = Debugger(csv(hours=NOISE[0], tutor=tutor, y=passed), cost="logistic")
    [cause] = script(debugger, "why")["causes"]
    assert (cause["id"], cause["columns"], "5 rows" in cause["message"]) == ("separable", ["tutor"], True)
    assert script(debugger, "fix", "continue")["status"] == "converged"


@pytest.mark.parametrize("cost", textbook.COSTS)
@pytest.mark.parametrize("penalty", [{"l1": 0.01}, {"l2": 0.01}, {"l1": 0.3, "l2": 0.1}])
def test_best_is_the_optimum_beside_a_huge_column(script, csv, cost, penalty):
    x, y = np.c_[NOISE[0], 5e6 + 1e6 * NOISE[1]], 1.0 * (NOISE[0] + NOISE[1] + NOISE[2] > 0)
    best = script(csv(a=x[:, 0], b=x[:, 1], y=y), "state", cost=cost, **penalty)["best"]

    def at(point):
        return textbook.cost_of(x, y, point[:2] / [1, 1e6], point[2], cost, **penalty)

    start = np.array([best["w"][0], 1e6 * best["w"][1], best["b"]])
    assert best["cost"] == pytest.approx(at(start), rel=1e-9)
    assert best["cost"] <= minimize(at, start + 0.1, method="Nelder-Mead", tol=1e-10).fun + 1e-8


def test_dead_units(script, tmp_path):
    (tmp_path / "net.py").write_text(
        "import numpy as np\nx = np.linspace(0, 1, 9)\nstart = [0.5, -3.0, 1.0, 0.0]\nalpha = 0.2\n"
        "def cost(t):\n    return np.mean((t[2] * np.maximum(t[0] * x + t[1], 0) + t[3] - x) ** 2)\n"
    )
    debugger = Debugger(code=str(tmp_path / "net.py"))
    stuck, why = script(debugger, "continue"), script(debugger, "why")
    assert (ids(why), why["causes"][0]["message"][:10]) == (["dead-units"], "3 of the 4")
    assert script(debugger, "fix", "step 300")["cost"] < stuck["cost"] / 2


def test_a_marker_is_told_on_opening_and_its_fix_drops_those_rows(script, csv):
    x, y = NOISE[0], np.where(np.arange(80) % 10, 3 + NOISE[0] + NOISE[1] / 5, -200)
    debugger = Debugger(csv(x=x, y=y))
    assert "-200 looks like a mark for a missing value, in 8 rows of 'y'" in debugger.workspace.warnings[0]
    assert ids(script(debugger, "why")) == ["missing-marker"]
    slope = script(debugger, "fix", "continue")["original_units"]["w"]
    assert slope == pytest.approx(np.polyfit(x[y > -200], y[y > -200], 1)[:1])


@pytest.mark.parametrize(
    ("column", "marker"),
    [
        ([*range(18, 70), -1, -1], -1),
        ([*range(-5, 30), -999], -999),
        ([*range(1, 40), 9999, 9999], 9999),
        ([*np.linspace(0, 3, 30), -99.9], -99.9),
        ([-1, -1, 0, 1, 2, 3, 4, 5], None),
        ([-1, 1] * 9, None),
        ([0] * 9 + [*range(500, 520)], None),
        ([1, 2, 5, 10, 20, 50, 1000, 1000], None),
        ([*range(1, 100), 99], None),
        ([*range(-300, 300, 50), -300], None),
        ([1.99, 2.99, 4.99, 9.99, 19.99, 49.99, 99.99], None),
    ],
)
def test_which_values_are_markers(column, marker):
    found = find_markers(Data(np.array(column, float), np.arange(len(column)) * 1.0))
    assert [each.value for each in found] == ([] if marker is None else [marker])


def test_a_run_too_long_to_finish_is_told_on_opening_with_its_cure(script):
    debugger = Debugger("diabetes")
    [note] = debugger.workspace.warnings
    cured = script(debugger, "fix", "continue")
    assert "about 1.2e9 steps" in note and f"about {cured['step']:,} steps: press f" in note
    assert Debugger("rent").workspace.warnings == []


def test_a_sweep_gives_each_optimizer_its_own_alpha(script):
    runs = script("rent4", "sweep optimizer")["runs"]
    assert len({run["alpha"] for run in runs}) >= 4
    assert max(run["gap"] / run["best"]["cost"] for run in runs) < 0.05


def test_code_starts_from_its_own_alpha_and_is_judged_like_ours(script, tmp_path):
    code = tmp_path / "mine.py"
    code.write_text(
        "alpha = 0.01\ndef gradient(X, y, w, b):\n"
        "    e = X @ w + b - y\n    return 2 * X.T @ e / len(y), 2 * e.mean()\n"
    )
    why = script("rent", "why", code=str(code))
    assert (why["alpha"], ids(why)[0]) == (0.01, "alpha-too-large")
    steps = [script("rent", "why", alpha=1e-4, **setup)["steps_to_converge"] for setup in ({}, {"code": str(code)})]
    assert steps[0] == steps[1]


def test_why_can_be_ended_at_any_point():
    for patience in (0, 3, 20, 60):
        debugger, checks = Debugger("cancer", scale=False), iter(range(10**6))
        interrupt = debugger.descent.interrupt
        interrupt.is_set = lambda checks=checks, patience=patience: next(checks) >= patience
        assert debugger.execute("why").plain["stopped"] == "interrupted"
        assert (debugger.descent.state.step, len(debugger.descent.runs)) == (0, 1)
