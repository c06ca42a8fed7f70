"""Each way of writing a descent opens on its loop and parameters, and ends on the bits of a plain run."""

import runpy
import textwrap

import numpy as np
import pytest

from gdtui import Debugger
from gdtui.views.narration import sentence
from gdtui.views.scene import FrameCache, Scene

DATA = """
import numpy as np
X = np.array([[1.0, 0.5], [1.0, -1.0], [1.0, 2.0], [1.0, 0.25]])
y = np.array([2.0, -1.0, 5.5, 1.0])
"""

# Each: the script, in which `# here` marks the loop and `result` is its own answer; the parameters; the steps; alpha.
SHAPES = {
    "plain Python, a while loop, a bare literal": (
        """
        x = 5
        while abs(2 * x - 2) > 1e-3:  # here
            x = x - 0.25 * (2 * x - 2)
        result = [x]
        """,
        ["x"], 13, 0.25,
    ),
    "a break before the new value is taken": (
        """
        x = 4.0
        for _ in range(100):  # here
            ahead = x - 0.25 * 2 * x
            if abs(ahead - x) < 0.1:
                break
            x = ahead
        result = [x]
        """,
        ["x"], 5, 0.25,
    ),
    "in place, in a class": (
        """
        class Line:
            def fit(self, pace):
                self.w, self.shift = np.zeros(2), 0
                for _ in range(30):  # here
                    miss = X @ self.w + self.shift - y
                    self.w -= pace * X.T @ miss / 4
                    self.shift -= pace * miss.mean()
        line = Line()
        line.fit(0.1)
        result = [line.w, line.shift]
        """,
        ["self.w", "self.shift"], 30, 0.1,
    ),
    "through a function that returns a tuple": (
        """
        def advance(m, c, rate):
            miss = m * X[:, 1] + c - y
            return m - rate * (miss * X[:, 1]).mean(), c - rate * miss.mean()
        m = c = 0
        for _ in range(20):  # here
            m, c = advance(m, c, 0.05)
        result = [m, c]
        """,
        ["m", "c"], 20, 0.05,
    ),
    "mini-batches in epochs": (
        """
        rng, t = np.random.default_rng(3), np.zeros(2)
        for epoch in range(7):
            for rows in rng.permutation(4).reshape(2, 2):  # here
                t = t - 0.05 * X[rows].T @ (X[rows] @ t - y[rows])
        result = [t]
        """,
        ["t"], 14, 0.05,
    ),
    "element by element, after a total": (
        """
        t = [0.0, 0.0]
        for _ in range(9):  # here
            pull = [0.0, 0.0]
            for row, target in zip(X.tolist(), y.tolist()):
                for j in range(2):
                    pull[j] += (row[0] * t[0] + row[1] * t[1] - target) * row[j]
            for j in range(2):
                t[j] -= 0.02 * pull[j]
        result = [t]
        """,
        ["t"], 9, 0.02,
    ),
    "layers in a dict": (
        """
        net = {"A": np.full((2, 3), 0.1) * [1, 2, 3], "B": np.array([0.3, -0.2, 0.1])}
        for _ in range(12):  # here
            hidden = np.tanh(X @ net["A"])
            miss = hidden @ net["B"] - y
            slopes = {"B": hidden.T @ miss, "A": X.T @ (np.outer(miss, net["B"]) * (1 - hidden**2))}
            for key in net:
                net[key] = net[key] - 0.01 * slopes[key]
        result = [net["A"], net["B"]]
        """,
        ["net['A']", "net['B']"], 12, 0.01,
    ),
    "momentum that looks ahead": (
        """
        t, speed = np.zeros(2), np.zeros(2)
        for _ in range(15):  # here
            slope = X.T @ (X @ (t - 0.9 * speed) - y)
            speed = 0.9 * speed + 0.01 * slope
            t = t - speed
        result = [t]
        """,
        ["t"], 15, 0.01,
    ),
    "Adam by hand": (
        """
        t, first, second = np.zeros(2), 0, 0
        for k in range(1, 11):  # here
            slope = X.T @ (X @ t - y)
            first = 0.9 * first + 0.1 * slope
            second = 0.999 * second + 0.001 * slope**2
            t -= 0.03 * (first / (1 - 0.9**k)) / (np.sqrt(second / (1 - 0.999**k)) + 1e-8)
        result = [t]
        """,
        ["t"], 10, 0.03,
    ),
    "momentum and weight decay, each in two statements": (
        """
        t, speed = np.ones(2), np.zeros(2)
        for _ in range(15):  # here
            slope = X.T @ (X @ t - y)
            speed *= 0.9
            speed -= 0.01 * slope
            t *= 0.999
            t += speed
        result = [t]
        """,
        ["t"], 15, 0.01,
    ),
    "a new data class at each step": (
        """
        import dataclasses
        @dataclasses.dataclass
        class Point:
            a: float
            b: float
        at = Point(3, 4)
        for _ in range(5):  # here
            at = Point(at.a - 0.1 * 2 * at.a, b=at.b - 0.1 * 6 * at.b)
        result = [at.a, at.b]
        """,
        ["at.a", "at.b"], 5, 0.1,
    ),
    "one that never moves, before one that does": (
        """
        x = 0.0
        for _ in range(20):  # here
            x -= 0.1 * 2 * x
        other = 1.0
        for _ in range(20):
            other -= 0.1 * 2 * other
        result = [x]
        """,
        ["x"], 20, 0.1,
    ),
    "a global that is declared inside the loop": (
        """
        level = 4.0
        def train():
            for _ in range(4):  # here
                global level
                level = level - 0.1 * 2 * level
        train()
        result = [level]
        """,
        ["level"], 4, 0.1,
    ),
    "rows of a history": (
        """
        path = np.zeros(9)
        path[0] = 3
        for i in range(8):  # here
            path[i + 1] = path[i] - 0.1 * 2 * path[i]
        result = [path[-1]]
        """,
        ["path[i]"], 8, 0.1,
    ),
    "after loops that are no descents, with plots": (
        """
        import matplotlib.pyplot as plt
        total, count, mean, figure = 0, 0, 0, plt.figure()
        for value in y:
            total += value
            count = count + 1
            mean += (value - mean) / count
        level = 0.0
        for _ in range(6):  # here
            level += 0.5 * (total / count - level)
            plt.plot(level)
        result = [level]
        """,
        ["level"], 6, 0.5,
    ),
}  # fmt: skip


