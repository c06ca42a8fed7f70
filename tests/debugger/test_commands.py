import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gdtui import Debugger, InputError
from gdtui.debugger.commands.registry import COMMANDS
from gdtui.views import replies


def test_the_bowl_of_lesson_b(script):
    half = [74.66667, 54.85714, 38.09524, 24.38095, 13.71429, 6.09524, 1.52381]
    assert script("line", "bowl -3 5 15")["mse"] == pytest.approx([*half, 0, *half[::-1]], abs=1e-5)
    assert script("line", "bowl 0 3 4")["mse"] == [
        pytest.approx(14 / 3),
        0,
        pytest.approx(14 / 3),
        pytest.approx(56 / 3),
    ]


@pytest.mark.parametrize(
    ("k", "mse", "w"),
    [
        (0, 479206.3125, -232.148300),
        (10, 100776.1797, -105.556763),
        (20, 21193.1348, -47.504101),
        (50, 197.2708, -3.075305),
        (100, 0.2477, 1.570495),
        (150, 0.1667, 1.664716),
        (290, 0.1667, 1.666666),
    ],
)
def test_the_descent_of_lesson_b(script, k, mse, w):
    debugger = Debugger("far-start")
    assert script(debugger, f"goto {k}")["mse"] == pytest.approx(mse, rel=2e-6, abs=1e-4)
    assert script(debugger, "step")["w"] == pytest.approx([w], rel=2e-6)


def test_snapshot_of_the_state(script, snapshot):
    state = json.dumps(script("rent", "step 2"))
    assert json.loads(state, parse_float=lambda text: float(f"{float(text):.9g}")) == snapshot


def test_long_steps_have_the_bits_of_short_ones(script):
    assert script("rent", "step 300000") == script("rent", *["step"] * 300, *["step 999"] * 300)


def test_breakpoints_say_which_one_stopped_the_run(script):
    debugger = Debugger("line")
    state = script(debugger, "break step == 9", "break mse < 1", "continue")
    assert (state["step"], state["breakpoint"]) == (4, {"number": 2, "condition": "mse < 1"})
    assert script(debugger, "delete 2", "continue")["step"] == 9
    assert script(debugger, "continue")["status"] == "converged"
    assert [script(debugger, "reverse")["step"] for _ in range(2)] == [9, 0]


def test_continue_gives_up_and_says_so(script):
    state = script("rent", "continue 50")
    assert (state["step"], state["stopped"], state["message"]) == (50, "limit", "Stopped after 50 steps.")


def test_phases_add_up_to_a_step_and_undo_it(script):
    debugger = Debugger("line")
    phases = [script(debugger, "phase") for _ in range(5)]
    assert [(p["phase"], p["step"]) for p in phases] == [
        ("predict", 0),
        ("errors", 0),
        ("cost", 0),
        ("gradient", 0),
        ("update", 1),
    ]
    rows = phases[3]["whiteboard"]["rows"]
    assert [(row["prediction"], row["error"]) for row in rows] == [(5, 4), (10, 8), (15, 12)]
    assert np.mean([row["pull"] for row in rows]) == pytest.approx(phases[3]["dw"][0])
    assert [script(debugger, "phase back") for _ in range(4)] == phases[3::-1]


def test_print_watch_and_assert(script):
    debugger = Debugger("line")
    assert script(debugger, "print w * 2")["value"] == 10
    assert script(debugger, "print prev_cost")["value"] is None
    assert script(debugger, "watch cost < prev_cost", "step")["watches"] == {"cost < prev_cost": True}
    assert [debugger.execute(f"assert step == {n}").failed for n in (1, 2)] == [False, True]


def test_an_empty_line_repeats_the_last_move(script):
    assert script("rent", "step 3", "state", "", "")["step"] == 9


def test_reset_keeps_the_settings_and_the_old_run(script):
    debugger = Debugger("rent", start_w=2, start_b=10)
    state = script(debugger, "step 5", "scale on", "alpha 0.1", "step", "reset")
    assert (state["step"], state["alpha"], state["scaled"]) == (0, 0.1, True)
    assert state["original_units"] == {"w": [pytest.approx(2)], "b": pytest.approx(10)}
    runs = script(debugger, "runs")["runs"]
    assert [(run["step"], run["differs"]) for run in runs] == [
        (6, "alpha 0.0002, scale off; at 5: alpha 0.1, scale on"),
        (0, "alpha 0.1, scale on"),
    ]


def test_set_takes_parameters_columns_and_options(script):
    state = script("rent4", "set w 1 2 3 4", "set w[1]=7", "set Metro_km 9", "set b -1", "set optimizer adam")
    assert (state["w"], state["b"], state["optimizer"]) == ([1, 7, 9, 4], -1, "adam")
    assert script("rent", "set features xonalar,mebel")["features"] == ["xonalar", "mebel"]
    assert script("rent4", "drop mebel")["features"] == ["xonalar", "maydon_m2", "metro_km"]
    assert script("rent", "set formula w**2")["cost"] == 1


def test_alpha_moves_along_one_two_five(script):
    debugger = Debugger("rent", alpha=0.3)
    assert [script(debugger, f"alpha {way}")["alpha"] for way in ("up", "up", "down", "down")] == [0.5, 1, 0.5, 0.2]


def test_an_examples_alpha_gives_way_when_it_would_diverge(script):
    assert script("rent4", "state", batch_size=64)["alpha"] == 0.1
    for setup in ({"scale": False}, {"batch_size": 1}):
        assert script("rent4", "step 2000", **setup)["mse"] < 30_000


