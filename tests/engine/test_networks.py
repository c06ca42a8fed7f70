"""Networks and softmax, against finite differences and scikit-learn."""

import numpy as np
import pytest
from scipy.special import expit, logsumexp
from sklearn.datasets import load_iris, make_friedman1
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import StandardScaler

from gdtui import Debugger, Descent, InputError
from gdtui.engine.models import compiler

ACTIVATIONS = {"relu": lambda z: np.maximum(z, 0), "tanh": np.tanh, "sigmoid": expit}
LOSSES = {
    "mse": lambda z, y: (z[:, 0] - y) ** 2,
    "half-mse": lambda z, y: (z[:, 0] - y) ** 2 / 2,
    "mae": lambda z, y: abs(z[:, 0] - y),
    "logistic": lambda z, y: np.logaddexp(0, z[:, 0]) - y * z[:, 0],
    "softmax": lambda z, y: logsumexp(z, axis=1) - z[np.arange(len(y)), y.astype(int)],
}


def target(table, cost):
    _, y, classes = table
    return {"logistic": classes, "softmax": classes + (y > 2)}.get(cost, y)


def arrays(state, key="value"):
    return [np.array(block[key]) for block in state.parameters.values()]


def cost_of(blocks, x, y, cost, activation, l2):
    for w, b in zip(blocks[:-2:2], blocks[1::2], strict=False):
        x = ACTIVATIONS[activation](x @ w + b)
    return LOSSES[cost](x @ blocks[-2] + blocks[-1], y).mean() + l2 * sum((w**2).sum() for w in blocks[::2])


@pytest.mark.parametrize("layers", [(3, 2), (12, 9)], ids=["kernel", "arrays"])
@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("cost", LOSSES)
def test_the_gradient_is_the_finite_difference_of_the_cost(table, cost, activation, layers):
    x, y = StandardScaler().fit_transform(table[0]), target(table, cost)
    state = Descent(table[0], y, cost=cost, layers=layers, activation=activation, l2=0.01).step(5)
    assert list(state.parameters) == ["W1", "b1", "W2", "b2", "W3", "b3"]
    blocks = arrays(state)
    assert blocks[0].shape == (3, layers[0])
    assert state.cost == pytest.approx(cost_of(blocks, x, y, cost, activation, 0.01), rel=1e-10)
    for block, gradient in zip(blocks, arrays(state, "gradient"), strict=True):
        for place in np.ndindex(block.shape):
            costs, value = [], block[place]
            for block[place] in (value + 1e-7, value - 1e-7, value):
                costs.append(cost_of(blocks, x, y, cost, activation, 0.01))
            assert gradient[place] == pytest.approx((costs[0] - costs[1]) / 2e-7, abs=1e-6)


@pytest.mark.parametrize(
    ("kind", "cost"), [(MLPRegressor, "half-mse"), (MLPClassifier, "logistic"), (MLPClassifier, "softmax")]
)
def test_steps_are_those_of_scikit_learn_from_the_same_start(table, kind, cost):
    x, y = table[0], target(table, cost)
    descent = Descent(x, y, cost=cost, layers=(5, 4), activation="tanh", scale=False, alpha=0.02, optimizer="momentum")
    twin = kind(
        hidden_layer_sizes=(5, 4),
        activation="tanh",
        solver="sgd",
        alpha=0,
        learning_rate_init=0.02,
        nesterovs_momentum=False,
    )
    twin.set_params(learning_rate_init=1e-300)
    twin.partial_fit(x, y, **({} if kind is MLPRegressor else {"classes": np.unique(y)}))
    twin = twin.set_params(learning_rate_init=0.02, warm_start=True, max_iter=30, n_iter_no_change=99)
    start = arrays(descent.state)
    twin.coefs_, twin.intercepts_ = start[::2], start[1::2]
    with pytest.warns(UserWarning, match="Maximum iterations"):
        twin.fit(x, y)
    assert arrays(descent.step(30))[0] == pytest.approx(twin.coefs_[0], rel=1e-7)
    assert descent.predict(x) == pytest.approx(twin.predict(x))