def written(tmp_path, text):
    path = tmp_path / "train.py"
    path.write_text(DATA + textwrap.dedent(text))
    return path


@pytest.mark.parametrize("shape", SHAPES)
def test_it_opens_on_the_loop_and_ends_on_the_same_bits(shape, tmp_path):
    text, names, steps, alpha = SHAPES[shape]
    path = written(tmp_path, text)
    debugger = Debugger(path)
    start = debugger.execute("state").plain
    line = next(k for k, each in enumerate(path.read_text().split("\n"), 1) if each.endswith("# here"))
    assert f"line {line} " in debugger.workspace.origin.notes[0]
    assert (list(start["parameters"]), start["alpha"]) == (names, alpha)

    end = debugger.execute("continue").plain
    assert (end["stopped"], end["step"]) == ("end", steps)
    without_plots = text.replace("import matplotlib.pyplot as plt", "from unittest.mock import Mock; plt = Mock()")
    expected = runpy.run_path(str(written(tmp_path, without_plots)))["result"]
    assert [block["value"] for block in end["parameters"].values()] == [np.array(each).tolist() for each in expected]
    assert debugger.execute("goto 0").plain["parameters"] == start["parameters"]


def test_with_momentum_the_gradient_is_the_scripts_own_and_not_the_move(tmp_path):
    debugger = Debugger(written(tmp_path, SHAPES["Adam by hand"][0]))
    state, data = debugger.execute("step 4").plain, runpy.run_path(str(tmp_path / "train.py"))
    assert state["dw"] == pytest.approx(data["X"].T @ (data["X"] @ state["w"] - data["y"]))


@pytest.mark.parametrize(
    "body",
    [
        "loss = np.mean(miss**2) / 2\n    t -= 0.1 * X.T @ miss / 4\n    previous = loss",
        "t -= 0.1 * X.T @ miss / 4\n    kept.append(np.mean((X @ t - y) ** 2) / 2)",
        "slope = X.T @ miss / 4\n    print(np.linalg.norm(slope), np.mean(miss**2) / 2)\n    t -= 0.1 * slope",
        "slope = X.T @ miss / 4\n    move = 0.1 * slope\n    steep = np.linalg.norm(slope)\n"
        "    row = [steep, np.mean(miss**2) / 2]\n    t = t - move",
        "half = np.mean(miss**2) / 2\n    root = np.sqrt(half)\n    t -= 0.1 * X.T @ miss / 4",
    ],
)
def test_the_cost_is_that_of_the_steps_own_parameters(body, tmp_path):
    path = written(tmp_path, f"t, kept = np.zeros(2), []\nfor _ in range(20):\n    miss = X @ t - y\n    {body}\n")
    state, data = Debugger(path).execute("step 5").plain, runpy.run_path(str(path))
    assert state["cost"] == pytest.approx(np.mean((data["X"] @ state["w"] - data["y"]) ** 2) / 2)


