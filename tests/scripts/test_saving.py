"""Saving, resuming and exporting the runs of a user's script."""

import csv
import json
from contextlib import suppress
from pathlib import Path

import pytest

from gdtui import Debugger
from gdtui.debugger.commands.registry import COMMANDS
from gdtui.debugger.saved import document, writing
from gdtui.debugger.saved.autosave import Autosave
from gdtui.errors import InputError
from gdtui.scripts import store, timeline
from gdtui.scripts.child import Child
from gdtui.scripts.script import Script, close_all
from gdtui.scripts.statuses import BY_CODE, Statuses

TRAIN = """import sys
rate = float(sys.argv[1]) if sys.argv[1:] else {rate}
data = [3.0, 4.0]
x = 0.0
for i in range({steps}):
    loss = (x - 3) * (x - 3)
    print("pass", i)
    {extra}
    x = x - rate * 2 * (x - 3)
"""
SECOND = """y = 5.0
for k in range(30):
    y = y - 0.2 * 2 * y
"""
LARGE = """import numpy as np
w = np.ones(20_000)
for i in range(80):
    loss = float(w @ w)
    w = w - 1.1 * 2 * w
"""
WAVES = """x = 1.0
for i in range(120):
    loss = x * x
    rate = 1.1 if i % 60 < 50 else 0.3
    x = x - rate * 2 * x
"""
TRAP = "open({!r}, 'w').close()"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    close_all()


def train(rate=0.1, steps=40, extra="pass", more=""):
    Path("train.py").write_text(TRAIN.format(rate=rate, steps=steps, extra=extra) + more)
    return "train.py"


def do(debugger, *lines):
    return json.loads([debugger.execute(line) for line in lines][-1].json())


def sitting(source, *lines, **setup):
    debugger = Debugger(source, **setup)
    autosave = Autosave(debugger.workspace)
    do(debugger, *lines)
    autosave.close()
    return debugger


def forbid_children(monkeypatch):
    def refuse(*_, **__):
        raise AssertionError("the script was run")

    monkeypatch.setattr(Child, "__init__", refuse)
    monkeypatch.setattr(Script, "ask", refuse)


def rewrite(path, change):
    content = document.decode(Path(path).read_bytes())
    change(content)
    Path("handed.gdtui").write_bytes(document.encode(content))
    return "handed.gdtui"


@pytest.mark.parametrize(
    ("setup", "stops"),
    [
        ({}, ["end"]),
        ({"rate": 50.0, "steps": 300}, ["diverging", "exploded", "end"]),
        ({"extra": "assert i < 17, 'too far'"}, ["exception"]),
    ],
)
def test_a_saved_run_shows_what_the_live_one_did(setup, stops, monkeypatch):
    live = Debugger(train(**setup))
    last = do(live, "goto 1000")["step"]
    states = [do(live, f"goto {step}") for step in range(last + 1)]
    do(live, "goto 3", "save work")
    forbid_children(monkeypatch)
    Path("train.py").unlink()
    saved = Debugger("work.gdtui")
    assert saved.workspace.origin.notes == live.workspace.origin.notes
    assert do(saved, "print loss")["value"] == states[3]["cost"]
    assert [do(saved, f"goto {step}") for step in range(last + 1)] == states
    do(saved, "goto 0", "save again")
    again = Debugger("again.gdtui")
    assert [do(again, "continue")["stopped"] for _ in stops] == stops


def test_a_recording_that_stops_early_does_not_claim_the_end():
    sitting(train(steps=100_000), "step 5", "save work")
    stop = do(Debugger("work.gdtui"), "continue")
    assert stop["stopped"] == "recording"
    assert stop["message"] == "The recording ends here. 'gdtui train.py' runs the script."
    assert "'gdtui train.py --resume'" in do(Debugger(resume=True), "step 50000")["message"]


