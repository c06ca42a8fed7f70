"""The Python API, and travel in time."""

import dataclasses
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from gdtui import Descent, InputError

X, Y = np.arange(1.0, 5), np.array([3.0, 5, 8, 9])


def test_states_are_frozen_and_observable():
    descent, seen = Descent(X, Y), []
    stop = descent.subscribe(seen.append)
    state = descent.step()
    descent.step(1_000_000)
    stop()
    descent.step()
    assert (seen[0], seen[-1].step) == (state, 1_000_001)
    assert 2 < len(seen) < 100
    with pytest.raises(dataclasses.FrozenInstanceError):
        state.b = 0


def test_it_needs_no_screen_and_no_heavy_library():
    code = "import sys, gdtui; gdtui.Descent([1, 2], [2, 4]).step(400); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"textual", "plotext", "pandas", "sklearn", "numba"} & set(loaded)


def test_pandas_in_and_out():
    frame = pd.DataFrame({"a": X, "note": list("abcd"), "y": Y})
    descent = Descent(frame, target="y", features=["a"], alpha=0.01)
    assert descent.step(5) == Descent(frame[["a"]], frame["y"], alpha=0.01).step(5)
    history = descent.history()
    assert history["step"].tolist() == list(range(6))
    assert history.iloc[-1][["w", "b", "mse"]].tolist() == [descent.state.w[0], descent.state.b, descent.state.mse]
    assert not history.attrs["thinned"]


def test_changing_the_arrays_afterwards_changes_nothing():
    x = X.copy()
    descent = Descent(x, Y, batch_size=2)
    x[:] = 0
    assert descent.step(9) == Descent(X, Y, batch_size=2).step(9)


@pytest.mark.parametrize(
    ("setup", "message"),
    [
        ({"alpha": 0}, "alpha must be a number above 0"),
        ({"alpha": float("nan")}, "alpha must"),
        ({"alpah": 1}, "did you mean 'alpha'"),
        ({"optimizer": "adma"}, "did you mean 'adam'"),
        ({"optimizer": "adam", "l1": 1}, "only with optimizer gd"),
        ({"cost": "logistic"}, "two values"),
        ({"start_w": [1, 2]}, "2 values"),
        ({"start_w": 1e200}, "not a finite number"),
        ({"batch_size": 0}, "1 or more"),
        ({"y": [1, 2, np.nan, 4]}, "row 2 of 'y' is nan"),
        ({"y": [1, 2]}, "shapes"),
    ],
)
def test_bad_input(setup, message):
    with pytest.raises(InputError, match=message):
        Descent(**{"X": X, "y": Y} | setup)


@pytest.mark.parametrize("setup", [{}, {"optimizer": "adam"}, {"batch_size": 3, "optimizer": "momentum"}])
def test_the_past_has_the_same_bits_across_edits(setup):
    descent = Descent(X + 20, Y, alpha=1e-5, **setup)
    seen = {}
    for edit in ({"alpha": 2e-5}, {"scale": True}, {"w": 3}, {}):
        seen |= {state.step: state for state in map(descent.step, (1, 6, 70_001, 299))}
        seen[descent.state.step] = descent.set(**edit)
    for step in [*reversed(seen), *seen]:
        assert descent.goto(step) == seen[step]
    assert len(descent.runs) == 1


def test_an_earlier_edit_keeps_the_old_future():
    descent = Descent(X, Y, alpha=0.01)
    future = descent.step(50)
    descent.goto(20)
    descent.set(alpha=0.05)
    assert descent.goto(50) != future
    descent.switch(1)
    assert descent.goto(50) == future


def test_epochs_in_both_directions():
    descent = Descent(X, Y, batch_size=3)
    descent.step(3)
    assert [descent.epoch(n).step for n in (1, 2, -1)] == [4, 8, 6]
    descent.step()
    assert descent.epoch(-1).step == 6
    descent.set(batch_size=1)
    assert [descent.epoch(n).step for n in (1, -2)] == [10, 4]


def test_a_long_run_keeps_little_but_its_early_steps_and_spikes():
    descent = Descent(X, Y, optimizer="adam", alpha=0.05)
    descent.step(200_000)
    costs = np.concatenate(
        [chunk.records.cost for chunk in descent.timeline.chunks(0, 200_000, descent.interrupt.check)]
    )
    kept = descent.history()
    assert kept.attrs["thinned"]
    assert kept["step"][:20].tolist() == list(range(20))
    assert kept["cost"][kept["step"] >= 4096].max() == costs[4096:].max() > costs[4096:].min() * (1 + 1e-6)
    tracemalloc.start()
    descent.step(10_000_000)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 10e6
    assert np.diff(descent.history()["step"]).max() < 0.005 * descent.state.step