def test_a_gradient_that_is_never_used_is_no_cost_and_its_bias_is_still_a_parameter(tmp_path):
    text = """
    w, bias = np.zeros(2), 0.0
    for _ in range(5):
        miss = 1 / (1 + np.exp(-(X @ w + bias))) - (y > 1)
        unused = miss.mean()
        w -= 0.1 * X.T @ miss
    """
    state = Debugger(written(tmp_path, text)).execute("step").plain
    assert (list(state["parameters"]), state["cost"]) == (["w", "bias"], None)


def test_a_loop_in_a_module_beside_the_script(tmp_path):
    (tmp_path / "fitting.py").write_text(
        "def fit(x):\n    for _ in range(3):\n        x -= 0.25 * 2 * x\n    return x\n"
    )
    (tmp_path / "main.py").write_text("import fitting\nprint(fitting.fit(8.0))\n")
    end = Debugger(tmp_path / "main.py").execute("continue").plain
    assert (end["w"], end["source"]["printed"]) == ([1.0], ["1.0"])
    assert end["file"].endswith("fitting.py")
    assert sorted(path.name for path in tmp_path.iterdir() if path.name != "state") == ["fitting.py", "main.py"]


def test_a_negative_rate_that_is_added_does_not_turn_the_gradient_round(tmp_path):
    path = written(tmp_path, "x, pace = 3.0, -0.25\nfor _ in range(3):\n    x += pace * 2 * x\n")
    assert Debugger(path).execute("state").plain["dw"] == [6.0]


def test_a_factor_of_the_gradient_is_not_passed_off_as_the_gradient(tmp_path):
    text = "x, v = 3.0, 0\nfor _ in range(5):\n    v = 0.9 * v - 0.1 * 2 * x\n    x += v\n"
    assert Debugger(written(tmp_path, text)).execute("state").plain["dw"] == [None]


def test_a_run_whose_cost_rises_is_not_said_to_descend(tmp_path):
    debugger = Debugger(written(tmp_path, "x = 1.0\nfor _ in range(5):\n    height = x**2\n    x += 0.1 * 2 * x\n"))
    debugger.execute("step 2")
    assert sentence(Scene(debugger.workspace, FrameCache())).startswith("The cost rose")


def test_the_cost_is_the_whole_that_a_method_returns_and_not_its_penalty(tmp_path):
    text = """
    class Ridge:
        def objective(self, guess, t):
            penalty = 0.5 * t @ t
            return np.sum((guess - y) ** 2) / 2 + penalty
        def fit(self, t):
            self.seen = []
            for _ in range(20):
                guess = X @ t
                self.seen.append(self.objective(guess, t))
                t = t - 0.05 * (X.T @ (guess - y) + t)
    ridge = Ridge()
    ridge.fit(np.zeros(2))
    """
    path = written(tmp_path, text)
    assert Debugger(path).execute("step 5").plain["cost"] == runpy.run_path(str(path))["ridge"].seen[5]


def test_an_alpha_that_is_not_the_rate_stays_the_scripts_own(tmp_path):
    text = "x, alpha, pace = 1.0, 7.0, 0.01\nfor _ in range(5):\n    x -= pace * (2 * x + alpha * x)\n"
    debugger = Debugger(written(tmp_path, text))
    assert (debugger.execute("state").plain["alpha"], debugger.execute("print alpha").plain["value"]) == (0.01, 7.0)


def test_nan_in_the_data_is_not_blamed_on_the_line_that_reads_it(tmp_path):
    text = "X[1, 1], t = np.nan, np.zeros(2)\nfor _ in range(5):\n    miss = X @ t - y\n    t -= 0.1 * X.T @ miss\n"
    reply = Debugger(written(tmp_path, text)).execute("continue")
    assert (reply.data["stopped"], reply.message[-7:]) == ("exploded", "from X.")


def test_a_score_of_each_whole_descent_is_no_cost(tmp_path):
    text = """
    for attempt in range(3):
        t = np.zeros(2)
        for _ in range(5):
            t = t - 0.1 * X.T @ (X @ t - y)
        score = np.corrcoef(X @ t, y)[0, 1]
    """
    assert Debugger(written(tmp_path, text)).execute("continue").plain["cost"] is None


def test_with_momentum_and_no_cost_the_bowl_is_that_of_the_gradient(tmp_path):
    text = "x, v = 3.0, 0\nfor _ in range(5):\n    slope = 2 * x\n    v = 0.9 * v - 0.1 * slope\n    x += v\n"
    debugger = Debugger(written(tmp_path, text))
    debugger.execute("step 2")
    assert debugger.execute("bowl -1 2 4").plain["cost"] == pytest.approx([1, 0, 1, 4])
