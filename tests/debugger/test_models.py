"""Networks, softmax, boosting and held-out rows, through the commands."""

import asyncio
import html
import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.linear_model import Lasso, LinearRegression
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from gdtui import Debugger, InputError
from gdtui.debugger.saved import document
from gdtui.views import replies

RUNS = {
    "network": ("moons", {"validation": 0.2, "optimizer": "adam", "batch_size": 16, "l2": 0.001}, "scale off"),
    "wide": ("rent4", {"layers": "24,8", "activation": "tanh", "l1": 0.5, "schedule": "alpha/(1+step)"}, "set l2 1"),
    "classes": ("iris", {"layers": 5, "activation": "sigmoid", "degree": 2}, "set optimizer momentum"),
    "softmax": ("iris", {"validation": 0.3, "l2": 0.01}, "set W[1,2] 0.5"),
    "boosting": ("diabetes", {"boost": 3, "validation": 0.2, "schedule": "alpha*0.9**step"}, "alpha 0.5"),
    "boosted classes": ("cancer", {"boost": 2}, "alpha 0.3"),
    "boosted mae": ("wave", {"boost": 2, "cost": "mae"}, "alpha 0.3"),
    "curve": ("wave", {"degree": 4, "validation": 0.3, "batch_size": 5, "schedule": "alpha/(1+epoch)"}, "set l2 0.1"),
}


@pytest.fixture(params=RUNS)
def edited(request, script):
    source, setup, edit = RUNS[request.param]
    script(debugger := Debugger(source, **setup), "step 12", edit, "step 9")
    return debugger


def test_saved_work_goes_on_as_the_original_does(edited, script, tmp_path):
    script(edited, "back 3", f"save {tmp_path / 'a.gdtui'}")
    opened, row = Debugger(tmp_path / "a.gdtui"), ",".join(["1.5"] * edited.descent.run.problem.data.width)
    for line in ("state", f"predict {row}", "goto 5", "worst", "goto 30", "history", "alpha 0.01", "step 3"):
        assert script(opened, line) == script(edited, line)


def test_the_exported_script_gives_the_same_costs(edited, script, tmp_path):
    script(edited, f"export {tmp_path / 'run.py'}")
    printed = subprocess.run([sys.executable, tmp_path / "run.py"], capture_output=True, text=True, check=True).stdout
    theirs, state = dict(line.split(" ", 1) for line in printed.splitlines()), edited.descent.state
    assert float(theirs["cost"]) == pytest.approx(state.cost, rel=1e-6)
    assert state.val_cost is None or float(theirs["val_cost"]) == pytest.approx(state.val_cost, rel=1e-6)


@pytest.mark.parametrize("width", [41, 100])
def test_every_view_phase_and_report_can_be_written(edited, width):
    looks = [f"view {name}" for name in edited.workspace.views]
    for line in (*looks, *["phase"] * 9, "runs", "setup", "history", "worst", "sweep alpha steps 5", "view cost"):
        lines = replies.lines(edited.execute(line), edited.workspace, width)
        assert lines and not re.search(r"\bnan\b", "\n".join(lines))


def test_a_damaged_tree_is_refused(script, tmp_path):
    script("wave", "step 2", f"save {tmp_path / 'a.gdtui'}", boost=2)
    content = json.loads((tmp_path / "a.gdtui").read_text())
    del content["sha256"], content["format"]
    content["sources"][0]["segments"][0]["trees"][0]["left"][1] = 0  # a walk down it would never end
    (tmp_path / "a.gdtui").write_bytes(document.encode(content))
    with pytest.raises(InputError, match="damaged"):
        Debugger(tmp_path / "a.gdtui")


def test_the_phases_go_forward_and_back_with_the_true_numbers(script):
    debugger = Debugger("moons", layers="3,2", activation="tanh", batch_size=1)
    start, shown = script(debugger, "state"), [script(debugger, "phase") for _ in range(8)]
    forward, backward = (f"forward {k}" for k in (1, 2, 3)), (f"backward {k}" for k in (3, 2, 1))
    assert [each["phase"] for each in shown] == [*forward, "cost", *backward, "update"]
    gradient = [
        part
        for layer in shown[0]["whiteboard"]["layers"]
        for part in (np.outer(layer["inputs"], layer["dz"]), layer["dz"])
    ]
    assert shown[-1]["w"] == pytest.approx(start["w"] - start["alpha"] * np.concatenate(gradient, axis=None))


def test_a_trees_leaves_are_the_mean_residuals(script):
    table = Debugger("wave").descent.model.data
    split, left, right = script("wave", "tree", boost=1)["nodes"]
    residuals, goes_left = table.y - table.y.mean(), table.x[:, 0] <= split["threshold"]
    assert (left["rows"], left["value"]) == (goes_left.sum(), pytest.approx(residuals[goes_left].mean()))
    assert right["value"] == pytest.approx(residuals[~goes_left].mean())


