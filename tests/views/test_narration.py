"""What the screen says agrees with what the run does."""

import numpy as np
import pytest
from views.test_views import screen

from gdtui import Debugger
from gdtui.views.replies import lines


def told(source, *commands, **setup):
    debugger = Debugger(source, **setup)
    reply = [debugger.execute(command) for command in commands][-1]
    return " ".join(lines(reply, debugger.workspace, 200))


def test_downhill_that_leads_away_from_the_best_is_explained():
    assert "b should go down for this W, though its best is 123 once W is right too." in screen("rent", "step 3")


def test_the_direction_of_a_batch_is_the_one_that_the_step_takes():
    debugger = Debugger("rent", batch_size=1)
    states = [debugger.execute(f"goto {step}").plain for step in range(690, 720)]
    moves = np.diff([state["w"][0] for state in states])
    assert [state["batch"]["direction"]["w"][0] for state in states[:-1]] == ["up" if m > 0 else "down" for m in moves]
    assert "This batch sends W down, though all the rows together say up." in screen("rent", "goto 703", batch_size=1)


def test_a_run_is_not_called_crawling_once_it_has_been_cured():
    assert "Crawling" in told("rent", "step 400")
    assert "Crawling" not in told("rent", "step 400", "scale on", "alpha 0.5")


def test_the_lack_of_an_optimum_is_told_once(csv):
    table = csv(a=[1, 2, 3, 4, 2], b=[2, 1, 5, 4, 1], y=[1, 0, 1, 0, 1])
    assert told(table, "step", cost="logistic").count("no finite optimum") == 1


@pytest.mark.parametrize(("plain", "darkest"), [(False, "▒"), (True, "#")])
def test_contours_are_shaded_where_the_cost_is_high(plain, darkest):
    text = screen("rent", "scale on", "view contours", plain=plain)
    box = text[text.index("Contours") : text.index("shaded is high")].splitlines()[1:-1]
    cells = {(row, column) for row, line in enumerate(box) for column, mark in enumerate(line) if mark == darkest}
    row, column = next((row, line.index("x")) for row, line in enumerate(box) if "x" in line)
    assert cells
    assert min(abs(column - across) + 2 * abs(row - down) for down, across in cells) > 10


def test_the_gap_shows_the_noise_that_the_cost_hides():
    text = screen("rent", "step 5000", "view cost", "axes gap", scale=True, batch_size=1, alpha=0.01)
    assert "MSE above the lowest, by step" in text
    assert sum(any("⠀" < mark <= "⣿" for mark in line[-30:]) for line in text.splitlines()) >= 2
