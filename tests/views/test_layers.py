"""A network by the layer, against the same network in plain NumPy."""

import json

import numpy as np
import pytest
from numpy.linalg import norm
from views import fake_script
from views.cases import Screen
from views.fake_network import ALPHA, GRADIENTS, LOSSES, SHAPES, STEPS, VALIDATION, WEIGHTS, loss_and_gradient, opened

from gdtui import Debugger, InputError
from gdtui.debugger.saved.recording import Code, Log, Outline, Recording
from gdtui.debugger.saved.scripts import read_runs, write_code, write_run
from gdtui.debugger.workspace import Workspace
from gdtui.engine.layers import layers_at, unit_axis
from gdtui.engine.models.model import Model
from gdtui.engine.parameters import Parameters
from gdtui.engine.run import Run
from gdtui.scripts.measuring import statistics_in
from gdtui.scripts.recorder.source import Source
from gdtui.tui.app import DebuggerApp
from gdtui.tui.headless import press, text_of
from gdtui.views import replies
from gdtui.views.numbers.layers import abbreviated

HIDDEN = "hidden.weight"


def text(screen, name, *size):
    return "\n".join(screen.draw(name, *size).lines())


def data(debugger, *commands):
    return [debugger.execute(command) for command in commands][-1].plain


def test_the_figures_are_those_of_numpy():
    layers = data(opened(), "step 5", "layers")["layers"]
    assert [(layer["name"], tuple(layer["shape"])) for layer in layers] == list(SHAPES.items())
    for layer in layers:
        size, slope = norm(WEIGHTS[5][layer["name"]]), norm(GRADIENTS[5][layer["name"]])
        found = layer["norm"], layer["gradient_norm"], layer["update"]
        assert found == pytest.approx((size, slope, ALPHA * slope / size)) and not layer["estimated"]
    assert [layer["dead"] for layer in layers] == [0.25, None, 0]


def test_the_table_fits_a_small_screen_and_has_more_on_a_large_one():
    screen = Screen(opened(), "step 5")
    header, row = (line.strip("│▸ ").split() for line in screen.draw("parameters", 55, 6).lines()[1:3])
    size, slope = norm(WEIGHTS[5][HIDDEN]), norm(GRADIENTS[5][HIDDEN])
    assert header == ["shape", "|w|", "|grad|", "update", "dead"]
    assert row == [HIDDEN, "8x6", f"{size:#.3g}", f"{slope:#.3g}", f"{100 * ALPHA * slope / size:#.2g}%", "25%"]
    assert "rms grad" in text(screen, "parameters", 120, 6)


def test_the_screen_marks_estimates_and_never_waits_for_exact_figures():
    debugger = opened(sampled=True)
    debugger.workspace.on_screen = True
    screen, timeline = Screen(debugger, "step 5"), debugger.descent.timeline
    assert text(screen, "parameters", 55, 6).splitlines()[2].count("~") == 4
    assert "~" in text(screen, "cost", 25, 6)
    assert data(debugger, "state")["parameters"][HIDDEN]["norm"] is None and timeline.asked == []
    growth = norm(GRADIENTS[5][HIDDEN][:4, :3]) / norm(GRADIENTS[0][HIDDEN][:4, :3])
    assert layers_at(timeline, 5)[0].gradient_norm == (pytest.approx(growth * norm(GRADIENTS[0][HIDDEN])), False)
    assert data(debugger, "layers")["layers"][0]["estimated"] == ["update"]


def test_a_corner_without_a_gradient_does_not_make_its_layer_look_dead():
    timeline = opened(sampled=True).descent.timeline
    timeline.records.gradient[:, :12], timeline.records.theta[:, :12] = 0, 1
    layer = layers_at(timeline, 5)[0]
    assert layer.gradient_norm.value > 0 and layer.dead.value == 0.25 and np.isnan(layer.update.value)


