import json
import os
import shutil
import time
from pathlib import Path

import pytest

from gdtui import Debugger, InputError
from gdtui.debugger.saved import autosave
from gdtui.debugger.saved.autosave import Autosave


@pytest.fixture
def sitting(tmp_path, monkeypatch):
    """Do some work and quit. Each sitting counts as a second later than the one before."""
    monkeypatch.chdir(tmp_path)
    clock = iter(range(1, 1000))

    def sit(source, *lines):
        debugger = Debugger(source)
        saver = Autosave(debugger.workspace)
        for line in lines:
            debugger.execute(line)
        if path := saver.close():
            os.utime(path, (1, next(clock)))
        return path

    return sit


def resumed(source=None):
    return Debugger(source, resume=True).descent.state.step


def test_kept_work_is_private_and_never_shared(sitting, windows):
    paths = [sitting("line", "step 2"), sitting("rent", "step 3"), sitting("rent4", "state", "why")]
    assert paths[2] is None
    assert (paths[0].stat().st_mode & 0o777, paths[0].parent.stat().st_mode & 0o777) == (0o600, 0o700)
    assert [resumed(), resumed("line")] == [3, 2]


def test_files_that_share_a_name_keep_their_own_work(sitting, csv, tmp_path, monkeypatch):
    for steps, month in enumerate(("jan", "feb"), 1):
        os.mkdir(month)
        csv(f"{month}/data.csv", x=[1, 2, 4], y=[2, 4, steps])
        sitting(f"{month}/data.csv", f"step {steps}")
    assert [resumed("jan/data.csv"), resumed(tmp_path / "feb/data.csv")] == [1, 2]
    with pytest.raises(InputError, match="no work on 'data"):
        resumed("data.csv")
    monkeypatch.chdir("jan")
    assert resumed("data.csv") == 1
    assert Debugger(resume=True).execute("set target x").data["target"] == "x"


def test_resuming_a_table_goes_to_its_run(sitting):
    sitting("line", "step 2", "open rent", "step 3")
    assert [resumed("line"), resumed("rent")] == [2, 3]


def test_the_only_work_on_a_table_is_never_deleted(sitting, monkeypatch):
    monkeypatch.setattr(autosave, "KEPT", 3)
    folder = sitting("line", "step 2").parent
    for _ in range(6):
        sitting("rent", "step")
    assert (resumed("line"), len(os.listdir(folder))) == (2, 4)


def test_work_kept_in_format_1_resumes(sitting):
    folder = sitting("rent", "step").parent
    shutil.copy(
        Path(__file__).parent / "format-1" / "three-runs.gdtui", folder / "2026-01-01-120000-abcdef-0badf00d.gdtui"
    )
    assert resumed("double-well") == 3


def test_work_is_written_while_it_goes_on(monkeypatch):
    monkeypatch.setattr(autosave, "DELAY", 0.01)
    debugger = Debugger("line")
    saver, deadline = Autosave(debugger.workspace), time.monotonic() + 60
    debugger.execute("step 7")
    debugger.execute("watch w")
    while not (saver.path and json.loads(saver.path.read_text())["watches"]):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    assert resumed() == 7
    saver.discard()
    assert not saver.path.exists()
