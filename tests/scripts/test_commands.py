"""The commands, on small scripts. What is expected comes from running the script plainly, or from a sum by hand."""

import json

import numpy as np
import pytest

from gdtui.errors import InputError
from gdtui.scripts import store

LINE = """\
import numpy as np
X = np.array([[1.0, 0], [1, 1], [1, 2], [1, 3]])
y = np.array([1.0, 3, 5, 7.5])
def error(t):
    r = X @ t - y
    return (r ** 2).mean() / 2
theta = np.zeros(2)
for i in range(300):
    loss = error(theta)
    grad = X.T @ (X @ theta - y) / 4
    theta = theta - 0.1 * grad
"""
BATCHES = """\
import numpy as np
rng = np.random.default_rng(0)
X = rng.normal(size=(20, 2))
y = X @ [1, 2] + rng.normal(size=20)
theta = np.zeros(2)
for epoch in range(80):
    for j in range(0, 20, 5):
        grad = X[j:j + 5].T @ (X[j:j + 5] @ theta - y[j:j + 5]) / 5
        theta -= 0.05 * grad
    loss = np.mean((X @ theta - y) ** 2) / 2
    print(epoch, loss)
"""
ROWS = """\
import numpy as np
xs = ORDER(np.random.default_rng(0).normal(size=300) ** 2)
xs[0] = 0.001
w = 0.0
for epoch in range(8):
    for x in xs:
        loss = np.mean((w * x - 3 * x) ** 2)
        grad = 2 * (w * x - 3 * x) * x
        w -= RATE * grad
        print(loss)
"""


def plainly(text):
    names = {}
    exec(text, names)
    return names


def theta_of(reply):
    return reply["parameters"]["theta"]["value"]


@pytest.mark.parametrize("text", [LINE, BATCHES], ids=["whole", "batches"])
def test_the_end_has_the_bits_of_a_plain_run(opened, script, text):
    debugger, names = opened(text), plainly(text)
    early = script(debugger, "step 3")
    end = script(debugger, "continue")
    assert (end["stopped"], theta_of(end)) == ("end", names["theta"].tolist())
    assert script(debugger, "print loss")["value"] == names["loss"]
    assert script(debugger, "print X.shape")["value"] == list(names["X"].shape)
    assert theta_of(script(debugger, "goto 4", "back")) == theta_of(early)
    assert [row["step"] for row in script(debugger, "history")["history"]] == [0, 1, 2, 3]
    assert script(debugger, "reset")["step"] == 0


def test_breakpoints_and_watches_use_the_scripts_variables(opened, script):
    debugger = opened(LINE)
    stop = script(debugger, "watch i * 2", "break i == 250", "continue")
    assert (stop["step"], stop["watches"]) == (250, {"i * 2": 500})
    assert script(debugger, "print theta[0]")["value"] == theta_of(stop)[0]
    assert script(debugger, "assert len(grad) == 2")["ok"]
    assert script(debugger, "break loss > 10", "reverse")["step"] == 0


def test_a_condition_that_cannot_hold_is_told(opened, script):
    debugger = opened(LINE)
    with pytest.raises(InputError, match=r"not a single truth value.*any"):
        script(debugger, "break grad > 0")
    with pytest.raises(InputError, match="IndexError"):
        script(debugger, "print X[9]")
    assert "IndexError" in script(debugger, "watch X[9]")["message"]
    assert "IndexError" in script(debugger, "break X[9, 0] > 1")["message"]
    assert "Breakpoint 1 cannot hold" in script(debugger, "continue")["message"]
    assert script(debugger, "goto 0", "break [1] * (i > 6) and i", "continue")["step"] == 7


def test_an_expression_cannot_spoil_later_ones(opened, script):
    debugger = opened(LINE)
    here = script(debugger, "step 5")
    with pytest.raises(InputError, match="SystemExit"):
        script(debugger, "print exit()")
    assert script(debugger, "print theta.fill(0)", "print theta")["value"] == theta_of(here)


def test_phase_runs_lines_into_functions_and_across_steps(opened, script):
    debugger = opened(LINE)

    def walk(command, count):
        return [(reply["step"], reply["line"]) for reply in (script(debugger, command) for _ in range(count))]

    assert walk("phase back", 4) == [(0, 10), (0, 6), (0, 5), (0, 9)]
    assert script(debugger, "phase back")["message"] == "This is the start."
    assert walk("phase", 2) == [(0, 5), (0, 6)]
    assert script(debugger, "print r")["value"] == [-1, -3, -5, -7.5]
    assert script(debugger, "print 2^3")["value"] == 8
    assert walk("phase", 4) == [(0, 10), (0, 11), (0, 8), (1, 9)]
    assert script(debugger, "continue", "phase")["message"] == "This is the end."
    assert walk("phase back", 2) == [(299, 8), (299, 11)]


@pytest.mark.parametrize("rate", ["0.1", "(0.1 if i < 9 else 0.05)"])
def test_alpha_gives_the_bits_of_the_script_edited_by_hand(opened, script, tmp_path, rate):
    text = LINE.replace("0.1 * grad", "rate * grad").replace("    grad =", f"    rate = {rate}\n    grad =")
    text = LINE if rate == "0.1" else text
    by_hand = plainly(text.replace("0.1", "0.025").replace("0.05", "0.0125"))
    assert theta_of(script(opened(text), "alpha 0.025", "continue")) == by_hand["theta"].tolist()
    assert (tmp_path / "train.py").read_text() == text


