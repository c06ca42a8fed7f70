import ast
import csv as csv_module
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gdtui import Debugger, InputError
from gdtui.debugger import numpy_script as exporter
from gdtui.debugger.saved import document, writing

FORMAT_1 = Path(__file__).parent / "format-1" / "three-runs.gdtui"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_file_of_format_1_opens_whole(script):
    debugger = Debugger(FORMAT_1)
    edits = ["step 30", "set optimizer adam", "set batch-size 2", "step 2000", "goto 10", "scale on", "step 5"]
    again = Debugger("far-start")
    assert script(debugger, "state")["w"] == pytest.approx(script(again, *edits)["w"], rel=1e-12)
    assert list(script(debugger, "state")["watches"]) == ["w * 2"]
    assert script(debugger, "break")["breakpoints"] == [{"number": 1, "condition": "mse < 1"}]
    assert script(debugger, "switch 1", "goto 1234")["w"] == pytest.approx(script(again, "switch 1", "goto 1234")["w"])
    assert script(debugger, "switch 3")["cost"] == script("double-well", "step 3")["cost"]


@pytest.mark.parametrize(("name", "code"), [("every-edit", None), ("own-gradient", "own_gradient.py")])
def test_format_1_gives_the_states_that_its_own_version_gave(script, name, code):
    """For each run: where it was left, 20 steps past its end, and a third of the way there."""
    setup = {"code": str(FORMAT_1.with_name(code))} if code else {}
    script(FORMAT_1.with_name(f"{name}.gdtui"), "save again", **setup)
    for path in (FORMAT_1.with_name(f"{name}.gdtui"), "again.gdtui"):
        debugger = Debugger(path, **setup)
        for number, expected in enumerate(json.loads(FORMAT_1.with_name("states.json").read_text())[name], 1):
            left, later = script(debugger, f"switch {number}"), script(debugger, "goto end", "step 20")
            for state, values in zip(
                [left, later, script(debugger, f"goto {later['step'] // 3}")], expected, strict=True
            ):
                assert [state["step"], state["status"], state["cost"], state["w"][-1], state["b"]] == pytest.approx(
                    values
                )


def test_a_small_table_travels_in_the_file(script, csv):
    path = csv(x=[1, 2, "", 4], y=[2, 4, 5, 9])
    before = script(path, "step 4", "save work", "state")
    os.remove(path)
    assert script("work.gdtui", "state") == before
    assert before["rows_dropped"] == 1


def test_a_large_table_is_checked(script, csv, monkeypatch):
    monkeypatch.setattr(writing, "SMALL", 3)
    before = script(csv(x=[1, 2, 4], y=[2, 4, 9]), "step 4", "save work", "state")
    assert script("work.gdtui", "state") == before
    csv(x=[1, 2, 4], y=[2, 4, 8])
    with pytest.raises(InputError, match="has changed"):
        Debugger("work.gdtui")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-200], "damaged"),
        (lambda text: text.replace('"end": 2030', '"end": 2031'), "damaged"),
        (lambda text: "[" * 100_000, "damaged"),
        (lambda text: text.replace('"format": 1', '"format": 3'), "newer"),
    ],
)
def test_a_damaged_or_newer_file_is_refused_and_left_alone(script, damage, message):
    Path("bad.gdtui").write_text(text := damage(FORMAT_1.read_text()))
    with pytest.raises(InputError, match=message):
        Debugger("bad.gdtui")
    with pytest.raises(InputError, match="already exists"):
        script("line", "save bad.gdtui")
    assert Path("bad.gdtui").read_text() == text


def places(node, path=()):
    yield path
    for key in node if isinstance(node, dict) else range(min(len(node), 2)) if isinstance(node, list) else ():
        yield from places(node[key], (*path, key))


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(list(places(json.loads(FORMAT_1.read_text())))[1:]),
    st.sampled_from([None, -1, 0, 1, 7, 1e300, "x", [], {}, [1]]),
)
def test_any_edit_with_a_right_checksum_opens_or_is_refused(path, value):
    node = content = json.loads(FORMAT_1.read_text())
    for key in path[:-1]:
        node = node[key]
    node[path[-1]] = value
    del content["sha256"]
    Path("odd.gdtui").write_text(json.dumps(content | {"sha256": document.checksum(content)}))
    try:
        debugger = Debugger("odd.gdtui")
    except InputError as error:
        assert "odd.gdtui" in str(error)
    else:
        for line in ("runs", "switch 1", "goto 2000", "history", "reset", "step", "save again --force"):
            try:
                assert debugger.execute(line).json()
            except InputError as error:
                assert "cannot be taken again" in str(error)


