"""Where each plot puts its marks and lines, against where its own axis labels say that the true values lie."""

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import expit
from views.cases import CASES, Screen, Table, walk
from views.reading import Chart

from gdtui import Debugger
from gdtui.views.theme import Ink, run_ink

TRAIL = 12


def cases(*names):
    return pytest.mark.parametrize("case", [CASES[name] for name in names], ids=names)


def check_marks(chart, symbol, points, covered_by=""):
    """Each mark stands for a point, and each point in the frame has its mark unless another lies on top."""
    places = [chart.at(x, y) for x, y in points]
    assert chart.find(symbol) <= set().union(*places), f"a stray {symbol}"
    shown = chart.find(symbol + covered_by)
    assert all(cells & shown for cells in places if chart.holds(cells)), f"a missing {symbol}"


def check_bowl(chart, case, step, j):
    theta = case.theta(step)

    def height(value):
        return case.cost_with(theta, {j: value})

    def on_bowl(steps):
        return [(case.theta(each)[j], height(case.theta(each)[j])) for each in steps]

    slope, ball = case.gradient(theta)[j], chart.one("●")
    pull = case.batch_gradient(step)[j] if case.batch_size else slope
    assert f"Cost bowl: {case.labels[j]}" in chart.title
    assert ball in chart.at(theta[j], case.cost(theta))
    arrow, beside = ("→", ball[0] + 1) if pull < 0 else ("←", ball[0] - 1)
    if beside in chart.columns:
        assert chart.find("←→") == chart.find(arrow) == {(beside, ball[1])}
    check_marks(chart, "○", on_bowl([step + 1]), covered_by="●←→")
    check_marks(chart, "•", on_bowl(range(max(step - TRAIL, 0), step)), covered_by="●←→○x")
    assert chart.follows(Ink.CURVE, height, reach=2)
    if case.best is not None:
        bottom = minimize_scalar(height).x
        check_marks(chart, "x", [(bottom, height(bottom))], covered_by="●←→○")
    else:  # the bottom is the lowest of some samples, about a column apart
        edges = chart.x.values(chart.columns.start)[1], chart.x.values(chart.columns.stop)[0]
        bottom = min(np.linspace(*edges, 200), key=height)
        for column, row in chart.find("x"):
            assert any(abs(column - x) <= 1 and row == y for x, y in chart.at(bottom, height(bottom)))
    # The tangent shares cells with the bowl, whose dots then take its ink.
    for dot in chart.dots(Ink.OTHER)[::5]:
        corners = chart.around(*dot, reach=2)
        off_tangent = [y - case.cost(theta) - slope * (x - theta[j]) for x, y in corners]
        off_bowl = [y - height(x) for x, y in corners]
        assert min(off_tangent) <= 0 <= max(off_tangent) or min(off_bowl) <= 0 <= max(off_bowl)


@cases(*CASES)
def test_the_bowl(case, csv):
    for stop in walk(case, csv):
        check_bowl(Chart(stop.screen.draw("view bowl")), case, stop.step, stop.j)


def levels_needed(chart, height):
    """The fewest heights such that every dot of the contours lies on one."""
    heights = [[height(x, y) for x, y in chart.around(*dot)] for dot in sorted(chart.dots(Ink.CONTOUR))[::12]]
    levels = []
    for around in sorted(heights, key=max):
        if not levels or min(around) > levels[-1]:
            levels.append(max(around))
    return len(levels)


@cases("one-feature", "scaled-batches", "formula", "xor")
def test_the_contours(case, csv):
    for stop in walk(case, csv):
        chart = Chart(stop.screen.draw("view contours"))
        words = chart.title.replace(", ", " ").split()
        pair = [case.labels.index(words[words.index(way) - 1]) for way in ("across", "up")]
        assert stop.j in pair
        assert chart.one("●") in chart.at(*stop.theta[pair])
        check_marks(chart, "x", [] if case.best is None else [case.best[pair]], covered_by="●")
        path = chart.inked(Ink.BALL) | chart.find("x")
        assert all(chart.at(*case.theta(step)[pair]) & path for step in range(stop.step))
        so_far = np.array([case.theta(step)[pair] for step in range(stop.step + 1)])
        columns, rows = np.array([*chart.at(*so_far.min(axis=0)), *chart.at(*so_far.max(axis=0))]).T
        for column, row in chart.inked(Ink.BALL):  # after going back, the later steps are not drawn
            assert columns.min() <= column <= columns.max()
            assert rows.min() <= row <= rows.max()

        def height(x, y, theta=stop.theta, pair=pair):
            return case.cost_with(theta, {pair[0]: x, pair[1]: y})

        if stop.step in (3, 4):
            assert 3 <= levels_needed(chart, height) <= 7


@cases(*CASES)
def test_the_cost_by_step(case, csv):
    for stop in walk(case, csv):
        chart = Chart(stop.screen.draw("view cost"))
        assert chart.one("●") in chart.at(stop.step, case.cost(stop.theta))
        past, future = chart.inked(Ink.CURVE, Ink.BALL), chart.inked(Ink.FRAME, Ink.BALL)
        caption = chart.find("lowest")
        for step in range(stop.furthest + 1):
            assert chart.at(step, case.cost(case.theta(step))) & ((past if step <= stop.step else future) | caption)
        if case.best is not None:
            (row,) = {row for _, row in chart.find("╌") | caption}
            assert row in chart.y.cells(case.cost(case.best))


@pytest.mark.parametrize(("axes", "footer"), [("linear", ""), ("log", "log scale"), ("log-log", "log-log")])
def test_each_kind_of_axes_says_what_it_is(axes, footer, csv):
    case = CASES["scaled-batches"]
    chart = Chart(Screen(case.open(csv), "step 40", "back 33", f"axes {axes}").draw("view cost"))
    assert chart.footer.strip("╰─╯ ") == footer
    assert chart.one("●") in chart.at(7, case.cost(case.theta(7)))