def test_an_interruption_ends_at_a_valid_state():
    descent = Descent(X + 1000, Y)
    descent.subscribe(lambda state: state.step and descent.interrupt.set())
    state = descent.step(10**12)
    assert descent.stop.reason == "interrupted"
    assert state == Descent(X + 1000, Y).step(state.step)


@pytest.mark.parametrize("setup", [{"optimizer": "momentum"}, {"batch_size": 1}])
@pytest.mark.parametrize("condition", ["cost > prev_cost", "abs(dw) < 0.5 and step > 10", "w[0] > b * 2 and mse < 3"])
def test_breakpoints_stop_exactly_where_a_scan_says(setup, condition):
    descent = Descent(X, Y, alpha=0.01, **setup)
    descent.step(60)
    descent.set(alpha=0.005)
    descent.step(60)
    frame = descent.history().assign(prev_cost=lambda f: f["cost"].shift())
    expected = frame.query(condition.replace("w[0]", "w") + " and 0 < step < 120")["step"].tolist()
    assert len(expected) > 3
    assert [descent.reverse(condition).step for _ in expected] == expected[::-1]
    descent.goto(0)
    assert [descent.proceed(until=condition).step for _ in expected] == expected


FRAME = pd.DataFrame({"area": X, "price": Y})
DAYS = np.array(["2024-01-01", "NaT", "2024-01-03", "2024-01-04"], "datetime64[D]")


@pytest.mark.parametrize(
    ("setup", "message"),
    [
        ({"X": np.ma.masked_equal(X, 2), "y": Y}, "row 1 of 'x' is nan"),
        ({"X": X, "y": np.ma.masked_equal(Y, 8)}, "row 2 of 'y' is nan"),
        ({"X": list(np.ma.masked_equal(np.c_[X, Y], 5)), "y": Y}, "row 1 of 'x1' is nan"),
        ({"X": DAYS, "y": Y}, "row 1 of 'x' is nan"),
        ({"X": X, "y": pd.Series(DAYS - DAYS[0])}, "row 1 of 'y' is nan"),
        ({"X": X + 1j, "y": Y}, "only numbers"),
        ({"X": [[1, 2], [3]], "y": [1, 2]}, "only numbers"),
        ({"X": X}, "y is missing"),
        ({"X": np.c_[X, X**2], "y": Y, "gradient": lambda x, y, w, b: (1.0, 1.0)}, "dw of shape"),
        ({"X": X, "y": Y, "gradient": lambda x, y, w, b: (x[:, 0], 1.0)}, "dw of shape"),
        ({"X": X, "y": Y, "gradient": lambda x, y, w, b: (w, y)}, "one number for db"),
        ({"X": X, "y": Y, "gradient": lambda x, y, w, b: None}, "must return"),
        ({"X": X, "y": Y, "gradient": 3}, "must be a function"),
        ({"X": FRAME, "target": "price", "features": ["area", "price"]}, "both the target and a feature"),
        ({"X": FRAME, "y": np.log(FRAME["price"])}, "both have a 'price'"),
        ({"X": FRAME, "target": "price", "features": []}, "shapes"),
        ({"X": np.c_[X, Y], "y": Y, "features": ["a"]}, "X is not one"),
        *(({"formula": "w**2", name: Y}, f"takes no {name}") for name in ("X", "y", "target", "features", "gradient")),
    ],
)
def test_nothing_is_misread_or_ignored(setup, message):
    with pytest.raises(InputError, match=message):
        Descent(**setup)


@pytest.mark.parametrize("y", [FRAME["price"], FRAME[["price"]], Y])
def test_the_target_is_never_a_feature(y):
    assert Descent(FRAME, y).step(5) == Descent(FRAME, target="price", features="area").step(5) == Descent(X, Y).step(5)


def test_an_interruption_while_idle_does_nothing():
    descent = Descent(X, Y)
    descent.interrupt.set()
    assert descent.step(50).step == 50
    descent.interrupt.set()
    assert descent.proceed().status == "converged"