def test_a_state_never_passes_a_corner_off_as_the_whole():
    debugger = opened(sampled=True)
    state = data(debugger, "step 5")
    block = state["parameters"][HIDDEN]
    assert (state["w"], state["dw"], block["value"], block["shape"]) == (None, None, None, [8, 6])
    assert block["norm"] == pytest.approx(norm(WEIGHTS[5][HIDDEN]))
    assert block["gradient_norm"] == pytest.approx(norm(GRADIENTS[5][HIDDEN]))
    whole = [norm([*map(norm, each.values())]) for each in GRADIENTS]
    assert data(debugger, "print grad_norm")["value"] == pytest.approx(whole[5])
    assert data(debugger, f"break grad_norm < {(whole[8] + whole[9]) / 2}", "continue")["step"] == 9


def test_gradients_from_before_the_backward_pass_are_not_taken_for_the_steps():
    parameters, gradient = Parameters.named({"w": (2,)}, wholes={"w": (9,)}), np.array([1.0, -2.0])
    own, stale = [[[[5, 4, 0]]], [3.0]], [[[[6, 9, 1]]], [2.5]]
    assert statistics_in([own], parameters, gradient) == [[5, 4, 0]]
    assert statistics_in([stale, own], parameters, gradient) == [[6, 4, 0]]
    assert np.isnan(statistics_in([stale, stale], parameters, gradient)[0]).tolist() == [False, True, True]
    assert statistics_in([{"error": "no"}], parameters, gradient) is None


def test_a_long_name_keeps_its_numbers():
    assert abbreviated("encoder.layers.10.linear1.weight", 17) == "e.l.10.linear1.w"
    assert abbreviated("encoder.layers.10.linear1.bias", 12) == "e.l.10.l1.b"


def test_a_numpy_network_may_keep_its_units_in_columns():
    assert unit_axis(Model(Parameters.named({"W1": (3, 8), "b1": (1, 8), "W2": (8, 2), "b2": (1, 2)}))) == -1
    assert unit_axis(Model(Parameters.named({"W1": (8, 3), "b1": (8, 1), "W2": (2, 8), "b2": (2, 1)}))) == 0


def test_a_layer_opens_to_its_numbers_and_a_histogram():
    debugger = opened()
    reply = debugger.execute(f"layer {HIDDEN}")
    counts, edges = np.histogram(WEIGHTS[0][HIDDEN], 20)
    assert reply.plain["histogram"] == {"counts": counts.tolist(), "edges": pytest.approx(edges)}
    assert reply.plain["value"] == WEIGHTS[0][HIDDEN].tolist() and reply.plain["corner"] is None
    lines = replies.lines(reply, debugger.workspace, 80)
    assert f"{WEIGHTS[0][HIDDEN][2, 1]:#.3g}" in lines[4]
    assert [k - 2 for k, line in enumerate(lines) if "dead" in line] == [1, 6]
    assert "only its 4x3 corner" in text(Screen(opened(sampled=True)), "view layer")
    with pytest.raises(InputError, match=HIDDEN):
        debugger.execute("layer hiden.weight")
    with pytest.raises(InputError, match="for a network"):
        Debugger("line").execute("layers")


def test_keys_choose_open_and_close_a_layer():
    debugger = opened()
    workspace, parameters = debugger.workspace, debugger.descent.model.parameters
    shown = text_of(press(DebuggerApp(debugger), ["down", "enter", "pageup", "pagedown", "down"], (80, 24)))
    assert "hidden.bias, 8" in shown
    assert parameters.symbol(workspace.parameter) == "hidden.bias[1]"
    debugger.execute("layer")
    assert workspace.view == "bowl"


def test_the_gradients_bars_follow_its_size():
    lines = Screen(opened(), f"step {STEPS}").draw("view gradients", 78, 6).lines()
    sizes = np.log10([[norm(each[name]) for each in GRADIENTS] for name in SHAPES])
    low, high = np.floor(sizes.min()), np.ceil(sizes.max())
    for line, row in zip(lines[1:], sizes, strict=False):
        bars = ["▁▂▃▄▅▆▇█".index(cell) + 1 for cell in line if cell in "▁▂▃▄▅▆▇█"]
        assert bars == np.ceil(8 * (row - low) / (high - low)).tolist()