def test_predict_r2_and_worst(script):
    debugger = Debugger("rent4", validation=0.2)
    table = debugger.descent.run.problem.data
    x, held_x, y, held_y, _, held = train_test_split(table.x, table.y, np.arange(500), test_size=0.2, random_state=42)
    twin = LinearRegression().fit(x, y)
    assert script(debugger, "continue")["rows"] == 400
    assert script(debugger, "predict 2, 55.5, 1, 0")["prediction"] == pytest.approx(twin.predict([[2, 55.5, 1, 0]])[0])
    assert script(debugger, "r2")["val_r2"] == pytest.approx(twin.score(held_x, held_y))
    errors = twin.predict(table.x) - table.y
    expected = [(k + 1, pytest.approx(errors[k]), k in held) for k in np.argsort(-abs(errors))[:5]]
    assert [(row["row"], row["error"], row["held_out"]) for row in script(debugger, "worst 5")["rows"]] == expected
    with pytest.raises(InputError, match=r"needs 4 values \(xonalar, "):
        debugger.execute("predict 1")


def test_confusion(script):
    debugger, iris = Debugger("iris"), load_iris()
    counts = script(debugger, "step 5", "confusion")["confusion"]
    assert counts == confusion_matrix(iris.target_names[iris.target], debugger.descent.predict(iris.data)).tolist()
    assert script(debugger, "predict 5,3.4,1.5,0.2")["prediction"] == "setosa"


def test_a_text_column_of_classes_is_found_and_needs_softmax(csv, script):
    path = csv(size=[1, 2, 3, 4, 5, 6], weight=[2, 1, 5, 3, 9, 9], kind=["b", "b", "a", "a", "c", "c"])
    assert script(path, "confusion", cost="softmax")["classes"] == ["a", "b", "c"]
    with pytest.raises(InputError, match="softmax"):
        Debugger(path, target="kind")
    with pytest.raises(InputError, match="softmax"):
        script(path, "set cost mse", cost="softmax")


def test_sweeps_of_the_model_are_at_its_optimum_unless_steps_are_given(script):
    table = Debugger("rent4").descent.model.data
    x = StandardScaler().fit_transform(table.x)
    for run, l1 in zip(script("rent4", "sweep l1 10 100")["runs"], (10, 100), strict=True):
        assert run["w"] == pytest.approx(Lasso(l1 / 2, tol=1e-12).fit(x, table.y).coef_, abs=1e-4)
    runs = script("wave", "sweep degree 1 3 12", validation=0.3)["runs"]
    assert runs[0]["cost"] > runs[1]["cost"] > runs[2]["cost"]
    assert runs[0]["val_cost"] > runs[1]["val_cost"] < runs[2]["val_cost"]
    [run] = script("rent4", "sweep l2 0.5 steps 7")["runs"]
    assert run["w"] == script("rent4", "step 7", l2=0.5)["w"]
    assert [run["value"] for run in script("moons", "sweep layers 2 3,3 steps 2")["runs"]] == ["2", "3,3"]


def test_the_menu_has_every_setting_and_each_choice_works_or_says_why():
    menus = {row["name"]: row["choices"] for row in Debugger("wave").execute("setup").data["settings"]}
    for name in ("layers", "activation", "boost", "degree", "validation", "schedule"):
        for value in menus[name]:
            debugger = Debugger("wave")
            start = debugger.execute(f"setup {name} {value} alpha default").data["cost"]
            assert debugger.execute("step 20").data["cost"] < start


def test_a_frame_is_read_as_its_file_would_be(tmp_path, script):
    frame = pd.DataFrame(
        {"area": [30, 45, None, 80, 95], "town": list("abcde"), 7: [1, 0, 1, 1, 0]}, index=list("vwxyz")
    )
    frame["price"] = [300.0, 420, 500, 790, 910]
    frame.to_csv(tmp_path / "a.csv", index=False)
    debugger = Debugger(frame, target="price")
    assert script(debugger, "step 3") == script(tmp_path / "a.csv", "step 3", target="price")
    script(debugger, f"save {tmp_path / 'a.gdtui'}")
    assert script(tmp_path / "a.gdtui", "step") == script(debugger, "step")


def test_a_notebook_shows_the_screen_with_names_as_text():
    debugger = Debugger(pd.DataFrame({"<b>x": [1, 2, 3, 4], "y": [2, 4, 7, 8]}))
    debugger.execute("step 3")

    async def in_a_running_loop():
        return debugger._repr_html_()

    page = asyncio.run(in_a_running_loop())
    text = html.unescape(re.sub("<.*?>", "", page))
    assert "<b>" not in page and "y from <b>x" in text and "step 3" in text and "Cost bowl" in text