def test_another_run_is_drawn_as_far_as_it_has_gone(csv):
    case = CASES["one-feature"]
    screen = Screen(case.open(csv), "step 4", "reset", "alpha 0.01", "step")
    for end in (4, 8):
        chart = Chart(screen.draw("view cost"))
        assert chart.one("1") in chart.at(end, case.cost(case.theta(end)))
        assert chart.at(3, case.cost(case.theta(3))) & chart.inked(run_ink(1))
        screen.run("switch 1", "step 4", "switch 2")


def test_turning_scaling_on_redraws_the_past_in_the_new_units(csv):
    case, scaled = CASES["one-feature"], CASES["scaled"]
    screen = Screen(case.open(csv), "step 6")
    chart = Chart(screen.draw("view parameters"))
    assert chart.one("●") in chart.at(6, case.theta(6)[0])
    screen.run("scale on", "choose b")
    chart = Chart(screen.draw("view parameters"))
    for step in range(7):
        theta = np.linalg.lstsq(scaled.design, case.design @ case.theta(step), rcond=None)[0]
        assert chart.at(step, theta[1]) & chart.inked(Ink.CURVE, Ink.BALL)


@cases("one-feature", "scaled-batches", "formula", "xor")
def test_the_parameters_by_step(case, csv):
    for stop in walk(case, csv):
        chart = Chart(stop.screen.draw("view parameters"))
        column, row = chart.one("●")
        assert (column, row) in chart.at(stop.step, stop.theta[stop.j])
        assert chart.lines[row][column + 1 :].startswith(case.labels[stop.j])
        captions = chart.find(set("●best" + "".join(case.labels)))
        chosen, every = chart.inked(Ink.CURVE) | captions, chart.inked(Ink.CURVE, Ink.DIM) | captions
        for step in range(1, stop.furthest + 1, 3):
            for j, value in enumerate(case.theta(step)[:5]):
                assert chart.at(step, value) & (chosen if j == stop.j else every)
        if case.best is not None:
            (level,) = {row for _, row in chart.inked(Ink.GOOD)}
            assert level in chart.y.cells(case.best[stop.j])


@cases("one-feature", "xor")
def test_at_the_right_edge_the_name_gives_way_and_the_ball_stays_at_its_step(case, csv):
    chart = Chart(Screen(case.open(csv), "step 10").draw("view parameters"))
    column, row = chart.one("●")
    assert (column, row) in chart.at(10, case.theta(10)[0])
    assert chart.lines[row][:column].endswith(case.labels[0])


@cases("one-feature", "scaled")
def test_the_fit_has_the_points_and_the_line_in_the_tables_units(case, csv):
    for stop in walk(case, csv):
        chart, line = Chart(stop.screen.draw("view fit")), np.poly1d(case.original(stop.theta))
        assert "price by area" in chart.title
        check_marks(chart, "•", zip(case.raw[:, 0], case.y, strict=True))
        assert chart.follows(Ink.BALL, line)
        errors = set()
        for x, y in zip(case.raw[:, 0], case.y, strict=True):
            rows = [*chart.y.cells(y), *chart.y.cells(line(x))]
            errors |= {(column, row) for column in chart.x.cells(x) for row in range(min(rows), max(rows) + 1)}
        assert set() < chart.inked(Ink.BAD) <= errors


@cases("overshooting", "scaled-batches")
def test_the_fit_of_several_features_has_predictions_up_and_targets_across(case, csv):
    for stop in walk(case, csv):
        chart = Chart(stop.screen.draw("view fit"))
        check_marks(chart, "•", zip(case.y, case.design @ stop.theta, strict=True))
        assert chart.follows(Ink.GOOD, lambda actual: actual)


def test_the_fit_of_many_rows_has_a_dot_for_each(csv, table):
    x, y = table[0][:, 0], table[1]
    chart = Chart(Screen(Debugger(csv(x=x, y=y)), "step 2").draw("view fit"))
    places, dots = [chart.at(*point) for point in zip(x, y, strict=True)], chart.inked(Ink.CURVE)
    assert set() < dots <= set().union(*places)
    shown = chart.inked(Ink.CURVE, Ink.BALL, Ink.BAD)
    assert all(cells & shown for cells in places)


def test_the_fit_of_one_feature_to_classes_is_a_sigmoid(csv):
    case = Table(1, alpha=0.5, scale=True, cost="logistic")
    chart, (w, b) = Chart(Screen(case.open(csv), "step 9").draw("view fit")), case.original(case.theta(9))
    check_marks(chart, "•", zip(case.raw[:, 0], case.y, strict=True))
    assert chart.follows(Ink.BALL, lambda x: expit(w * x + b))


@pytest.mark.parametrize("scale", [False, True])
def test_the_boundary_lies_where_both_classes_are_as_likely(scale, csv):
    case = Table(2, alpha=0.3, scale=scale, cost="logistic")
    chart, (w0, w1, b) = Chart(Screen(case.open(csv), "step 9").draw("view fit")), case.original(case.theta(9))
    assert "age by area" in chart.title
    assert "o is 0, + is 1" in chart.footer
    assert chart.follows(Ink.BALL, lambda x: -(w0 * x + b) / w1)
    line = "".join(chart.lines[row][column] for column, row in chart.inked(Ink.BALL))
    check_marks(chart, "o", case.raw[case.y == 0], covered_by="+" + line)
    check_marks(chart, "+", case.raw[case.y == 1], covered_by=line)