def test_the_validation_loss_is_shown_and_stops_a_run():
    debugger = opened()
    assert "val_cost" not in data(debugger, "step 9")
    state = data(debugger, "break val_cost > 0", "continue")
    assert (state["step"], state["val_cost"]) == (10, VALIDATION[10])
    screen = Screen(debugger, "step 12")
    assert data(debugger, "state")["last_val_cost"] == {"step": 20, "value": VALIDATION[20]}
    assert all(part in text(screen, "cost", 30, 6) for part in (f"{VALIDATION[20]:#.4g}", "val at step 20"))
    assert "○ val" in text(screen, "view cost") and text(screen, "view cost").count("○") == 3


def test_nothing_is_said_of_a_validation_loss_that_is_never_computed():
    screen = Screen(opened(validates=False), f"step {STEPS}")
    told = json.dumps([list(data(screen.debugger, "state")), data(screen.debugger, "history")])
    assert "val" not in text(screen, "cost") + text(screen, "view cost") + told


def test_the_bowl_along_the_step(monkeypatch):
    monkeypatch.setattr(Workspace, "script", property(lambda workspace: workspace.descent.timeline))
    screen = Screen(opened(), "step 3", "along step")
    twice = loss_and_gradient({name: 2 * WEIGHTS[4][name] - WEIGHTS[3][name] for name in SHAPES})[0]
    assert data(screen.debugger, "bowl 0 2 3")["cost"] == pytest.approx([LOSSES[3], LOSSES[4], twice])
    assert all(part in text(screen, "view bowl") for part in ("along the step", "●", "○"))
    screen.run(f"goto {STEPS}")
    assert "no direction" in text(screen, "view bowl")
    with pytest.raises(InputError, match="only a corner"):
        opened(sampled=True).execute("along step")


def test_a_recording_keeps_its_shapes_statistics_and_validation_losses():
    debugger = opened(sampled=True)
    live, kept = debugger.descent.timeline, debugger.descent.timeline.to_save()[0]
    outline = Outline(kept.records.steps, kept.records.cost, kept.alpha, live.scores, live.statistics)
    code = Code({"net.py": Source("net.py", fake_script.TEXT)}, "net.py", 9, 12)
    recording = Recording(live.problem, kept, outline, (np.zeros(1, int),) * 2, code, Log("", STEPS, None, {}, []))
    saved = write_code(recording) | {"runs": [write_run(Run(recording), recording, False) | {"place": 0}]}
    again = read_runs(json.loads(json.dumps(saved, allow_nan=False)), debugger.workspace.origin, False)[0][0].timeline
    assert again.model.parameters == live.model.parameters and again.model.is_pytorch
    assert dict(zip(again.scores.steps, again.scores.values, strict=True)) == VALIDATION
    assert layers_at(again, 0)[0] == layers_at(live, 0)[0] and again.model.score_name == "val_cost"
    assert again.listing(3).variables[0].shape == "(8,6)"


@pytest.mark.parametrize("sampled", [False, True])
@pytest.mark.parametrize("value", [0.0, 1e300, np.inf, np.nan])
def test_any_numbers_fit_any_room(sampled, value):
    debugger = opened(sampled)
    records = debugger.descent.timeline.records
    records.theta[2:, ::2] = records.gradient[1:] = value
    with np.errstate(all="ignore"):
        screen = Screen(debugger, "step 2")
        for name in SHAPES:
            assert debugger.execute(f"layer {name}").json()
            for size in ((0, 0), (12, 3), (30, 5), (40, 18), (200, 60)):
                for panel in ("parameters", "cost", "view layer", "view gradients"):
                    screen.draw(panel, *size)