def test_sweeps_start_alike_and_can_be_entered(script):
    debugger = Debugger("line")
    runs = script(debugger, "step 7", "sweep alpha 0.001 0.1 0.5 steps 100")["runs"]
    assert [run["verdict"] for run in runs] == ["too slow", "converged", "exploded"]
    assert runs[0]["gap"] == pytest.approx(runs[0]["cost"])
    assert script(debugger, "switch 2")["w"] == runs[0]["w"] == script("line", "step 100", alpha=0.001)["w"]


@pytest.mark.parametrize("setting", ["alpha", "optimizer", "batch-size", "start-w"])
def test_sweeps_choose_their_own_values(script, setting):
    assert len({run["cost"] for run in script("rent4", f"sweep {setting} steps 5")["runs"]}) >= 4


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("stpe", "'stpe'; did you mean 'step'"),
        ("alpha 0", "above 0"),
        ("alpha -0.1", "did you mean 0.1"),
        ("alpha nan", "'nan'"),
        ("alpha bset", "did you mean 'best'"),
        ("step 1.5", "whole number"),
        ("set optimiser adam", "did you mean 'optimizer'"),
        ("set features maydon", "did you mean 'maydon_m2'"),
        ("set cost logistic", "two values"),
        ("set w 1e300", "not a finite"),
        ("break w[3] > 1", "unknown name 'w\\[3\\]'"),
        ("sweep alpha 0.1 -1", "above 0"),
        ("switch 9", "at most 1"),
        ("open nothing.csv", "nothing.csv"),
        ("state now", "takes nothing"),
        ("goto", "goto N"),
    ],
)
def test_bad_input_names_the_fault_and_changes_nothing(script, line, message):
    debugger = Debugger("rent")
    before = script(debugger, "step 3", "state"), script(debugger, "runs")
    with pytest.raises(InputError, match=message):
        debugger.execute(line)
    assert (script(debugger, "state"), script(debugger, "runs")) == before


WORDS = ["0", "1", "-1", "3", "0.5", "1e300", "1e-320", "nan", "w", "b", "w[1]", *"=,'\"-\x1bé"]
WORDS += ["on", "off", "best", "back", "steps", "all", "alpha", "cost", "mae", "l1", "start-w", "next"]


@settings(max_examples=400)
@given(
    st.sampled_from(["line", "himmelblau"]),
    st.sampled_from(sorted(set(COMMANDS) - {"save", "export"})),
    st.lists(st.sampled_from(WORDS), max_size=4),
)
def test_any_command_gives_a_result_or_one_clear_line(source, name, words):
    debugger = Debugger(source)
    try:
        reply = debugger.execute(" ".join([name, *words]))
    except InputError as error:
        assert str(error).isprintable()
    else:
        assert isinstance(json.loads(reply.json()), dict)
        assert "nan" not in " ".join(replies.lines(reply, debugger.workspace, 80)).split()


def test_completion():
    debugger = Debugger("rent")
    assert debugger.complete("sw") == ["sweep", "switch"]
    assert debugger.complete("break abs(gr") == ["break abs(grad_norm"]


def test_a_sweep_never_calls_too_large_an_alpha_too_slow(script):
    assert script("rent4", "sweep alpha 1e12", optimizer="adam")["runs"][0]["verdict"] == "exploded"
    assert script("rent4", "sweep alpha 0.15 steps 2000", batch_size=1)["runs"][0]["verdict"] == "stalled"


@pytest.mark.parametrize("name", ["h", "w", "b", "w0", "W", "w[0]"])
def test_drop_means_the_column_of_that_name(script, csv, name):
    names = ["h", "w", "b", "w0", "W", "w[0]"]
    columns = dict(zip([*names, "y"], np.random.default_rng(0).normal(size=(7, 9)), strict=True))
    assert script(csv(**columns), f"drop {name}")["features"] == [other for other in names if other != name]


def test_a_column_named_like_a_parameter(script, csv):
    debugger = Debugger(csv(h=[1, 2, 4, 3], w=[2, 1, 1, 5], b=[0, 1, 0, 3], y=[1, 2, 3, 5]))
    assert script(debugger, "choose w")["parameter"] == "w[1]"
    state = script(debugger, "set b 7")
    assert (state["w"], state["b"], state["message"]) == ([0, 0, 0], 7, "The weight of the column 'b' is w[2].")


def test_continue_on_mae_ends_near_the_bottom_without_creeping_on(script):
    debugger = Debugger("rent", cost="mae")
    reply = script(debugger, "continue")
    assert reply["status"] == "stalled"
    assert reply["cost"] < 1.001 * script(debugger, "why")["lowest"]


def test_continue_gives_up_early_when_the_forecast_is_hopeless(script, csv, monkeypatch):
    monkeypatch.setattr("gdtui.debugger.commands.move.HOPELESS", 100_000)
    table = csv(x=[1e6, 2e6, 3e6, 4e6], y=[5, 7, 8, 11])
    reply = script(table, "continue")
    assert reply["step"] < 100_000
    assert "Gave up" in reply["message"]
    assert script(table, "break step == 200000", "continue")["step"] == 200_000


def test_two_text_classes_in_a_column_with_a_targets_name_are_the_default(script, csv):
    table = csv(a=[1, 2, 3, 4], Label=["cat", "dog", "cat", "dog"], b=[0, 1, 1, 0])
    assert (script(table, "state", cost="logistic")["target"], script(table, "state")["target"]) == ("Label", "b")
    table = csv(a=[1, 2, 3, 4], Label=["x", "y", "z", "x"], b=[0, 1, 1, 0])
    assert script(table, "state", cost="logistic")["target"] == "b"
