"""The numbers and words in each panel, against those worked out in plain NumPy."""

import re

import numpy as np
import pytest
import textbook
from views.cases import CASES, ROWS, Screen, Table, walk
from views.reading import NUMBER, evaluated, inside, labelled, number, numbers, rounded

from gdtui import Debugger
from gdtui.engine.optimizers import OPTIMIZERS
from gdtui.views.theme import Ink

every_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


@every_case
def test_each_parameter_has_its_own_numbers_and_way_to_go(case, csv):
    for stop in walk(case, csv):
        header, *rows = inside(stop.screen.draw("parameters", width=120))
        gradient = case.gradient(stop.theta)
        expected = {"value": stop.theta, "gradient": gradient}
        if case.scale:
            expected["original"] = case.original(stop.theta)
        if case.batch_size:
            expected["batch"] = case.batch_gradient(stop.step)
        if case.best is not None:
            expected["best"] = case.best
        assert [row[1:].split()[0] for row in rows] == case.labels
        assert [j for j, row in enumerate(rows) if row[0] == "▸"] == [stop.j]
        for column, values in expected.items():
            end = header.index(column) + len(column)
            assert [number(row[:end].split()[-1]) for row in rows] == rounded(values, 4), column
        for row, slope in zip(rows, expected.get("batch", gradient), strict=True):
            assert ("▲ go up" if slope < 0 else "▼ go down") in row


def test_a_short_panel_turns_to_the_page_of_the_chosen_parameter(csv):
    case = CASES["xor"]
    canvas = Screen(case.open(csv), "step 2", "choose W1[1,2]").draw("parameters", height=8)
    assert [numbers(row)[0] for row in inside(canvas)[1:]] == rounded(case.theta(2)[5:10], 4)
    assert "6-10 of 17" in canvas.lines()[-1]


def test_a_narrow_panel_keeps_the_chosen_parameters_other_columns_in_its_footer(csv):
    case = CASES["scaled-batches"]
    footer = Screen(case.open(csv), "step 2", "choose age").draw("parameters", width=48).lines()[-1]
    shown = {name: number(value) for name, value in re.findall(rf"(\w+) ({NUMBER})", footer)}
    assert shown == rounded({"original": case.original(case.theta(2))[1], "best": case.best[1]}, 4)


def test_nothing_is_told_to_move_once_it_has_converged():
    screen = Screen(Debugger("line"), "continue")
    assert "stay" in inside(screen.draw("parameters"))[1]
    assert not set("←→") & set("".join(screen.draw("view bowl").lines()))


@every_case
def test_the_cost_with_its_change_and_alpha(case, csv):
    for stop in walk(case, csv):
        rows, line = labelled(stop.screen.draw("cost", 44, 8)), stop.screen.draw("cost-line").lines()[0]
        cost, first_row = case.cost(stop.theta), next(iter(rows.values()))
        for text in (first_row, line):
            assert numbers(text)[0] == rounded(cost, 4)
            change = re.search(r"([▲▼]) ([\d.]+)%", text)
            if stop.step:
                percent = 100 * (cost / case.cost(case.theta(stop.step - 1)) - 1)
                assert change[1] == ("▲" if percent > 0 else "▼")
                assert float(change[2]) == pytest.approx(abs(percent), abs=0.051 if "." in change[2] else 0.51)
            else:
                assert not change
        assert numbers(rows["alpha"]) == numbers(line.split("alpha")[1])[:1] == [case.alpha]
        if case.best is not None:
            assert number(rows["lowest"]) == rounded(case.cost(case.best), 4)
        elif isinstance(case, Table):
            accuracy = 100 * np.mean((case.design @ stop.theta >= 0) == case.y)
            if stop.step:  # at the start every row lies on the boundary
                assert numbers(rows["accuracy"]) == [round(accuracy, 1)]
        else:
            assert number(rows["slope"]) == rounded(np.linalg.norm(case.gradient(stop.theta)), 4)


def test_a_rising_cost_points_up_in_red(csv):
    case = Table(1, alpha=0.45)
    canvas = Screen(case.open(csv), "step 2").draw("cost", 44, 8)
    rise = 100 * (case.cost(case.theta(2)) / case.cost(case.theta(1)) - 1)
    assert f"▲ {rise:.0f}%" in canvas.lines()[1]
    assert canvas.inks[canvas.cells == ord("▲")].tolist() == [Ink.BAD]


def test_half_the_mse_is_shown_with_the_whole(csv):
    case = Table(1, alpha=0.1, cost="half-mse")
    rows, cost = labelled(Screen(case.open(csv), "step 2").draw("cost", 44, 8)), case.cost(case.theta(2))
    assert [numbers(rows["half MSE"])[0], number(rows["MSE"])] == rounded([cost, 2 * cost], 4)


