"""Each shorter way gives what the long way gives."""

import copy
import dataclasses
import gc
import pickle
import weakref

import numpy as np
import pytest
import textbook
from sklearn.linear_model import Lasso, LogisticRegression, Ridge

from gdtui import Debugger, Descent
from gdtui.analysis.reference import best
from gdtui.engine import matrices
from gdtui.engine.models import compiler, linear_kernel
from gdtui.engine.replay import segment


def made_up(rows, width, cost="mse"):
    rng = np.random.default_rng(3)
    x = rng.normal(size=(rows, width)) + 0.2
    y = x @ rng.normal(size=width) / width**0.5 + rng.normal(size=rows)
    return x, 1.0 * (y > 0) if cost == "logistic" else y


def test_a_state_that_is_read_late_is_still_of_its_own_step(table):
    descent = Descent(*table[:2], alpha=0.01)
    early = descent.step(5)
    descent.step(50_000)
    descent.set(alpha=0.02, scale=True)
    descent.goto(5)
    descent.set(w=9)
    assert [*early.w, early.b] == pytest.approx(textbook.descend(*table[:2], 5, 0.01))
    assert early == Descent(*table[:2], alpha=0.01).step(5)


def test_a_state_is_a_plain_frozen_value(table):
    descent = Descent(*table[:2])
    state = descent.step(3)
    assert pickle.loads(pickle.dumps(state)) == copy.deepcopy(state) == state
    assert vars(state) == dataclasses.asdict(state)
    assert hash(state) == hash(dataclasses.replace(state))
    with pytest.raises(dataclasses.FrozenInstanceError):
        state.cost = 0
    with pytest.raises(AttributeError, match="costs"):
        _ = state.costs
    kept, model = copy.copy(state), weakref.ref(descent.model)
    del descent, state
    gc.collect()
    assert (model(), kept.step) == (None, 3)


@pytest.mark.parametrize("setup", [{}, {"optimizer": "adam"}, {"batch_size": 7}, {"schedule": "alpha / (1 + step)"}])
def test_single_steps_that_are_taken_ahead(table, setup):
    descent = Descent(*table[:2], alpha=0.01, **setup)
    states = [descent.step() for _ in range(300)]
    assert states[-1] == Descent(*table[:2], alpha=0.01, **setup).step(300)
    assert [state.step for state in states] == list(range(1, 301))
    assert (descent.run.end, descent.history()["step"].max()) == (300, 300)


def test_single_steps_end_at_the_overflow(table):
    descent = Descent(*table[:2], alpha=10)
    assert [descent.step() for _ in range(400)][-1] == Descent(*table[:2], alpha=10).step(400)
    assert descent.state.status == "exploded"


