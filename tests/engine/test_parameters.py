import numpy as np
import pytest

from gdtui import Debugger, Descent
from gdtui.engine.parameters import Parameters


def test_every_name_of_a_parameter_leads_back_to_it():
    parameters = Parameters.named({"W1": (2, 3), "b1": (3,), "fc.scale": (), "b": ()}, numbered=True)
    for j in range(11):
        assert [parameters.find(name(j)) for name in (parameters.symbol, parameters.full_name)] == [j, j]
    assert [parameters.label(j) for j in (4, 7, 9, 10)] == ["W1[1,1]", "b1[1]", "fc.scale", "b"]
    assert [parameters.find(name) for name in ("W1[2,0]", "W1[0]", "w[10]", "c")] == [None] * 4
    assert parameters.split(np.arange(11.0))["W1"].tolist() == [[0, 1, 2], [3, 4, 5]]


def test_a_state_has_its_parameters_by_name():
    state = Descent([[1, 0], [0, 1]], [1, 2], start_w=[3, 4], start_b=-1).state
    assert state.parameters == {
        "w": {"shape": [2], "value": [3, 4], "gradient": [1, 1], "norm": 5, "gradient_norm": pytest.approx(2**0.5)},
        "b": {"shape": [], "value": -1, "gradient": 2, "norm": 1, "gradient_norm": 2},
    }


def test_a_very_large_block_gives_only_its_norms():
    block = Parameters.named({"big": (10_001,)}).describe(np.full(10_001, 1e200), np.ones(10_001))["big"]
    assert (block["value"], block["gradient"], block["norm"]) == (None, None, pytest.approx(1e200 * 10_001**0.5))


def test_xor_has_layers_and_keeps_its_flat_weights(script):
    debugger = Debugger("xor")
    state = script(debugger, "step 5", "set W2[3,0] 0.5")
    W1, b1, W2, b2 = (np.array(state["parameters"][name]["value"]) for name in ("W1", "b1", "W2", "b2"))
    predictions = np.tanh([[0, 0], [0, 1], [1, 0], [1, 1]] @ W1 + b1) @ W2 + b2
    assert state["cost"] == pytest.approx(np.mean((predictions.ravel() - [0, 1, 1, 0]) ** 2))
    assert (len(state["w"]), state["w"][15], state["b"]) == (17, 0.5, None)
    assert script(debugger, "print dW1[1, 2] - dw[6]")["value"] == 0