@pytest.mark.parametrize("share", [0.1, 0.33, 0.6, 0.95, 1.05, 3])
def test_the_gauge_shows_alpha_as_a_share_of_its_limit(share, csv):
    case = CASES["overshooting"]
    screen = Screen(case.open(csv), f"alpha {share * case.limit}")
    assert number(labelled(screen.draw("cost", 44, 8))["limit"]) == rounded(case.limit, 4)
    for canvas in (screen.draw("cost", 44, 8), screen.draw("cost-line")):
        filled, empty, beyond = re.search("(━+)(─*)┃(▸?)", "\n".join(canvas.lines())).groups()
        assert len(filled) == round(min(share, 1) * len(filled + empty))
        assert bool(beyond) == (share > 1)
        assert set(canvas.inks[canvas.cells == ord("━")]) == {Ink.BAD if share > 1 else Ink.GOOD}


def test_the_setup_follows_changes(csv):
    screen = Screen(CASES["overshooting"].open(csv), "step 2", "pace 20")
    before = {"optimizer": "gd", "batch": "all rows", "penalty": "none", "pace": "20 a second", "runs": "1"}
    assert labelled(screen.draw("setup")) == before
    screen.run("setup l1 0.25 l2 0.5")
    assert labelled(screen.draw("setup"))["penalty"] == "l1 0.25, l2 0.5"
    screen.run("setup l1 0 optimizer adam beta1 0.8 batch-size 6", "step 2")
    changed = {"optimizer": "adam", "batch": "6 rows", "penalty": "l2 0.5", "beta1": "0.8", "beta2": "0.999"}
    runs = {"runs": str(len(screen.debugger.descent.runs))}
    assert labelled(screen.draw("setup")) == before | changed | runs


def test_watches_follow_the_run(csv):
    case = CASES["scaled-batches"]
    for stop in walk(case, csv, "watch w[1] * 2", "watch cost", "watch db", "break step > 99"):
        (line,) = inside(stop.screen.draw("watches", width=120))
        shown = {text: number(value) for text, value in re.findall(rf" (\S.*?) = ({NUMBER})", line)}
        expected = {"w[1] * 2": 2 * stop.theta[1], "cost": case.cost(stop.theta), "db": case.gradient(stop.theta)[-1]}
        assert shown == rounded(expected, 6)
        assert line.endswith("break 1: step > 99")


@every_case
def test_the_history_has_every_step_and_marks_this_one(case, csv):
    for stop in walk(case, csv):
        header, *rows = inside(stop.screen.draw("view history"))
        labels = [word for word in header.split() if word in case.labels]
        assert labels == case.labels[: len(labels)]
        assert len(rows) == stop.furthest + 1
        for step, row in enumerate(rows):
            theta = case.theta(step)
            assert numbers(row) == rounded([step, case.cost(theta), *theta[: len(labels)]], 5)
        assert [step for step, row in enumerate(rows) if row[0] == "●"] == [stop.step]


def test_a_small_history_scrolls_to_this_step_and_the_chosen_parameter(csv):
    case = CASES["overshooting"]
    header, *rows = inside(Screen(case.open(csv), "step 30", "back 9", "choose b").draw("view history", 44, 9))
    (row,) = (row for row in rows if row[0] == "●")
    assert header.split() == ["step", "MSE", "W2", "b"]
    assert numbers(row) == rounded([21, case.cost(case.theta(21)), *case.theta(21)[2:]], 5)


def test_the_header_says_what_is_open_and_where_the_run_stands(csv):
    for stop in walk(CASES["scaled-batches"], csv):
        left, right = re.split(" {3,}", stop.screen.draw("header", width=140).lines()[0].strip())
        assert left == f"gdtui · own.csv · price from 3 features · {ROWS} rows"
        step = f"step {stop.step} of {stop.furthest}" if stop.step < stop.furthest else f"step {stop.step}"
        status = "descending" if stop.step else "ready"
        assert right == f"{step} · epoch {stop.step // 5}, batch {stop.step % 5 + 1}/5 · {status}"


def test_the_header_names_the_run_and_turns_red_in_trouble():
    screen = Screen(Debugger("line"), "step", "reset", "alpha 1", "step 20")
    assert screen.draw("header").lines()[0].endswith("run 2 · step 20 · diverging")
    assert set(screen.draw("header").inks[0]) == {Ink.ALARM}
    screen.run("switch 1")
    assert screen.draw("header").lines()[0].endswith("run 1 · step 1 · descending")
    assert set(screen.draw("header").inks[0]) == {Ink.BAR}


@pytest.mark.parametrize("name", ["W0", "W1"])
def test_the_sentence_says_which_way_to_go(name, csv):
    case = CASES["overshooting"]
    j = case.labels.index(name)
    way = "up" if case.gradient(case.theta(0))[j] < 0 else "down"
    sentence = Screen(case.open(csv), f"choose {case.names[j]}").draw("sentence").lines()[0]
    assert f"{name} should go {way}" in sentence


