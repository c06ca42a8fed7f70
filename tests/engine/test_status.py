import numpy as np
import pytest

from gdtui import Descent
from gdtui.engine.costs import COSTS
from gdtui.engine.optimizers import OPTIMIZERS

X, Y = np.arange(1.0, 5), np.arange(3.0, 10, 2)
LIMIT = 2 / np.linalg.eigvalsh([[15, 5], [5, 2]])[-1]


@pytest.mark.parametrize("unit", [1e-120, 1, 1e120])
def test_it_converges_on_the_first_step_within_1e_8_at_any_scale(unit):
    descent = Descent(X, Y * unit, alpha=0.05)

    def distance(state):
        return np.sqrt(np.mean(((state.w[0] * X + state.b) / unit - Y) ** 2)) / Y.std()

    assert descent.proceed().status == "converged"
    assert distance(descent.state) <= 1e-8 < distance(descent.back())


def test_a_flat_cost_is_not_convergence():
    state = Descent(X + 100, Y, alpha=5e-5).step(5000)
    assert (state.status, round(state.mse, 2)) == ("descending", 4.71)


@pytest.mark.parametrize(("optimizer", "factor"), [("gd", 1), ("momentum", 1.9), ("nesterov", 1.9 / 2.8)])
def test_the_limit_is_sharp(optimizer, factor):
    assert Descent(X, Y, alpha=0.9999 * factor * LIMIT, optimizer=optimizer).proceed().status == "converged"
    above = Descent(X, Y, alpha=1.001 * factor * LIMIT, optimizer=optimizer)
    assert above.proceed().status == "diverging"
    assert above.step(10**7).status == "exploded"


@pytest.mark.parametrize("alpha", [1, 1e30, 1e308])
@pytest.mark.parametrize("batch_size", [None, 1])
def test_an_explosion_keeps_the_last_finite_state(alpha, batch_size):
    descent = Descent(X, Y, alpha=alpha, batch_size=batch_size)
    state = descent.step(10_000)
    assert state.status == "exploded"
    assert np.isfinite([*state.w, state.b, *state.dw, state.cost]).all()
    assert descent.step() == descent.proceed() == state
    descent.set(alpha=0.01, batch_size=None)
    descent.reset()
    assert descent.proceed().status == "converged"


def test_rounding_stalls():
    assert Descent(X, Y, alpha=1e-30, start_w=1, start_b=2).proceed().status == "stalled"


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("cost", COSTS)
@pytest.mark.parametrize("batch_size", [None, 1, 16])
def test_default_alphas_come_to_rest_near_the_bottom(table, optimizer, cost, batch_size):
    x, y = table[0], table[2 if COSTS[cost].classifies else 1]
    state = Descent(x, y, cost=cost, optimizer=optimizer, batch_size=batch_size).proceed(2_000_000)
    lowest = Descent(x, y, cost=cost, scale=True).proceed().cost
    assert state.status in (["stalled"] if batch_size or cost == "mae" else ["converged", "stalled"])
    assert state.cost < 1.3 * lowest


def test_the_default_alpha_is_half_the_limit_rounded_down():
    assert [Descent(X, Y).state.alpha, Descent(X, Y, scale=True).state.alpha] == [0.05, 0.5]


def test_a_crawling_batch_run_has_not_stalled():
    rng = np.random.default_rng(0)
    x = rng.normal(60, 20, 500)
    assert (
        Descent(x, 200 + 9 * x + rng.normal(0, 90, 500), alpha=1e-5, batch_size=32).proceed(100_000).status
        == "descending"
    )


@pytest.mark.parametrize(
    ("x", "y"),
    [
        ([[1.0]], [2.0]),
        ([[1.0, 2, 3], [2, 0, 1]], [1.0, 2]),
        (np.c_[X, X, 0 * X + 7], Y),
        (X, 0 * Y + 3),
        (0 * X, 0 * Y),
    ],
)
@pytest.mark.parametrize("scale", [False, True])
def test_degenerate_tables_converge(x, y, scale):
    state = Descent(x, y, scale=scale).proceed()
    assert (state.status, state.mse) == ("converged", pytest.approx(0, abs=1e-14))


def test_two_starts_end_in_different_minima():
    ends = [Descent(formula="w**4 - 3*w**2 + w", start_w=w).proceed() for w in (-2, 2)]
    assert [state.status for state in ends] == ["converged"] * 2
    assert [state.w[0] for state in ends] == pytest.approx(np.sort(np.roots([4, 0, -6, 1]))[[0, 2]], rel=1e-8)


def test_leaving_a_formulas_domain_stops_with_the_reason():
    descent = Descent(formula="sqrt(w)", alpha=0.5)
    state = descent.step(100)
    assert (state.status, state.w[0] > 0, state.mse) == ("exploded", True, None)
    assert "outside its domain" in descent.segment.fault


@pytest.mark.parametrize("formula", ["w**2 + 5*abs(b)", "abs(w-3) + abs(b)", "1e10*(w-b)**2 + (w-5)**2"])
def test_a_crease_or_a_narrow_valley_is_not_a_minimum(formula):
    descent = Descent(formula=formula, alpha=1e-12 if "1e10" in formula else 0.02)
    state = descent.proceed(300)
    assert state.status != "converged" or state.cost < 1e-9


@pytest.mark.parametrize("optimizer", ["gd", "momentum", "nesterov"])
@pytest.mark.parametrize(
    "formula", ["w**4 - 6*w**2 + 8.1*w", "(w-1)**4 + 0.01*w", "(w-1e6)**2", "abs(w-1) + (w-3)**2", "cosh(3*w) + b**2"]
)
def test_a_formulas_default_alpha_neither_diverges_nor_crawls(formula, optimizer):
    assert Descent(formula=formula, optimizer=optimizer).proceed(10_000).status == "converged"


def test_classes_that_only_touch_never_converge():
    descent = Descent([1, 2, 3, 3, 4, 5], [0, 0, 0, 1, 1, 1], cost="logistic", scale=True, optimizer="adam")
    assert descent.proceed(100_000).status != "converged"


@pytest.mark.parametrize("alpha", [1e60, 1e100, 1e140])
def test_a_long_step_goes_as_far_as_single_ones_before_an_overflow(alpha):
    singly = Descent(X, Y, alpha=alpha)
    assert Descent(X, Y, alpha=alpha).step(99) == [singly.step() for _ in range(5)][-1]
    assert singly.state.step > 0