def test_sweep_and_reload_keep_the_old_runs(opened, script, tmp_path):
    debugger = opened(LINE)
    assert [run["verdict"] for run in script(debugger, "sweep alpha 0.01 5")["runs"]] == ["ended", "exploded"]
    (tmp_path / "train.py").write_text(LINE.replace("0.1", "0.2"))
    assert script(debugger, "reload")["alpha"] == 0.2
    assert len(debugger.descent.runs) == 4
    debugger.descent.switch(1)
    assert theta_of(script(debugger, "continue")) == plainly(LINE)["theta"].tolist()


@pytest.mark.parametrize(
    ("start", "name", "typed"),
    [
        ("w = 0", "w", "w"),
        ("global w; w = 0", "w", "w"),
        ("self.w = 0", "self.w", "self.w"),
        ("p = {'w': 0}", "p['w']", 'p["w"]'),
        ("w = [0, 0]", "w[1]", "w[1]"),
    ],
)
def test_set_reaches_a_parameter_wherever_it_is_kept(opened, script, start, name, typed):
    loop = f"  for i in range(9):\n   {name} -= 0.25 * ({name} - 1)\n"
    debugger = opened(f"class Model:\n def fit(self):\n  {start}\n{loop}Model().fit()")
    assert script(debugger, "step 2", f"set {typed} 5", "step", f"print {name} + i")["value"] == 4 + 3


def test_set_changes_neither_the_past_nor_keeps_the_old_cost(opened, script):
    debugger = opened(BATCHES)
    before = script(debugger, "goto 3")["parameters"]
    assert script(debugger, "step")["cost"]
    assert script(debugger, "set theta[0] 3")["cost"] is None
    assert script(debugger, "back")["parameters"] == before


def test_loops_and_arguments(gdtui, tmp_path):
    (tmp_path / "two.py").write_text(
        "import argparse\nparser = argparse.ArgumentParser()\nparser.add_argument('--n', type=int)\na = b = 1.0\n"
        "for i in range(5):\n a -= 0.1 * a\nfor i in range(parser.parse_args().n):\n b -= 0.2 * b\n"
    )
    done = gdtui("run", "two.py", "--json", "--loop", 7, "-c", "loops", "-c", "continue", "--", "--n", 12)
    loops, end = map(json.loads, done.stdout.splitlines())
    assert [(loop["line"], loop["current"]) for loop in loops["loops"]] == [(5, False), (7, True)]
    assert (end["step"], list(end["parameters"])) == (12, ["b"])


WITHOUT_COST = LINE.replace("    loss = error(theta)\n", "")
SPARSE = WITHOUT_COST + "    if i % 100 == 0:\n        print(error(theta))\n"


@pytest.mark.parametrize("text", [LINE, SPARSE, BATCHES, WITHOUT_COST], ids=["each", "sparse", "epochs", "none"])
def test_the_bowl_is_the_scripts_own_cost(opened, script, text):
    debugger, names = opened(text), plainly(text)
    other = theta_of(script(debugger, "step 3"))[1]
    costs = np.array([np.mean((names["X"] @ [w, other] - names["y"]) ** 2) / 2 for w in (-1, 0, 1, 2)])
    expected = costs - costs.min() if text == WITHOUT_COST else costs
    assert script(debugger, "bowl -1 2 4")["cost"] == pytest.approx(expected)


@pytest.mark.parametrize("step", [0, 7, 250])
def test_an_exception_stops_on_its_line(opened, script, step):
    debugger = opened(LINE.replace("    grad =", f"    z = 1 / ({step} - i)\n    grad ="))
    stop = script(debugger, "continue")
    assert (stop["stopped"], stop["step"], stop["line"]) == ("exception", step, 10)
    assert {"name": "i", "shape": "", "value": str(step)} in stop["source"]["variables"]
    assert script(debugger, "print i")["value"] == step
    assert script(debugger, "phase back")["line"] == 6
    assert script(debugger, "back")["step"] == max(step - 1, 0)


def test_the_first_nan_stops_on_its_line(opened, script):
    debugger = opened(LINE.replace("/ 4", "/ 4 * np.sqrt(4.5 - i)"))
    stop = script(debugger, "continue")
    assert (stop["stopped"], stop["step"], stop["line"]) == ("exploded", 5, 10)
    assert script(debugger, "back")["status"] == "descending"


def test_steps_that_are_no_longer_held_come_back_the_same(opened, script, monkeypatch):
    monkeypatch.setattr(store, "BUDGET", 50_000)
    debugger = opened("x = 5.0\nfor i in range(10**6):\n    x -= 1e-5 * x\n")
    early = script(debugger, "goto 700")["parameters"]
    for _ in range(6):
        script(debugger, "step 1000")
    assert debugger.descent.timeline.held(700) is None
    assert script(debugger, "goto 700")["parameters"] == early
    assert debugger.descent.timeline.held(600)


@pytest.mark.parametrize(
    ("order", "rate", "stopped"), [("np.array", 0.001, "end"), ("np.sort", 0.0001, "end"), ("np.array", 9, "diverging")]
)
def test_the_cost_of_one_row_may_rise_without_diverging(opened, script, order, rate, stopped):
    debugger = opened(ROWS.replace("ORDER", order).replace("RATE", str(rate)))
    assert debugger.descent.state.cost is not None
    assert script(debugger, "continue")["stopped"] == stopped


def test_too_large_a_rate_is_diverging_at_once(opened, script):
    stop = script(opened(LINE), "alpha 5", "continue")
    assert (stop["stopped"], stop["step"]) == ("diverging", 2)