@pytest.mark.parametrize("setup", [{"batch_size": 7, "optimizer": "adam"}, {"layers": (20, 20)}, {"cost": "softmax"}])
def test_a_step_has_the_same_bits_however_it_is_reached(table, setup, monkeypatch):
    setup = {"layers": (4, 3), "activation": "sigmoid", "cost": "logistic", "validation": 0.2} | setup
    at_once = Descent(table[0], table[2], **setup)
    at_once.step(3000)
    monkeypatch.setattr(compiler.NETWORK, "kernels", lambda *_: compiler.NETWORK.interpreted)
    one_by_one = Descent(table[0], table[2], **setup)
    for _ in range(40):
        one_by_one.step()
    assert one_by_one.state == at_once.goto(40)


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("size", [1e-4, 1, 1e6])
def test_the_defaults_learn_whatever_the_units(activation, size):
    x, y = make_friedman1(200, 5, noise=0.5, random_state=0)
    assert Descent(x * [1, 1e3, 1e-3, 5, 50] + 100, size * y, layers=16, activation=activation).step(1000).r2 > 0.6


def test_the_examples_learn(script):
    assert script("moons", "step 1000")["accuracy"] > 0.97
    assert script("spiral", "step 1000")["accuracy"] > 0.97
    assert script("iris", "step 1000")["accuracy"] > 0.95


def test_scaling_keeps_the_predictions(table):
    descent = Descent(table[0], table[1], layers=(5, 3))
    descent.step(20)
    before = descent.predict(table[0])
    assert not descent.set(scale=False).scaled
    assert descent.predict(table[0]) == pytest.approx(before)


def test_l1_zeroes_weights_and_spares_biases(table):
    blocks = arrays(Descent(table[0], table[1], layers=4, l1=50).step(200))
    assert not blocks[0].any() and not blocks[2].any()
    assert blocks[3] == pytest.approx(table[1].mean(), rel=0.01)


def test_softmax_reaches_logistic_regression(script):
    iris, debugger = load_iris(), Debugger("iris", l2=0.01)
    x, state = StandardScaler().fit_transform(iris.data), script(debugger, "continue")
    twin = LogisticRegression(C=1 / (2 * 150 * 0.01), tol=1e-12, solver="newton-cholesky").fit(x, iris.target)
    assert state["status"] == "converged" and state["cost"] == pytest.approx(state["best"]["cost"])
    assert state["parameters"]["W"]["value"] == pytest.approx(twin.coef_.T, abs=1e-6)
    assert state["accuracy"] == twin.score(x, iris.target)
    assert debugger.descent.predict_proba(iris.data) == pytest.approx(twin.predict_proba(x), abs=1e-6)
    assert list(debugger.descent.predict(iris.data)) == list(iris.target_names[twin.predict(x)])
    compared = script(debugger, "compare")
    assert compared["ours"]["w"] == pytest.approx(compared["sklearn"]["w"], abs=1e-5)


def test_classes_may_be_any_numbers_or_text(table):
    x, codes = table[0], target(table, "softmax").astype(int)
    names = [np.array([-3.5, 7, 20]), np.array(["ant", "bee", "cat"])]
    descents = [Descent(x, each[codes], cost="softmax") for each in names]
    assert {each.step(50).cost for each in descents} == {Descent(x, codes, cost="softmax").step(50).cost}
    assert [set(each.predict(x)) for each in descents] == [set(each) for each in names]


@pytest.mark.parametrize(
    ("setup", "words"),
    [
        ({"layers": "100000,100000"}, "the most is 50,000"),
        ({"layers": [2] * 31}, "at most 30"),
        ({"layers": "8,0"}, "1 or more"),
        ({"layers": 4, "bias": False}, "only for a line"),
        ({"layers": 4, "activation": "rleu"}, "did you mean 'relu'"),
        ({"cost": "softmax"}, "classes that repeat"),
        ({"layers": 4, "gradient": lambda x, y, w, b: (w, b)}, "that of a line"),
    ],
)
def test_refusals(table, setup, words):
    with pytest.raises(InputError, match=words):
        Descent(table[0], table[1], **setup)