@pytest.mark.parametrize("command", ["save mine.gdtui", "export mine.csv"])
def test_only_its_own_files_are_replaced_unasked(script, command):
    path, debugger = Path(command.split()[1]), Debugger("line")
    path.write_text("precious")
    with pytest.raises(InputError, match="--force"):
        debugger.execute(command)
    assert path.read_text() == "precious"
    script(debugger, f"{command} --force")
    first = path.read_bytes()
    script(debugger, "step", command)
    assert path.read_bytes() != first


def test_a_failed_write_leaves_the_old_file_whole(script, monkeypatch):
    debugger = Debugger("line")
    script(debugger, "save work", "step")
    before = Path("work.gdtui").read_bytes()

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        debugger.execute("save work")
    assert (Path("work.gdtui").read_bytes(), os.listdir()) == (before, ["work.gdtui"])


@pytest.mark.parametrize("fate", ["changed", "gone"])
def test_a_missing_large_table_closes_only_its_own_runs_and_loses_none(script, csv, monkeypatch, fate):
    monkeypatch.setattr(writing, "SMALL", 9)
    table = Path(csv(x=[1, 2, 4, 5], y=[2, 4, 9, 9]))
    rows = table.read_text()
    on_table = script("line", "step 2", f"open {table}", "step 4", "save work", "state")
    table.unlink() if fate == "gone" else table.write_text(rows + "6,6\n")
    debugger = Debugger("work.gdtui")
    assert script(debugger, "state") == script("line", "step 2", "state")
    assert "1 run on 'own.csv'" in debugger.workspace.warnings[0] and fate in debugger.workspace.warnings[0]
    script(debugger, "reset", "save work")
    table.write_text(rows)
    assert script("work.gdtui", "switch 3", "state") == on_table


def test_a_large_table_edited_before_saving_goes_into_the_file(script, csv, monkeypatch):
    monkeypatch.setattr(writing, "SMALL", 3)
    debugger = Debugger(csv(x=[1, 2, 4], y=[2, 4, 9]))
    csv(x=[1, 2, 4], y=[2, 4, 100])
    assert script(debugger, "step 4", "save work", "state") == script("work.gdtui", "state")


def test_an_edited_table_is_told_of_and_a_merely_rewritten_one_is_not(script, csv):
    before = script(csv(x=[1, 2, 4], y=[2, 4, 9]), "step 4", "save work", "state")
    csv(x=[1.0, 2.0, 4.0], y=[2, 4, 9])
    assert Debugger("work.gdtui").workspace.warnings == []
    csv(x=[1, 2, 4], y=[2, 4, 8])
    debugger = Debugger("work.gdtui")
    assert script(debugger, "state") == before
    assert "'own.csv' has changed" in debugger.workspace.warnings[0]


@pytest.mark.parametrize(
    ("code", "edit"),
    [
        ("start = [3.0]\ndef cost(theta):\n    return 2 * (theta[0] - 1) ** 2\n", ("- 1", "- 1.5")),
        ("start = [3.0]\ndef cost(theta):\n    return (theta[0] - 1) ** 2\n", ("3.0", "3.0, 1.0")),
        (
            "def gradient(X, y, w, b):\n    e = X @ w + b - y\n    return 2 * X.T @ e / len(y), 2 * e.mean()\n",
            ("2 * ", ""),
        ),
    ],
)
def test_edited_code_never_replays_to_other_numbers(script, code, edit):
    Path("mine.py").write_text(code)
    before = script(None, "step 3000", "goto 2345", "save work", "state", code="mine.py")
    assert Debugger("work.gdtui", code="mine.py").workspace.warnings == []
    Path("mine.py").write_text(code + "# a remark\n")
    debugger = Debugger("work.gdtui", code="mine.py")
    assert (script(debugger, "state"), "'mine.py' has changed" in debugger.workspace.warnings[0]) == (before, True)
    Path("mine.py").write_text(code.replace(*edit))
    with pytest.raises(InputError, match="has changed since it was saved, and now gives other numbers"):
        Debugger("work.gdtui", code="mine.py")


def test_windows_never_has_to_rename_an_open_file(script, windows):
    script("line", "step", "save work", "export h.csv", "step", "save work", "export h.csv")
    assert script("work.gdtui", "state")["step"] == 2
    assert sorted(os.listdir()) == ["h.csv", "work.gdtui"]


@pytest.mark.parametrize("typed", [r"C:\data\new.csv -y x", r'"C:\data\new.csv" --target x', r"C:\data\new.csv"])
def test_typed_paths_keep_their_backslashes(script, csv, typed):
    csv(r"C:\data\new.csv", y=[2, 4, 9], x=[1, 2, 4])
    assert script("line", f"open {typed}")["rows"] == 3


def test_a_path_may_have_an_apostrophe(script, csv):
    csv("Ann's flats.csv", x=[1, 2, 4], y=[2, 4, 9])
    assert script("line", "open Ann's flats.csv")["rows"] == 3