def test_an_outline_keeps_the_current_step_and_the_statuses(monkeypatch):
    monkeypatch.setattr(timeline, "SAVED", 6000)
    monkeypatch.setattr(store, "BUDGET", 1000)
    live = Debugger(train(rate=1.01, steps=20_000))
    here = do(live, *(f"goto {step}" for step in range(0, 20_001, 2000)), "goto 12347", "save work", "state")
    saved = Debugger("work.gdtui")
    assert do(saved, "state") == here
    assert "of its steps up to step 20,000" in saved.workspace.warnings[0]
    steps = saved.descent.timeline.records.steps.tolist()
    assert len(steps) < 2000
    statuses = [saved.descent.goto(step).status for step in steps]
    assert statuses == [live.descent.goto(step).status for step in steps]
    assert set(statuses) == {"ready", "descending", "diverging", "exploded"}


@pytest.mark.parametrize("sizes", [[1] * 120, [50, 3, 1, 66], [120]])
def test_statuses_do_not_depend_on_how_the_steps_arrived(sizes):
    Path("waves.py").write_text(WAVES)
    live = Debugger("waves.py").descent
    expected = [live.goto(step).status for step in range(1, 120)]
    assert {"descending", "diverging"} <= set(expected)
    noted, first = live.timeline.statuses, 0
    statuses = Statuses(noted.judge, noted.looks_back, noted.looks_ahead)
    for size in [*sizes, 1]:
        statuses, first = statuses.extended(live.timeline.around(first, after=size - 1)), first + size
    steps, codes = statuses.changes()
    assert [BY_CODE[codes[steps.searchsorted(step, "right") - 1]] for step in range(1, 120)] == expected


def test_a_large_model_keeps_the_current_step_and_every_cost():
    Path("large.py").write_text(LARGE)
    live = Debugger("large.py")
    here = do(live, "goto 50", "save work", "state")
    saved = Debugger("work.gdtui")
    assert do(saved, "state") == here
    costs = [next(each.descent.timeline.checkpoints(50)).records.cost.tolist() for each in (live, saved)]
    assert costs[0] == costs[1]
    assert Path("work.gdtui").stat().st_size < 6_000_000


def test_saving_never_asks_the_script(monkeypatch):
    live = Debugger(train(steps=100_000))
    do(live, "step 200", "alpha 0.2", "watch len(data)", "step 3")
    forbid_children(monkeypatch)
    assert writing.encode(writing.snapshot(live.workspace), for_resume=True)


def test_resume_brings_back_runs_breakpoints_and_watches():
    lines = ("step 9", "back 4", "alpha 0.3", "step", "set x 7", "break len(data) + i == 12", "watch data[1]", "step")
    live = sitting(train(more=SECOND), "loops 2", "step 3", "switch 1", *lines, arguments=["0.05"])
    again = Debugger("train.py", resume=True)
    assert again.workspace.warnings == []
    assert all(run.timeline.runs_script for run in again.descent.runs)
    for line in ("state", "runs", "break", "continue", "switch 2", "continue"):
        assert do(again, line) == do(live, line)


def test_bare_resume_runs_nothing_and_does_not_spoil_the_work(monkeypatch):
    sitting(train(), "watch len(data)", "alpha 0.2", "step 4")
    with monkeypatch.context() as patch:
        forbid_children(patch)
        shown = sitting(None, "step", resume=True)
        assert do(shown, "state")["watches"] == {"len(data)": None}
        assert "not evaluated: 'len(data)'" in shown.workspace.warnings[-1]
    state = do(Debugger("train.py", resume=True), "state")
    assert (state["step"], state["alpha"], state["watches"]) == (5, 0.2, {"len(data)": 2})


def test_a_changed_script_opens_beside_the_recordings():
    old = do(sitting(train(), "watch len(data)", "step 4", loop=5), "state")
    Path("train.py").write_text("\n" * 20 + Path(train(rate=0.2)).read_text())
    again = Debugger("train.py", resume=True)
    assert "has changed since, so run 1 is a recording" in again.workspace.warnings[0]
    state = do(again, "state")
    assert (state["step"], state["alpha"], state["watches"]) == (0, 0.2, {"len(data)": 2})
    assert do(again, "switch 1")["source"] == old["source"]


