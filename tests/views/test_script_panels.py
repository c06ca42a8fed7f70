"""The panels and replies of a script's run."""

import numpy as np
import pytest
from views.cases import Screen
from views.fake_script import BOTTOM, STEPS, TEXT, opened

from gdtui import InputError
from gdtui.debugger.commands.registry import Reply
from gdtui.views import replies
from gdtui.views.scene import FrameCache, Scene
from gdtui.views.script.slices import Place, Slices
from gdtui.views.script.syntax import highlighted
from gdtui.views.theme import Ink


def text(screen, name, *size):
    return "\n".join(screen.draw(name, *size).lines())


def test_colours_keep_the_text_and_its_line_numbers():
    source = highlighted(TEXT)
    assert ["".join(part for part, _ in source.line(k + 1)) for k in range(source.count)] == TEXT.splitlines()
    assert source.line(3) == [('By gradient descent."""', Ink.GOOD)]
    assert {("for", Ink.OTHER), ("60", Ink.SECOND)} <= set(source.line(9))
    odd = highlighted("\n\x0c\r\n\tx = '\u2028'\r\n%magic $")
    assert (odd.count, odd.line(3)[0][0]) == (4, "    x = ")


@pytest.mark.parametrize("size", [(80, 7), (80, 40)], ids=str)
def test_the_source_shows_the_line_its_variables_and_the_prints_as_text(size):
    shown = text(Screen(opened(), "step 2"), "source", *size)
    parts = ("fit.py, line 12", "▸12      slope -=", "0.25", "(50,)", "step 2", r"loss 2 \x1b[31m", "[bold]how")
    assert [part for part in parts if part not in shown] == []


def test_an_exception_stands_under_its_line_and_a_long_line_is_folded():
    screen = Screen(opened())
    screen.debugger.descent.timeline.exception = "ValueError: no"
    lines = screen.draw("source", 36, 9).lines()
    at = next(k for k, line in enumerate(lines) if "▸12" in line)
    assert "error * X)" in lines[at + 1] and "ValueError: no" in lines[at + 2]


def test_the_source_holds_still_from_line_to_line():
    screen, tops = Screen(opened()), set()
    screen.debugger.descent.timeline.text = TEXT + "pass\n" * 100
    for screen.debugger.workspace.display.phase in range(-2, 9):
        tops.add(screen.draw("source", 80, 34).lines()[1])
    assert len(tops) == 1


@pytest.mark.parametrize("source", ["", "x = '" + "界é\x07" * 5000, "\n" * 11], ids=["empty", "long", "blank"])
def test_any_source_fits_any_room(source):
    screen = Screen(opened(), "step")
    screen.debugger.descent.timeline.text, screen.debugger.descent.timeline.exception = source, source
    for size in ((0, 0), (5, 2), (12, 3), (30, 5), (30, 14), (200, 60)):
        assert all(line.isprintable() for line in screen.draw("source", *size).lines())


def test_a_sparse_cost_says_which_step_it_is_from():
    screen = Screen(opened(cost_every=10))
    assert "not computed yet" in text(screen, "cost", 30, 5)
    screen.run("step 14")
    assert all(part in text(screen, "cost", 30, 5) for part in ("1.074", "▼ 85%", "cost at step 11"))
    assert "●" in text(screen, "view cost")


def test_without_a_cost_the_size_of_the_move_stands_in():
    screen = Screen(opened(cost_every=0), "step")
    assert f"{0.2 * 0.8 * np.hypot(*BOTTOM):#.4}" in text(screen, "cost", 25, 5)
    assert "Size of the move by step" in text(screen, "view cost")
    assert "Implied bowl" in text(screen, "view bowl")
    screen.run("continue")
    assert "stay" not in text(screen, "parameters")


def test_many_parameters_are_shown_by_the_block():
    screen = Screen(opened(layers=[(30, 40), (40,)]), "choose W1[2,3]")
    rows = [line.strip("│▸ ").split() for line in screen.draw("parameters", 120, 7).lines()[2:-1]]
    assert [row[0] for row in rows] == ["slope", "offset", "W1", "W2"]
    assert rows[2][1:4] == ["30x40", "1,200", "34.64"]


@pytest.mark.parametrize("cost_every", [0, 1])
def test_a_large_models_path_holds_only_the_parameters_near_the_chosen_one(cost_every):
    screen = Screen(opened(cost_every, layers=[(110, 100)]), "step 5", "choose W1[109,99]")
    assert Scene(screen.debugger.workspace, FrameCache()).path.theta.shape[1] < 100
    assert "W1[109,99]" in text(screen, "view history") and "●W1[109,99]" in text(screen, "view parameters")
    assert "●" in text(screen, "view cost")


def test_the_bowl_finds_a_far_bottom_and_is_measured_once():
    timeline, slices = opened().descent.timeline, Slices()
    found = slices.get(Place(timeline, 0, 0), np.zeros(2), reach=0.01)
    assert found.bottom == pytest.approx(BOTTOM[0]) and found.x.holds(0)
    assert slices.get(Place(timeline, 0, 0), np.zeros(2), reach=0.01) is found
    assert slices.get(Place(timeline, 0, 1), np.array([0.6, -0.2]), reach=1).x == found.x
    assert timeline.asked == [0, 0, 1]


def test_a_bowl_that_cannot_be_had_says_why():
    screen = Screen(opened())
    screen.debugger.descent.timeline.failure = InputError("the script differs")
    assert "No bowl: the script differs" in text(screen, "view bowl")


@pytest.mark.parametrize("cost_every", [0, 1, 10])
def test_every_view_survives_an_explosion(cost_every):
    with np.errstate(all="ignore"):
        screen = Screen(opened(cost_every, alpha=1e20))
        for step in (0, 7, 8, 15, 16, 17, STEPS, 1):
            screen.run(f"goto {step}")
            for name in ("cost", "parameters", *(f"view {view}" for view in screen.debugger.workspace.views)):
                screen.draw(name)


def test_a_state_in_text_has_the_prints_the_line_and_any_watch():
    debugger = opened()
    source = {"place": "fit.py, line 12", "text": "  w -= g", "printed": ["hi\x07"], "exception": "KeyError: 1"}
    source["variables"] = [{"name": "g", "shape": "(2,)", "value": "[1, 2]"}]
    data = debugger.execute("state").data | {"source": source, "watches": {"X.shape": [50, 3], "kind": "sgd"}}
    lines = replies.lines(Reply("state", data), debugger.workspace, 80)
    assert lines[0] == r"printed: hi\x07"
    assert lines[2:5] == ["fit.py, line 12:  w -= g", "  g (2,) = [1, 2]", "raises KeyError: 1"]
    assert {"cost 11", "X.shape = [50, 3]", "kind = sgd"} <= set(lines)


def test_loops_are_a_table():
    loops = [{"number": 1, "place": "a.py, line 3", "line": 3, "parameters": ["w", "b"], "current": True}]
    lines = replies.lines(Reply("loops", {"loops": loops}), opened().workspace, 80)
    assert lines == ["loop  where         parameters", "  *1  a.py, line 3  w and b"]
