"""Which panels show at each size, where they are, and what a click on them does."""

import asyncio

import numpy as np
import pytest

from gdtui import Debugger
from gdtui.tui import DebuggerApp, headless, screen_text, still
from gdtui.views.dashboard import Dashboard

ALWAYS = {"header", "parameters", "update", "sentence", "keys"}


def drawing(source, size, *lines):
    debugger = Debugger(source)
    for line in lines:
        debugger.execute(line)
    return still.draw(Dashboard(), debugger.workspace, size)


@pytest.mark.parametrize(
    ("source", "size", "lines", "others", "plots"),
    [
        ("rent", (60, 20), [], {"cost-line"}, 1),
        ("rent", (71, 40), [], {"cost-line"}, 2),
        ("rent", (72, 24), ["watch w"], {"cost", "watches"}, 2),
        ("rent", (115, 40), [], {"cost"}, 4),
        ("rent", (151, 25), [], {"cost", "setup"}, 3),
        ("cancer", (161, 51), [], {"cost", "setup"}, 6),
        ("himmelblau", (160, 50), [], {"cost", "setup"}, 5),
        ("double-well", (160, 50), [], {"cost", "setup"}, 4),
        ("rent", (160, 50), ["view fit"], {"cost", "setup"}, 2),
        ("rent", (160, 50), ["view cost"], {"cost", "setup"}, 1),
        ("rent", (109, 40), ["phase"], {"cost", "whiteboard"}, 0),
        ("rent", (110, 40), ["phase"], {"cost", "whiteboard"}, 1),
    ],
)
def test_the_panels_cover_each_cell_once(source, size, lines, others, plots):
    drawn = drawing(source, size, *lines)
    assert set(drawn.canvases) == ALWAYS | others | {f"plot-{k + 1}" for k in range(plots)}
    covered = np.zeros(size, int)
    for name in drawn.canvases:
        x, y, right, bottom = drawn.regions[name].corners
        covered[x:right, y:bottom] += 1
    assert (covered == 1).all()


def test_the_widgets_show_what_was_drawn_after_changes_of_layout():
    app = DebuggerApp(Debugger("rent4"))

    async def drive():
        async with app.run_test(size=(160, 50)) as pilot:
            await pilot.press(*":watch b", "enter", "i", "escape", "question_mark")
            await screen_text(pilot)
            for size in ((40, 10), (100, 30)):
                await pilot.resize_terminal(*size)
                await screen_text(pilot)
            await pilot.press("escape", "s")
            return await screen_text(pilot)

    shown = asyncio.run(drive())
    assert all(part in shown for part in ("step 1", "Watches"))
    assert shown.splitlines() == still.draw(app.dashboard, app.debugger.workspace, (100, 30)).whole().lines()


def test_a_click_goes_to_the_panel_under_it():
    app = DebuggerApp(Debugger("rent"))

    async def drive():
        async with app.run_test(size=(120, 40)) as pilot:
            for panel, offset in (("#keys", (2, 0)), ("#parameters", (3, 3)), ("#plot-3", (9, 5))):
                await screen_text(pilot)
                await pilot.click(panel, offset=offset)
            await screen_text(pilot)

    asyncio.run(drive())
    workspace = app.debugger.workspace
    assert (workspace.descent.state.step, workspace.parameter, workspace.view) == (1, 1, "contours")


def test_the_screen_and_the_prompt_export_pictures(gdtui, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    headless.press(DebuggerApp(Debugger("rent")), ["v", ":export", "space", "screen.svg", "enter"], (80, 24))
    assert gdtui("run", "-c", "view", "-c", "export prompt.svg").returncode == 0
    for name in ("screen.svg", "prompt.svg"):
        picture = (tmp_path / name).read_text()
        assert all(word in picture for word in ("Parameters", "Contours", "quit"))