@pytest.mark.parametrize("name", ["one-feature", "scaled-batches"])
def test_the_whiteboard_works_through_a_step(name, csv):
    case = CASES[name]
    screen = Screen(case.open(csv), "step 3", "back")
    j = case.x.shape[1] - 1
    screen.run(f"choose {case.names[j]}")
    theta, rows = case.theta(2), case.batch(2)
    x, y, prediction = case.x[rows, j], case.y[rows], case.design[rows] @ theta
    error = prediction - y
    table = np.column_stack([rows + 1, x, y, prediction, error, error**2, 2 * error * x])
    results = {"cost": np.mean(error**2), "gradient": np.mean(2 * error * x), "update": case.theta(3)[j]}
    for phase, word in enumerate(["predict", "errors", "cost", "gradient", "update"], 1):
        screen.run("phase")
        canvas = screen.draw("whiteboard", width=120)
        heading, _, *lines = inside(canvas)
        assert f"Step 2 to 3: {word}" in canvas.lines()[0]
        assert f"[{word}]" in canvas.lines()[-1]
        shown = np.array([numbers(line) for line in lines if "=" not in line])
        assert shown == rounded(table[:12, : 3 + phase], 5)
        if word == "predict":
            assert numbers(heading) == rounded([*theta[:-1][:2], theta[-1]], 4)
        if word in results:
            assert numbers(lines[-1])[-1] == rounded(results[word], 4)
        if word in ("cost", "gradient"):
            assert f"the mean over {len(rows)} rows" in lines[-1]


def test_the_whiteboard_of_a_formula(csv):
    case = CASES["formula"]
    screen, theta = Screen(case.open(csv), "step 2", "choose b", *["phase"] * 4), case.theta(2)
    shown = numbers(" ".join(inside(screen.draw("whiteboard"))))
    assert shown == rounded([*theta, case.cost(theta), case.gradient(theta)[1]], 6)


def check_update(stop, label, old, new):
    *memory, line = filter(None, stop.screen.draw("update", width=160).lines())
    name, arithmetic, result = re.search(rf"(\S+) := (.*) = ({NUMBER})", line).groups()
    assert name == label
    assert [numbers(arithmetic)[0], number(result)] == rounded([old, new], 4)
    # The move is compared, since a wrong one could hide in the rounding of a large parameter.
    assert evaluated(arithmetic) - numbers(arithmetic)[0] == pytest.approx(new - old, rel=3e-3)
    for worked, value in re.findall(rf":= ([^=]*) = ({NUMBER})", "".join(memory)):
        assert evaluated(worked) == pytest.approx(number(value), abs=2e-3 * max(map(abs, numbers(f"{worked} {value}"))))
        assert number(value) in numbers(arithmetic)
    return line


@every_case
def test_the_written_update_gives_the_next_step(case, csv):
    for stop in walk(case, csv):
        line = check_update(stop, case.labels[stop.j], stop.theta[stop.j], case.theta(stop.step + 1)[stop.j])
        assert numbers(line)[1] == case.alpha


@pytest.mark.parametrize("batch_size", [None, 5])
@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_every_optimizers_written_update_gives_the_next_state(optimizer, batch_size, csv):
    """An optimizer that the textbook lacks is still held to the states of a second run."""
    case = Table(3, alpha=0.05, optimizer=optimizer, batch_size=batch_size)
    twin = case.open(csv)
    for stop in walk(case, csv):
        twin.execute(f"goto {stop.step}")
        old = twin.descent.state.w[stop.j]
        twin.execute("step")
        new = twin.descent.state.w[stop.j]
        line = check_update(stop, case.labels[stop.j], old, new)
        if optimizer in textbook.OPTIMIZERS:
            assert new == pytest.approx(case.theta(stop.step + 1)[stop.j])
        if OPTIMIZERS[optimizer].adaptive:
            squares = number(re.search(rf"√({NUMBER})", line)[1])
            assert numbers(line.split("step size")[1]) == [pytest.approx(case.alpha / squares**0.5, rel=6e-3)]


def test_the_written_update_of_adam_has_its_averages(csv):
    case = Table(1, alpha=0.05, optimizer="adam")
    line = Screen(case.open(csv), "step 5", "back 4").draw("update", width=160).lines()[0]
    first, second = (case.gradient(case.theta(step))[0] for step in (0, 1))
    m, s = 0.9 * 0.1 * first + 0.1 * second, 0.999 * 0.001 * first**2 + 0.001 * second**2
    shown = {name: number(value) for name, value in re.findall(rf"(\w+) := ({NUMBER})", line)}
    assert shown == rounded({"m": m, "s": s, "m_hat": m / (1 - 0.9**2), "s_hat": s / (1 - 0.999**2)}, 4)


def test_the_written_update_includes_lassos_pull_on_weights_alone(csv):
    case = Table(1, alpha=0.04, l1=0.5)
    screen = Screen(case.open(csv), "step 2")
    line = screen.draw("update").lines()[0]
    arithmetic, pull, result = re.search(r":= (.*), moved (\S+) towards 0 = (\S+)", line).groups()
    assert [evaluated(arithmetic) - number(pull), number(result)] == pytest.approx([case.theta(3)[0]] * 2, rel=1e-3)
    screen.run("choose b")
    assert "moved" not in screen.draw("update").lines()[0]
