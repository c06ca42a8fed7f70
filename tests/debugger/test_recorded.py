"""Moves, breakpoints, plots and saving, on a timeline that is only a list of steps."""

import json

import numpy as np
import pytest

from gdtui import Debugger, InputError
from gdtui.debugger.commands.registry import COMMANDS
from gdtui.debugger.origin import Origin
from gdtui.engine.run import Run
from gdtui.engine.timelines.recorded import Recorded
from gdtui.tui import DebuggerApp, headless
from gdtui.views import replies

# The cost is the sum of the squares, and alpha shrinks at every step.
STEPS, layer, offset = [], np.array([[4.0, -2], [1, 3]]), 5.0
for k in range(30):
    alpha = 0.2 / (1 + k)
    STEPS.append(
        {
            "parameters": {"layer": layer, "offset": offset},
            "gradient": {"layer": 2 * layer, "offset": 2 * offset},
            "cost": (layer**2).sum() + offset**2,
            "alpha": alpha,
        }
    )
    layer, offset = layer - alpha * 2 * layer, offset - alpha * 2 * offset


def recorded(steps=STEPS):
    debugger = Debugger("line")
    debugger.workspace.add(Run(Recorded.from_steps(steps)), Origin("a list"))
    return debugger


def test_moves_give_each_step_as_it_was_recorded(script):
    debugger = recorded()
    for line, k in [("step 7", 7), ("back 2", 5), ("goto 20", 20), ("epoch", 21), ("step 99", 29), ("reverse", 0)]:
        state = script(debugger, line)
        assert (state["step"], state["alpha"], state["cost"]) == (k, STEPS[k]["alpha"], STEPS[k]["cost"])
        assert state["parameters"]["layer"] == {
            "shape": [2, 2],
            "value": STEPS[k]["parameters"]["layer"].tolist(),
            "gradient": STEPS[k]["gradient"]["layer"].tolist(),
            "norm": pytest.approx(np.linalg.norm(STEPS[k]["parameters"]["layer"])),
            "gradient_norm": pytest.approx(np.linalg.norm(STEPS[k]["gradient"]["layer"])),
        }
    assert script(debugger, "continue")["stopped"] == "end"


def test_breakpoints_watches_and_history_know_the_blocks(script):
    debugger = recorded()
    first = next(k for k, step in enumerate(STEPS) if step["parameters"]["layer"][1, 1] < 1)
    state = script(debugger, "break layer[1, 1] < 1 and alpha > 0.02", "watch doffset / offset", "continue")
    assert (state["step"], state["watches"]) == (first, {"doffset / offset": 2})
    assert script(debugger, "goto 25", "reverse")["step"] == 8
    rows = script(debugger, "history")["history"]
    assert [(row["alpha"], row["layer[0,1]"]) for row in rows] == [
        (step["alpha"], step["parameters"]["layer"][0, 1]) for step in STEPS[:9]
    ]


def test_the_screen_plots_it_and_leaves_out_what_needs_a_cost_function():
    shown = headless.text_of(headless.press(DebuggerApp(recorded()), ["s", "down"], (160, 50)))
    assert all(part in shown for part in ("cost by step", "Parameters by step", "History", "▸layer[0,1]"))
    assert "layer[0,1] := -1.2 − 0.1 × (-2.4) = -0.96" in shown
    assert "Cost bowl" not in shown and "Contours" not in shown


def test_it_is_saved_whole_beside_a_replayed_run(script, tmp_path):
    debugger = recorded()
    before = script(debugger, "step 4", f"save {tmp_path / 'work'}", "state")
    again = Debugger(tmp_path / "work.gdtui")
    assert script(again, "state") == before
    assert script(again, "continue", "history") == script(debugger, "continue", "history")
    assert script(again, "switch 1", "step") == script("line", "step")


def test_continue_stops_where_it_diverges_and_before_it_is_not_finite(script):
    debugger = recorded([{"parameters": {"x": x}, "cost": x * x} for x in (1, -10, 100, -1000, 1e4, np.nan)])
    stops = [script(debugger, "continue") for _ in range(3)]
    assert [(state["step"], state["stopped"]) for state in stops] == [(2, "diverging"), (4, "exploded"), (5, "end")]


@pytest.mark.parametrize("name", sorted(set(COMMANDS) - {"save", "export"}))
@pytest.mark.parametrize("steps", [STEPS, [{"parameters": {"x": 1}}]], ids=["whole", "bare"])
def test_every_command_answers_or_says_why_not(name, steps):
    debugger = recorded(steps)
    for argument in ("", "1"):
        try:
            reply = debugger.execute(f"{name} {argument}")
        except InputError as error:
            assert str(error).isprintable()
        else:
            assert isinstance(json.loads(reply.json()), dict)
            assert "nan" not in " ".join(replies.lines(reply, debugger.workspace, 80)).split()
