"""What can be read off a network's units: equal ones, dead ones, and a gradient that fades on its way back."""

from itertools import pairwise

import numpy as np

from gdtui.analysis.causes import Cause
from gdtui.engine.arrays import Flags, Floats
from gdtui.engine.models.network import Network
from gdtui.figures import figure

MOSTLY = 0.5  # of a layer's units
FADED = 0.03  # the first layer's gradient over the last one's


def dead_units(network: Network, theta: Floats, rows: Floats) -> list[Flags]:
    """For each hidden layer, the units whose slope is 0 on all these rows."""
    with np.errstate(all="ignore"):
        outputs = network.forward(network.layers(theta), rows[:, :-2])
        return [np.asarray(~network.activation.slope(a).any(axis=0)) for a in outputs[1:-1]]


def dead(network: Network, theta: Floats, when: str) -> Cause | None:
    if network.activation_name != "relu":
        return None
    units = dead_units(network, theta, network.sample)
    layer = int(np.argmax([flags.mean() for flags in units]))
    if units[layer].mean() < MOSTLY:
        return None
    rows = f"each of {network.sampled:,} sampled rows" if network.sampled else "every row"
    message = (
        f"{units[layer].sum()} of the {len(units[layer])} units in layer {layer + 1} are off for {rows}{when}. "
        "A ReLU that is always off passes no gradient, so no step revives it."
    )
    return Cause("dead-units", (), message)


def symmetric(network: Network, theta: Floats) -> Cause | None:
    layers = network.layers(theta)
    for number, ((w, b), (onward, _)) in enumerate(pairwise(layers), 1):
        units = np.vstack([w, b, onward.T])
        if len(b) > 1 and np.allclose(units, units[:, :1], rtol=1e-6, atol=0):
            message = (
                f"The {len(b)} units of layer {number} started with the same weights, so they get the same gradient "
                "and are still the same. Together they can do only what one unit can."
            )
            return Cause("symmetric-start", (), message)
    return None


def vanishing(network: Network, theta: Floats) -> Cause | None:
    """Measured row by row, since a last layer that has found the best constant has a mean gradient of 0 too."""
    layers, rows = network.layers(theta), network.sample
    with np.errstate(all="ignore"):
        slopes = network.backward(layers, network.forward(layers, rows[:, :-2]), rows[:, -1])
        first, last = (float(np.sqrt((dz * dz).sum(axis=1).mean())) for dz in (slopes[0], slopes[-1]))
    if not 0 < first < FADED * last:
        return None
    message = (
        f"The gradient fades on its way back: a row's is about {figure(last, 2)} at the output, and {figure(first, 2)} "
        f"in layer 1. Each layer multiplies it by its weights and by {network.activation_name}'s slope, so the first "
        "layers hardly learn."
    )
    return Cause("vanishing-gradient", (), message)
