"""What a hidden unit does to its sum z, and under it the derivative, in terms of the unit's output a."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gdtui.engine.arrays import Floats


@dataclass(frozen=True)
class Activation:
    apply: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]
    code: tuple[str, str]  # the same two, for an exported script
    gain: float  # a unit's weights start with this over its number of inputs as their variance


def relu(z: Floats) -> Floats:
    return np.maximum(z, np.zeros(z.shape))  # against an array, NumPy takes half the time


def relu_slope(a: Floats) -> Floats:
    return (a > 0).astype(float)


def tanh_slope(a: Floats) -> Floats:
    return 1.0 - a * a


def sigmoid(z: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(z / 2)  # the same as 1 / (1 + exp(-z)), which can overflow


def sigmoid_slope(a: Floats) -> Floats:
    return a * (1.0 - a)


ACTIVATIONS = {
    "relu": Activation(relu, relu_slope, ("np.maximum(z, 0)", "(a > 0)"), gain=2.0),
    "tanh": Activation(np.tanh, tanh_slope, ("np.tanh(z)", "(1 - a**2)"), gain=1.0),
    "sigmoid": Activation(sigmoid, sigmoid_slope, ("0.5 + 0.5 * np.tanh(z / 2)", "a * (1 - a)"), gain=2.0),
}
