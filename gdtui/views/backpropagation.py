"""One row's way forward and back through a network, with the chain rule in its own numbers."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gdtui.engine.arrays import Floats
from gdtui.engine.models.network import Network
from gdtui.figures import counted, figure, signed
from gdtui.views.layout import fitted

Board = Mapping[str, Any]
DIGITS = 3


class _Link(NamedTuple):
    """The weight that a layer's sums are written out for."""

    source: int
    unit: int


def lines(network: Network, board: Board, name: str, width: int) -> list[str]:
    """For the phase of this name, but not the update."""
    if name == "cost":
        return _cost(network, board, width)
    way, number = name.split()
    layer = int(number) - 1
    return (_forward if way == "forward" else _backward)(network, board, layer, _link(network, board, layer), width)


def _link(network: Network, board: Board, layer: int) -> _Link:
    """The chosen parameter's in its own layer, and elsewhere the one that this row pulls on most."""
    parameters, numbers = network.parameters, board["layers"][layer]
    block, source = parameters.block_at(board["parameter"]), int(abs(numbers["inputs"]).argmax())
    if network.layer_of(board["parameter"]) != layer:
        return _Link(source, int(abs(numbers["dz"]).argmax()))
    row, unit = divmod(board["parameter"] - block.start, block.shape[-1])
    return _Link(row if len(block.shape) == 2 else source, unit)


def _names(network: Network, layer: int) -> tuple[str, str]:
    """Of its inputs, and the number that follows its W, b, z and a."""
    return f"a{layer}" if layer else "x", str(layer + 1) if network.hidden else ""


def _row(label: str, values: Floats, width: int) -> str:
    count = (width - 5) // 8
    shown = values if len(values) <= count else values[: count - 1]
    more = f"  +{len(values) - len(shown):,}" if len(shown) < len(values) else ""
    return f"{label:<5}" + "".join(f"{fitted(float(value), 7, DIGITS):>8}" for value in shown) + more


def _sum(start: str, pairs: Sequence[tuple[float, float]], end: str, width: int) -> str:
    """With as many of the products as fit, the largest first if not all do."""
    terms = [f"{signed(a, DIGITS)} × {signed(b, DIGITS)}" for a, b in pairs]
    order = np.argsort([-abs(a * b) for a, b in pairs], kind="stable")
    line = start + " + ".join(terms) + end
    for count in range(min(len(terms) - 1, 8), 0, -1):
        if len(line) > width:
            line = start + " + ".join([*(terms[k] for k in order[:count]), "…"]) + end
    return line


def _forward(network: Network, board: Board, layer: int, link: _Link, width: int) -> list[str]:
    numbers, (w, b), unit = board["layers"][layer], network.layers(board["theta"])[layer], link.unit
    (inputs, k), activation = _names(network, layer), network.activation_name
    is_last, z = layer == len(network.hidden), figure(numbers["z"][unit], DIGITS)
    heading = f"Row {board['row']:,}: z{k} = {inputs} @ W{k} + b{k}"
    pairs = list(zip(numbers["inputs"].tolist(), w[:, unit].tolist(), strict=True))
    told = [
        heading if is_last else f"{heading}, a{k} = {activation}(z{k})",
        _row(inputs, numbers["inputs"], width),
        _row(f"z{k}", numbers["z"], width),
        _sum(f"z{k}[{unit}] = ", pairs, f" + {signed(b[unit], DIGITS)} = {z}", width),
    ]
    if not is_last:
        told.insert(3, _row(f"a{k}", numbers["a"], width))
        told.append(f"a{k}[{unit}] = {activation}({z}) = {figure(numbers['a'][unit], DIGITS)}")
    return told


def _cost(network: Network, board: Board, width: int) -> list[str]:
    z, y, cost, k = board["layers"][-1]["z"], board["y"], network.cost, _names(network, len(network.hidden))[1]
    loss, told = figure(board["loss"], DIGITS), [f"Row {board['row']:,}: how wrong is z{k}?"]
    if network.classes:
        chances = network.probabilities(z[None] if cost.multiclass else z)[0]
        if cost.multiclass:
            told += [_row(f"z{k}", z, width), _row("p", chances, width), f"p = softmax(z{k}), and the class is {y:g}"]
        else:
            told.append(f"p = sigmoid({figure(z[0], DIGITS)}) = {figure(chances[1], DIGITS)}, and y = {y:g}")
        told.append(f"loss = −log({figure(chances[int(y)], DIGITS)}) = {loss}")
    else:
        told.append(f"error = z{k} − y = {figure(z[0])} − {signed(y)} = {figure(z[0] - y)}")
        told.append(f"loss = {cost.words[0]} = {loss}")
    penalty = ", plus the penalty" if network.l1 or network.l2 else ""
    return [*told, f"cost = the mean over {counted(board['count'], 'row')}{penalty} = {figure(board['cost'], 6)}"]


def _backward(network: Network, board: Board, layer: int, link: _Link, width: int) -> list[str]:
    numbers, (inputs, k), (source, unit) = board["layers"][layer], _names(network, layer), link
    dz, activation = numbers["dz"][unit], network.activation_name
    if layer == len(network.hidden):
        told = _from_the_loss(network, board, k, unit, width)
    else:
        later, w = board["layers"][layer + 1]["dz"], network.layers(board["theta"])[layer + 1][0]
        da, slope = w @ later, network.activation.slope(numbers["a"])[unit]
        pairs = list(zip(later.tolist(), w[unit].tolist(), strict=True))
        told = [
            f"dz{k} = dz{layer + 2} @ W{layer + 2}.T × {activation}'(z{k})",
            _row(f"dz{layer + 2}", later, width),
            _row(f"dz{k}", numbers["dz"], width),
            _sum(f"da{k}[{unit}] = ", pairs, f" = {figure(da[unit], DIGITS)}", width),
            f"dz{k}[{unit}] = {figure(da[unit], DIGITS)} × {figure(slope, DIGITS)} = {figure(dz, DIGITS)}",
        ]
    a, (dw, db) = numbers["inputs"][source], network.layers(board["gradient"])[layer]
    product = f"{figure(a, DIGITS)} × {signed(dz, DIGITS)} = {figure(a * dz, DIGITS)}"
    mean = f"mean over {counted(board['count'], 'row')}{' + penalty' if network.l2 else ''}"
    return [
        *told,
        f"{inputs}[{source}] × dz{k}[{unit}] = {product}",
        f"dW{k}[{source},{unit}] = {mean} = {figure(dw[source, unit])}",
        f"db{k}[{unit}] = mean of dz{k}[{unit}] = {figure(db[unit])}",
    ]


def _from_the_loss(network: Network, board: Board, k: str, unit: int, width: int) -> list[str]:
    numbers, y, cost = board["layers"][-1], board["y"], network.cost
    dz = numbers["dz"][unit]
    if network.classes:
        wanted = y
        if cost.multiclass:
            wanted = 1 if y == unit else 0
        rule, worked = "p − y", f"{figure(dz + wanted, DIGITS)} − {wanted:g}"
    else:
        rule, worked = cost.words[1], cost.words[1].replace("error", signed(numbers["z"][0] - y, DIGITS))
    return [
        f"dz{k} is the loss's slope along z{k}: {rule}",
        _row(f"dz{k}", numbers["dz"], width),
        f"dz{k}[{unit}] = {worked} = {figure(dz, DIGITS)}",
    ]