@pytest.mark.parametrize("cost", textbook.COSTS)
@pytest.mark.parametrize("alpha", [0.002, 0.3])
def test_leaps_leave_the_same_bits_and_history_as_steps(table, monkeypatch, cost, alpha):
    def run():
        descent = Descent(table[0], table[2 if cost == "logistic" else 1], cost=cost, alpha=alpha, batch_size=1)
        end, history = copy.copy(descent.step(200_000)), descent.history()
        return end, history, copy.copy(descent.goto(end.step // 3 + 1))

    leaps, leap = [], segment.Segment._leap
    monkeypatch.setattr(segment.Segment, "_leap", lambda *arguments: leaps.append(leap(*arguments)))
    end, history, earlier = run()
    assert leaps
    monkeypatch.setattr("gdtui.engine.models.linear.Linear.can_leap", lambda *_: False)
    slow_end, slow_history, slow_earlier = run()
    assert (end, earlier) == (slow_end, slow_earlier)
    assert history.equals(slow_history)


@pytest.mark.parametrize("cost", ["mae", "logistic"])
@pytest.mark.parametrize("shape", [(40_003, 9), (1001, 401)])
def test_a_large_step_follows_the_textbook(cost, shape):
    x, y = made_up(*shape, cost)
    assert x.shape[0] * (x.shape[1] + 2) >= linear_kernel.LARGE
    descent = Descent(x, y, cost=cost, alpha=0.05, l2=0.01)
    state, expected = descent.step(12), textbook.descend(x, y, 12, 0.05, cost, l2=0.01)
    assert [*state.w, state.b] == pytest.approx(expected, abs=1e-12)
    assert state.cost == pytest.approx(textbook.cost_of(x, y, expected[:-1], expected[-1], cost, l2=0.01), rel=1e-12)
    descent.goto(0)
    assert [descent.step() for _ in range(12)][-1] == state


FORMULAS = {
    "w**4 - 3*w**2 + w": lambda w, b: (4 * w**3 - 6 * w + 1, 0),
    "sin(3*w) + w**2 / 2 + exp(-b) + b * b": lambda w, b: (3 * np.cos(3 * w) + w, 2 * b - np.exp(-b)),
    "sqrt(1 + w**2) + tanh(b - w)**2 + abs(b + 9)**1.5 / 20": lambda w, b: (
        w / np.sqrt(1 + w * w) - 2 * np.tanh(b - w) / np.cosh(b - w) ** 2,
        2 * np.tanh(b - w) / np.cosh(b - w) ** 2 + 0.075 * np.sqrt(b + 9),
    ),
    "max(w, 0)**2 + w": lambda w, b: (2 * max(w, 0) + 1, 0),
}


@pytest.mark.parametrize("formula", FORMULAS)
def test_a_formula_follows_its_derivative_compiled_or_not(monkeypatch, formula):
    point = np.ones(2)
    for _ in range(500):
        point = point - 0.001 * np.array(FORMULAS[formula](*point))
    kernels = compiler.FORMULA.kernels(compiler.WORTH_COMPILING), compiler.FORMULA.interpreted
    states = []
    for each in kernels:
        monkeypatch.setattr(compiler.FORMULA, "kernels", lambda *_, each=each: each)
        states.append(copy.copy(Descent(formula=formula, alpha=0.001).step(500)))
    assert states[0] == states[1]
    assert [states[0].w[0], 1 if states[0].b is None else states[0].b] == pytest.approx(point, rel=1e-10)


@pytest.mark.parametrize("formula", ["sqrt(w)", "log(w) + w", "w**1.5 + w"])
def test_a_compiled_formula_stops_at_the_edge_of_its_domain(script, formula):
    reply = script(Debugger(formula=formula, alpha=1e-5), "step 1000000")
    assert "outside its domain" in reply["fault"]
    assert 0 < reply["w"][0] < 0.01


@pytest.mark.parametrize("rows", [120, 900])
@pytest.mark.parametrize("stretch", [1, 1e5])
def test_a_wide_table_has_the_same_optimum_and_curvature(rows, stretch):
    x, y = made_up(rows, matrices.WIDE + 30)
    x[:, 0] *= stretch
    model, ridge = Descent(x, y, l2=0.01).model, Ridge(alpha=rows * 0.01, solver="svd").fit(x, y)
    assert best(model).theta == pytest.approx([*ridge.coef_, ridge.intercept_], rel=1e-6, abs=1e-9)
    design = np.column_stack([x, np.ones(rows)])
    hessian = 2 * design.T @ design / rows + np.diag([0.02] * x.shape[1] + [0])
    curvature = model.curvature
    assert curvature.largest == pytest.approx(np.linalg.eigvalsh(hessian)[-1])
    assert curvature.directions[:3] @ hessian == pytest.approx(
        curvature.values[:3, None] * curvature.directions[:3], abs=1e-9 * curvature.largest
    )


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_the_optimum_of_a_long_table_with_l1():
    x, y = made_up(20_000, 8, "logistic")
    twin = LogisticRegression(C=1 / (20_000 * 0.03), l1_ratio=1, solver="saga", tol=1e-10, max_iter=1000).fit(x, y)
    theta = best(Descent(x, y, cost="logistic", l1=0.03).model).theta
    assert theta == pytest.approx([*twin.coef_[0], *twin.intercept_], abs=1e-6)
    assert list(theta[:-1] == 0) == list(twin.coef_[0] == 0) != [False] * 8


def test_the_optimum_of_a_wide_table_with_l1():
    x, y = made_up(900, 330)
    twin = Lasso(alpha=0.05, tol=1e-12).fit(x, y)
    assert best(Descent(x, y, l1=0.1).model).theta == pytest.approx([*twin.coef_, twin.intercept_], abs=1e-6)


def test_penalties_share_one_copy_of_the_table(table):
    descent = Descent(*table[:2], scale=True, cost="mae")
    rows = descent.model.rows
    descent.set(l2=0.5)
    assert descent.model.rows is rows


@pytest.mark.parametrize("width", [900, 1500])
def test_sgd_on_a_table_so_wide_that_few_rows_are_gathered_at_once(width):
    x, y = made_up(50, width)
    state = Descent(x, y, alpha=1e-4, batch_size=1).step(2000)
    assert [*state.w, state.b] == pytest.approx(textbook.descend(x, y, 2000, 1e-4, batch_size=1), abs=1e-12)