def test_options_given_anew_win():
    sitting(train(more=SECOND), "step 4", arguments=["0.05"])
    again = Debugger("train.py", resume=True, arguments=["0.3"])
    assert [(run["step"], run["alpha"]) for run in do(again, "runs")["runs"]] == [(4, 0.05), (4, 0.3)]
    assert "other numbers" in again.workspace.warnings[0]
    other = Debugger("train.py", resume=True, loop=11)
    assert list(do(other, "state")["parameters"]) == ["y"]
    assert do(other, "switch 1", "print len(data)")["value"] == 2


def test_a_script_that_no_longer_runs_says_where_the_work_is():
    sitting(train(), "step")
    Path("train.py").write_text("for for")
    with pytest.raises(InputError, match=r"syntax error.*opens with: gdtui .*\.gdtui"):
        Debugger("train.py", resume=True)


def test_nothing_in_a_handed_on_file_is_run_even_by_way_of_the_autosave(tmp_path):
    mark = tmp_path / "mark"
    first = Autosave((debugger := Debugger(train())).workspace)
    do(debugger, "step")
    trap = TRAP.format(str(mark))

    def plant(content):
        content["watches"] = [trap, f"x[{trap}, 0]"]
        content["breakpoints"] = [{"number": 1, "condition": trap}]
        content["python"] = [{"text": trap, "own": True}]
        content["sources"][0]["runs"][0]["rerun"]["python"] = "/no/such/python"

    handed = rewrite(first.close(), plant)
    sitting("train.py", f"open {handed}", "switch 1", "step", "phase", "continue 3", "switch 2")
    again = Debugger("train.py", resume=True)
    do(again, "step", "phase", "continue")
    assert [run.timeline.runs_script for run in again.descent.runs] == [True, False]
    assert len(again.workspace.watches) == 2
    assert not mark.exists()


def test_a_file_to_hand_on_does_not_hold_the_arguments():
    do(Debugger(train(), arguments=["0.1", "private-word"]), "save work")
    assert b"private-word" not in Path("work.gdtui").read_bytes()


def test_a_damaged_recording_is_refused():
    do(Debugger(train()), "save work")
    for damage in ({"statuses": []}, {"seen": [[0, {"line": 999, "variables": []}]]}, {"output": [1]}):
        with pytest.raises(InputError, match="is damaged"):
            Debugger(rewrite("work.gdtui", lambda content, new=damage: content["sources"][0]["runs"][0].update(new)))


def test_every_command_on_a_recording_answers_or_says_why_not(monkeypatch):
    do(Debugger(train(steps=100_000)), "break len(data) == 3", "watch data", "step 3", "save work")
    forbid_children(monkeypatch)
    for name in COMMANDS:
        for argument in ("", " 1"):
            with suppress(InputError):
                assert do(Debugger("work.gdtui"), name + argument) is not None


def test_export():
    live = Debugger(train())
    do(live, "step 6", "save work", "export live.csv", "export live.json")
    saved = Debugger("work.gdtui")
    do(saved, "export saved.csv")
    rows = list(csv.DictReader(Path("live.csv").read_text().splitlines()))
    assert (len(rows), float(rows[-1]["x"])) == (7, live.descent.theta[0])
    assert Path("saved.csv").read_text() == Path("live.csv").read_text()
    for debugger in (live, saved):
        with pytest.raises(InputError, match="is its script already"):
            debugger.execute("export run.py --force")


def test_the_programs_resume_and_show_a_recording(gdtui):
    sitting(train(), "step 4", "watch len(data)", "save work")
    resumed = gdtui("run", "train.py", "--resume", "--json", "-c", "step")
    assert (json.loads(resumed.stdout)["step"], resumed.returncode) == (5, 0)
    shown = gdtui("screen", "work.gdtui", "--keys", "c")
    assert "ends at step 40" in shown.stdout or "end of the run" in shown.stdout
