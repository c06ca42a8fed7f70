"""`why` on networks, softmax, boosting, schedules and held-out rows."""

import numpy as np
import pandas as pd
import pytest

from gdtui import Debugger


def causes(answer):
    return [cause["id"] for cause in answer["causes"]]


@pytest.mark.parametrize(
    ("source", "setup", "steps", "cause"),
    [
        ("moons", {"start_w": 0.5, "activation": "tanh"}, 100, "symmetric-start"),
        ("moons", {"start_w": 0}, 0, "symmetric-start"),
        ("moons", {"alpha": 30}, 100, "dead-units"),
        ("moons", {"layers": [6] * 6, "activation": "sigmoid"}, 200, "vanishing-gradient"),
        ("moons", {"alpha": 1e-4}, 10, "alpha-too-small"),
        ("rent4", {"layers": 8, "alpha": 1}, 50, "alpha-too-large"),
        ("diabetes", {"layers": 8, "scale": False}, 0, "feature-scale"),
        ("moons", {"l2": 5}, 100, "penalty-too-large"),
        ("iris", {"l2": 0.01, "alpha": 1e-5}, 0, "alpha-too-small"),
        ("rent4", {"boost": 2, "alpha": 3}, 20, "alpha-too-large"),
        ("moons", {"schedule": "alpha * 0.5**step"}, 50, "alpha-collapsed"),
        ("rent4", {"schedule": "alpha * 0.5**step"}, 50, "alpha-collapsed"),
    ],
)
def test_a_cause_is_named_and_its_fix_does_what_it_says(script, source, setup, steps, cause):
    debugger = Debugger(source, **setup)
    answer = script(debugger, f"step {steps}", "why")
    fix = answer["fixes"][0]
    assert cause in causes(answer) and not answer["healthy"]
    assert script(debugger, "fix", f"step {fix['after']}")["cost"] == pytest.approx(fix["cost"], rel=1e-6)
    assert fix["cost"] < 0.8 * (answer["cost"] or np.inf)


@pytest.mark.parametrize(
    ("source", "setup"),
    [
        ("moons", {"validation": 0.3}),
        ("spiral", {}),
        ("diabetes", {"layers": 16}),
        ("iris", {"l2": 0.01}),
        ("rent4", {"boost": 3}),
        ("rent4", {"schedule": "alpha * 0.999**step"}),
        ("wave", {"degree": 3, "validation": 0.3}),
    ],
)
def test_a_sound_run_is_left_alone(script, source, setup):
    answer = script(source, "step 200", "why", **setup)
    assert (answer["healthy"], answer["causes"], answer["fixes"]) == (True, [], [])


@pytest.mark.parametrize(
    ("source", "setup", "steps"),
    [
        ("wave", {"degree": 12}, 5000),
        ("diabetes", {"boost": 4}, 150),
        ("diabetes", {"layers": "32", "optimizer": "adam"}, 2000),
    ],
)
def test_overfitting_is_named_and_each_fix_lowers_the_held_out_cost(script, source, setup, steps):
    debugger = Debugger(source, validation=0.3, **setup)
    before, answer = script(debugger, f"step {steps}"), script(debugger, "why")
    assert causes(answer) == ["overfitting"] and len(answer["fixes"]) > 1
    past = script(debugger, "history all")["history"]
    assert answer["best_step"] == min(past, key=lambda row: row["val_cost"])["step"]
    for number, fix in enumerate(answer["fixes"], 1):
        after = script(debugger, "switch 1", f"goto {steps}", f"fix {number}")
        assert after["val_cost"] == pytest.approx(fix["val_cost"]) and after["val_cost"] < before["val_cost"]


def test_an_unlucky_split_of_a_true_line_is_not_called_overfitting(script):
    for seed in range(60):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(rng.integers(50, 200), 3))
        frame = pd.DataFrame(x).assign(y=x @ [1, 0.2, 0] + rng.normal(size=len(x)))
        assert causes(script(frame, "continue", "why", validation=0.2, seed=seed)) == []


def test_separable_classes_have_no_optimum(script):
    answer = script("iris", "why")
    assert (answer["ending"], causes(answer)) == ("separable", ["separable"])
    assert script("iris", "fix", "continue")["status"] == "converged"