def test_exported_history(script):
    state = script("rent", "step 30", "export h.csv", "export h.json", "state")
    with open("h.csv", newline="") as file:
        rows = list(csv_module.DictReader(file))
    assert (len(rows), float(rows[-1]["w maydon_m2"]), "thinned" in rows[0]) == (31, state["w"][0], False)
    assert json.loads(Path("h.json").read_text())["history"][-1]["b"] == state["b"]
    assert script("rent", "step 100000", "export long.json", "export long.csv")["thinned"]
    assert json.loads(Path("long.json").read_text())["thinned"]
    assert "thinned" in Path("long.csv").read_text().splitlines()[0]


def test_names_stay_text_in_exports(script, csv):
    name = "=1+1'''\\\x1b[31m"
    script(csv(**{name: [1, 2, 3], "y": [2, 4, 7]}), "step", "export h.csv", "export h.py")
    assert '"w =1+1' in Path("h.csv").read_text()
    assert "\x1b" not in Path("h.csv").read_text() + Path("h.py").read_text()
    assert name in [
        node.value for node in ast.walk(ast.parse(Path("h.py").read_text())) if isinstance(node, ast.Constant)
    ]


@pytest.mark.parametrize(
    ("source", "lines"),
    [
        ("rent", "step 9; scale on; alpha 0.1; step 4; set w 3; step 2; set bias off; step 3; set l1 5; step 5"),
        (
            "rent4",
            "set batch-size 64; set optimizer adam; step 9; alpha 1; step 9; setup optimizer nesterov alpha .01; s",
        ),
        ("cancer", "set l2 0.1; set optimizer rmsprop; alpha 0.01; step 20; set optimizer adagrad; step 3"),
        ("rent4", "setup optimizer momentum alpha 0.01; step 10; scale off; scale on; step 10"),
        ("rent4", "set optimizer adam; step 5; set optimizer gd; set optimizer adam; step 5; set l2 1; set l2 0; s"),
        ("rent4", "set batch-size 64; step 5; set batch-size 8; set batch-size 64; step 5; set seed 1; set seed 42; s"),
        ("line", "set cost mae; set optimizer momentum; step 7"),
        ("line", "set formula max(w, -b)^2 + atan(w) * (b > 0) - 2^-b; step 9"),
    ],
)
@pytest.mark.parametrize("inline", [10**6, 0])
def test_the_exported_script_reproduces_the_run(script, monkeypatch, source, lines, inline):
    monkeypatch.setattr(exporter, "INLINE", inline)
    state = script(source, *lines.split(";"), "export run.py", "state")
    output = subprocess.run([sys.executable, "run.py"], capture_output=True, text=True, check=True).stdout
    printed = {name: ast.literal_eval(value) for name, value in (line.split(" ", 1) for line in output.splitlines())}
    assert np.allclose(
        [*printed["w"], printed.get("b", 0), printed["cost"]], [*state["w"], state["b"] or 0, state["cost"]], rtol=1e-9
    )


@pytest.mark.parametrize("kind", ["pipe", "descriptor", "deleted"])
def test_a_large_table_that_cannot_be_read_again_goes_into_the_file(script, csv, monkeypatch, kind):
    monkeypatch.setattr(writing, "SMALL", 3)
    table = Path(csv(x=[1, 2, 4], y=[2, 4, 9]))
    if kind == "pipe":
        descriptor, inlet = os.pipe()
        os.write(inlet, table.read_bytes())
        os.close(inlet)
    else:
        descriptor = os.open(table, os.O_RDONLY)
    debugger = Debugger(str(table) if kind == "deleted" else f"/dev/fd/{descriptor}")
    if kind == "deleted":
        table.unlink()
    before = script(debugger, "step 4", "save work", "state")
    os.close(descriptor)
    assert script("work.gdtui", "state") == before


EDITS = ["step 3", "step 3", "back 2", "reset", "scale on", "scale off", "set bias off", "set bias on", "set w 3"]
EDITS += ["set l2 0.1", "set l2 0", "set cost mae", "set cost mse", "set batch-size 2", "set batch-size full"]
EDITS += ["set seed 1", "set momentum 0.5", "set optimizer adam", "set optimizer momentum", "set optimizer rmsprop"]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(EDITS), max_size=12))
def test_the_exported_script_follows_any_edits(lines):
    debugger = Debugger("far-start", optimizer="momentum", start_w=1.3)
    for line in ["step 2", *lines, "step 2"]:
        debugger.execute(line)
    exec(exporter.script(debugger.descent.run)[0], names := {})
    assert names["theta"] == pytest.approx(debugger.descent.theta, rel=1e-6, abs=1e-6)
