"""Costs, gradients and paths, against finite differences and the textbook loop."""

import numpy as np
import pytest
import textbook
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import StandardScaler

from gdtui import Descent
from gdtui.engine.models import compiler
from gdtui.engine.optimizers import OPTIMIZERS
from gdtui.engine.replay import segment


@pytest.mark.parametrize("cost", textbook.COSTS)
@pytest.mark.parametrize("penalty", [{}, {"l2": 0.3}, {"l1": 0.2, "l2": 0.1}])
def test_cost_and_gradient(table, cost, penalty):
    x, y = table[0], table[2 if cost == "logistic" else 1]
    theta = np.array([0.7, -0.2, 1.1, 0.4])
    state = Descent(x, y, cost=cost, start_w=theta[:3], start_b=theta[3], **penalty).state

    def at(point):
        return textbook.cost_of(x, y, point[:3], point[3], cost, **penalty)

    assert state.cost == pytest.approx(at(theta), rel=1e-12)
    assert [*state.dw, state.db] == pytest.approx(
        [(at(theta + h) - at(theta - h)) / 2e-6 for h in np.eye(4) * 1e-6], abs=1e-7
    )
    assert state.mse == (None if cost == "logistic" else pytest.approx(textbook.cost_of(x, y, theta[:3], theta[3])))


@pytest.mark.parametrize("optimizer", textbook.OPTIMIZERS)
@pytest.mark.parametrize("cost", textbook.COSTS)
@pytest.mark.parametrize("batch_size", [None, 1, 16])
def test_every_path_follows_the_textbook(table, optimizer, cost, batch_size):
    x, y = table[0], table[2 if cost == "logistic" else 1]
    setup = {"alpha": 0.003, "cost": cost, "optimizer": optimizer, "batch_size": batch_size, "l2": 0.01}
    state = Descent(x, y, **setup).step(130)
    expected = textbook.descend(x, y, 130, **setup)
    assert [*state.w, state.b] == pytest.approx(expected, rel=1e-9)
    assert state.cost == pytest.approx(textbook.cost_of(x, y, expected[:-1], expected[-1], cost, l2=0.01), rel=1e-9)


def test_lasso_without_a_bias_reaches_exactly_zero(table):
    x, y, _ = table
    state = Descent(x, y, alpha=0.05, l1=1.0, bias=False).step(300)
    assert state.w == pytest.approx(textbook.descend(x, y, 300, 0.05, l1=1.0, bias=False)[:-1], rel=1e-9)
    assert (state.w[2], state.dw[2], state.b) == (0, 0, None)


def test_the_row_order_holds_across_chunks_and_seeds(table, monkeypatch):
    monkeypatch.setattr(segment, "CHUNK_CELLS", 5000)
    x, y, _ = table
    state = Descent(x, y, alpha=0.01, batch_size=25, seed=7).step(4000)
    assert [*state.w, state.b] == pytest.approx(textbook.descend(x, y, 4000, 0.01, batch_size=25, seed=7), rel=1e-9)
    assert state.epoch == 4000 // 3


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize(("cost", "width", "batch_size"), [("mse", 1, None), ("logistic", 3, 8), ("mae", 9, 5)])
def test_compiled_and_interpreted_steps_have_the_same_bits(table, monkeypatch, optimizer, cost, width, batch_size):
    x, y = np.hstack([table[0], table[0] ** 2, table[0] ** 3])[:, :width], table[2 if cost == "logistic" else 1]
    setup = {"cost": cost, "optimizer": optimizer, "batch_size": batch_size, "l1": 0.01 * (optimizer == "gd")}
    compiled = compiler.LINEAR.kernels(compiler.WORTH_COMPILING)
    monkeypatch.setattr(compiler.LINEAR, "kernels", lambda *_: compiled)
    fast = Descent(x, y, **setup).step(60)
    monkeypatch.setattr(compiler.LINEAR, "kernels", lambda *_: compiler.LINEAR.interpreted)
    slow = Descent(x, y, **setup)
    assert [slow.step() for _ in range(60)][-1] == fast


def test_scaling_is_the_standard_scalers(table):
    x, y, _ = table
    for bias in (True, False):
        scaled = StandardScaler(with_mean=bias).fit_transform(x)
        state = Descent(x, y, alpha=0.1, scale=True, bias=bias).step(20)
        assert state.w == pytest.approx(textbook.descend(scaled, y, 20, 0.1, bias=bias)[:-1], rel=1e-9)
        assert x @ state.original_w + (state.original_b or 0) == pytest.approx(scaled @ state.w + (state.b or 0))


def test_toggling_scaling_keeps_the_line_and_clears_the_memory(table):
    descent = Descent(*table[:2], alpha=0.01, optimizer="momentum")
    before, after = descent.step(9), descent.set(scale=True)
    assert [*after.original_w, after.original_b, after.mse] == pytest.approx([*before.w, before.b, before.mse])
    assert descent.step().w == pytest.approx(np.array(after.w) - 0.01 * np.array(after.dw))


@pytest.mark.parametrize("offset", [0, 1e7])
def test_a_large_table_compresses_without_losing_digits(offset):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(70_000, 3))
    x[:, 2] = x[:, 0] + 1e-4 * x[:, 2] if offset else x[:, 2]
    x[:, 1] += offset
    y = x @ [1, 2, 3] + rng.normal(size=len(x))
    descent, fit = Descent(x, y, start_w=[1, 2, 2.5]), LinearRegression(tol=1e-12).fit(x, y)
    assert descent.state.mse == pytest.approx(textbook.cost_of(x, y, np.array([1, 2, 2.5]), 0), rel=1e-9)
    assert descent.model.optimum[:3] == pytest.approx(fit.coef_, rel=1e-7)


def test_the_logistic_cost_is_finite_at_any_weights(table):
    x, _, y = table
    state = Descent(x, np.where(y, "yes", "no"), cost="logistic", start_w=1e200).state
    assert state.cost == pytest.approx(1e200 * np.mean(np.maximum((1 - 2 * y) * x.sum(axis=1), 0)))
    assert state.accuracy == np.mean((x.sum(axis=1) > 0) == y)
