"""The real app, driven by keys."""

import asyncio

import pytest

from gdtui import Debugger
from gdtui.debugger.commands.registry import COMMANDS
from gdtui.lessons.lesson import read_lesson
from gdtui.lessons.player import Player
from gdtui.tui import headless
from gdtui.tui.app import DebuggerApp
from gdtui.tui.keymap import HISTORY_KEYS, KEYS


def press(source, keys, size=(80, 24), plain=False, **setup):
    debugger = Debugger(source, **setup)
    return debugger, headless.text_of(headless.press(DebuggerApp(debugger, plain), keys.split(), size))


@pytest.mark.parametrize("size", [(80, 24), (160, 50)], ids=str)
@pytest.mark.parametrize(
    ("source", "keys", "step", "status"),
    [
        ("rent", "s s s S", 2, "descending"),
        ("rent", "a 0.01 enter s s s", 3, "diverging"),
        ("rent4", "s down i i i i", 1, "descending"),
        ("double-well", "s s s", 3, "descending"),
    ],
)
def test_snapshots(snapshot, size, source, keys, step, status):
    debugger, shown = press(source, keys, size)
    assert (debugger.descent.state.step, debugger.descent.state.status) == (step, status)
    assert shown == snapshot


def test_every_key_is_a_command():
    assert {key.command.split()[0] for key in (*KEYS, *HISTORY_KEYS) if key.command.strip()} <= {
        *COMMANDS,
        "help",
        "stop",
    }


def test_it_goes_on_working_after_an_explosion():
    assert "Exploded" in press("rent", "a 1e9 enter c c s v v v v v v")[1]
    assert press("rent", "a 1e9 enter c c a 0.5 enter r z c")[0].descent.state.status == "converged"


def test_the_command_line_completes_recalls_and_reports_mistakes():
    debugger, shown = press("rent", ": ste tab 5 enter : up enter : up backspace 2 home x delete enter")
    assert debugger.descent.state.step == 10
    assert "unknown command 'xtep'; did you mean 'step'?" in shown


def test_watches_and_breakpoints_have_a_panel():
    debugger, shown = press("line", "b mse<1 enter : watch space w*2 enter c")
    assert debugger.descent.state.step == 4
    assert all(part in shown for part in ("w*2 = 2.64", "break 1: mse<1", "Stopped by breakpoint 1"))


def test_why_applies_a_fix_as_a_new_run():
    assert "scale on, alpha 0.5: 1 step" in press("rent", "s w")[1]
    debugger, _ = press("rent", "s w enter s")
    assert (debugger.descent.state.status, len(debugger.descent.runs)) == ("converged", 2)


def test_the_setup_menu_needs_no_typing():
    settings = press("rent4", "m left down right right down right right right enter")[0].descent.settings
    assert (settings.optimizer, settings.cost, settings.batch_size) == ("adam", "mae", 8)


def test_a_row_of_the_history_or_of_a_sweep_can_be_entered():
    assert press("line", "s s s s : history enter up up up enter")[0].descent.state.step == 1
    assert press("line", ": sweep space 0.01 space 0.02 enter down enter")[0].descent.state.alpha == 0.02


def test_the_picker_chooses_a_file_and_its_columns(csv, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    csv(a=[1.5, 2, 4], b=[1, 0.5, 1], c=[3, 5, 9.5], d=[1, 1, 2.5])
    assert "TARGET  d" in press("rent", "o own")[1]
    debugger, _ = press("rent", "s o own tab y down space enter")
    assert (debugger.descent.model.data.target, debugger.descent.model.data.features) == ("a", ("c",))
    assert debugger.descent.runs[0].position == 1


def test_a_failed_open_leaves_the_work(csv, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    csv(a=[1, 2, "7O", 4, 5, 6], y=range(6))
    debugger, shown = press("rent", "s o own.csv enter")
    assert (debugger.descent.state.step, debugger.workspace.origin.name, "'7O'" in shown) == (1, "rent", True)


@pytest.mark.parametrize("keys", ["s s", "?", "w", "m", "o", ":"])
def test_ascii_covers_the_dialogs(keys):
    assert press("rent", keys, plain=True)[1].isascii()


def test_a_small_terminal_is_told_so():
    assert "too small" in press("rent", "s", size=(40, 10))[1]


def test_a_lesson_hides_the_answer_until_it_is_given():
    def shown(keys):
        player = Player(read_lesson("bowl"))
        app = DebuggerApp(player.debugger, lesson=player)
        return headless.text_of(headless.press(app, f": page space 7 enter {keys}".split(), (80, 24)))

    assert "▲ go up" not in shown("2")
    assert "▲ go up" in shown("2 1")


def test_playing_stopping_and_clicking():
    debugger = Debugger("rent")
    app = DebuggerApp(debugger)

    async def until(condition):
        async with asyncio.timeout(60):
            while not condition():
                await asyncio.sleep(0.01)

    async def drive():
        async with app.run_test() as pilot:
            await pilot.press("b", *"step==3", "enter", ">", ">", "space")
            await until(lambda: debugger.descent.state.step == 3 and not debugger.workspace.display.playing)
            await pilot.press("g", *"1e12", "enter")
            await until(lambda: "steps/s" in app.dashboard.activity)
            await pilot.press("escape")
            await until(lambda: app.dashboard.notice.startswith("Interrupted") and app.worker.idle)
            await pilot.click(offset=(3, 4))
            await until(lambda: debugger.workspace.parameter == 1)

    asyncio.run(drive())
    assert 3 < debugger.descent.state.step < 10**12
