import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
from rich.cells import cell_len

from gdtui import Debugger
from gdtui.debugger.view_registry import all_views
from gdtui.figures import figure
from gdtui.tui import still
from gdtui.views.axes import Axis
from gdtui.views.canvas import Canvas
from gdtui.views.dashboard import Dashboard
from gdtui.views.plot import Plot, clipped
from gdtui.views.scene import FrameCache, Scene
from gdtui.views.theme import Ink


def screen(source, *lines, size=(80, 24), plain=False, **setup):
    debugger = Debugger(source, **setup)
    for line in lines:
        debugger.execute(line)
    return "\n".join(still.draw(Dashboard(plain=plain), debugger.workspace, size).whole().lines())


def test_figures():
    values = [1234567.8, 0.000123456, -2.5, 1e-5, 3e20, -0.0, 999.99999, None]
    assert [figure(x) for x in values] == ["1,234,568", "0.0001235", "-2.5", "1e-5", "3e20", "0", "1,000", "none"]


def test_lines_are_clipped_to_the_frame():
    path = np.array([[-1, 0.5], [0.5, 0.5], [0.5, 1e200], [np.nan, 0], [2, 2], [3, 2], [0.5, -1], [0.5, 2]])
    with np.errstate(all="ignore"):
        assert clipped(path).tolist() == [[[0, 0.5], [0.5, 0.5]], [[0.5, 0.5], [0.5, 1]], [[0.5, 0], [0.5, 1]]]


def test_values_that_would_abort_plotext_are_drawn_safely():
    code = """
import numpy as np
from gdtui.views.plot import Axis, Canvas, Ink, Plot
np.seterr(all="ignore")
canvas = Canvas.blank(40, 10)
for y in (np.nan, np.inf, -np.inf, 1e8, -1e308):
    Plot(canvas, Axis(0, 4), Axis(0, 4)).line([0, 1, 2, y, 4], [0, y, 2, 3, 1], Ink.CURVE)
print("survived")
"""
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60).stdout == "survived\n"
    )


def test_marks_land_on_plotexts_lines():
    plot = Plot(Canvas.blank(50, 16), Axis(0, 1), Axis(0, 1))
    xs = np.linspace(0, 1, 30)
    plot.line(xs, xs**2, Ink.CURVE)
    line = plot.area.inks == Ink.CURVE
    plot.marks(xs, xs**2, "o", Ink.BALL)
    assert line[plot.area.inks == Ink.BALL].all()


def test_the_bowls_axes_hold_still_while_the_ball_moves():
    debugger, memory, seen = Debugger("far-start"), FrameCache(), []
    for _ in range(100):
        all_views()["bowl"].draw(canvas := Canvas.blank(46, 15), Scene(debugger.workspace, memory))
        lines = canvas.lines()
        seen.append((lines[-2], [line[:8] for line in lines[1:-2]]))
        debugger.execute("step")
    assert 1 <= sum(a != b for a, b in pairwise(seen)) <= 2


def test_changes_turn_one_frame_into_the_next():
    debugger, dashboard = Debugger("rent4"), Dashboard()
    old = still.draw(dashboard, debugger.workspace, (120, 40)).whole()
    debugger.execute("step")
    new = still.draw(dashboard, debugger.workspace, (120, 40)).whole()
    changes = new.changes(old)
    for y, start, stop in changes:
        old.cells[y, start:stop] = new.cells[y, start:stop]
    assert old.lines() == new.lines()
    assert sum(stop - start for _, start, stop in changes) < new.cells.size / 2


def test_a_large_terminal_shows_every_view():
    shown = screen("rent", "step 9", size=(160, 50))
    assert all(name in shown for name in ("Cost bowl", "MSE by step", "Contours", "Fit", "Parameters by", "History"))


def test_scaling_turns_the_valley_into_a_round_bowl():
    assert "stretched" in screen("rent", "view contours")
    assert "round" in screen("rent", "view contours", "scale on")


def test_fifty_features_fit(csv):
    columns = {f"c{j}": column for j, column in enumerate(np.random.default_rng(0).normal(size=(51, 70)))}
    shown = screen(csv(**columns), "choose c37")
    assert all(part in shown for part in ("▸W37 c37", "of 51", "Cost bowl: W37"))


def test_users_text_stays_text_and_keeps_the_frame(csv):
    shown = screen(csv(**{"[b]面積[/m2]": [1, 2, 4], "क्षेत्र": [1, 0, 1], "y\x1b[31m": [1, 3, 2]}), size=(120, 30))
    assert all(part in shown for part in ("[b]面積[/m2]", "क्षेत्र", "y\\x1b[31m"))
    assert {cell_len(line) for line in shown.splitlines()[1:-3]} == {120}


@pytest.mark.parametrize("source", ["rent", "cancer", "himmelblau"])
def test_ascii_is_seven_bit(source):
    assert screen(source, "step 3", "watch w", size=(160, 50), plain=True, optimizer="adam").isascii()


def test_a_large_logistic_table_is_drawn_from_a_labelled_sample(csv):
    x, noise = np.random.default_rng(0).normal(size=(2, 1500))
    assert "from 1,000 rows" in screen(csv(x=x, y=1 * (x > noise)), cost="logistic")


@pytest.mark.parametrize(
    ("source", "lines", "words"),
    [
        ("rent", ["step 2"], "overshoots the bottom, but by less each time"),
        ("rent", ["step 400"], "b is still far from its best"),
        ("rent", ["alpha 1", "step 999"], "Exploded"),
        ("double-well", ["continue"], "may be only local"),
        ("saddle", ["continue"], "saddle"),
        ("rent4", ["set batch-size 8", "continue"], "jitters"),
        ("rent", ["set formula log(w)", "step 99"], "outside its domain"),
        ("line", ["set optimizer momentum", "step"], "v := 0.9 × 18.67 + 9.956 = 26.76"),
    ],
)
def test_the_screen_says_what_is_happening(source, lines, words):
    assert words in screen(source, *lines, size=(100, 24))
