"""The network as units and their strongest links, with the size of each layer's weights and gradient."""

import numpy as np

from gdtui.analysis.units import dead_units
from gdtui.debugger.commands.fit import class_text
from gdtui.debugger.view_registry import view
from gdtui.engine.arrays import Floats, Steps
from gdtui.engine.models.network import Network
from gdtui.engine.parameters import norm
from gdtui.figures import figure
from gdtui.views.canvas import Canvas, width_of
from gdtui.views.layout import shortened
from gdtui.views.plot import draw_dots
from gdtui.views.scene import Scene
from gdtui.views.theme import Ink

NARROWEST = 7  # columns from one layer to the next
LEGEND = "line +  dashes −  ▂▄▆ gradient  x dead"


@view("network", place=1, suits=lambda model: model.network)
def draw(canvas: Canvas, scene: Scene) -> None:
    network = scene.model.network
    assert network is not None
    heading = f"Network {'-'.join(map(str, network.widths))}"
    inner = canvas.box(f"{heading}, {network.activation_name}" if network.hidden else heading, LEGEND)
    names = network.data.features, _output_names(scene, network)
    left, right = (min(max(map(width_of, each)), inner.width // 7) + 2 for each in names)
    if left + right + 2 + NARROWEST * (len(network.widths) - 1) > inner.width:  # the layers come before the names
        names, left, right = ((), []), 0, 0
    left, room = max(left, 4), inner.height - 2
    count = min(len(network.widths) - 1, (inner.width - left - right - 2) // NARROWEST)
    if count < 1 or room < 2:
        return
    chosen = network.layer_of(scene.j)
    first = min(chosen // count * count, len(network.widths) - 1 - count)  # a deep one is shown a page at a time
    columns = np.linspace(left, inner.width - right - 2, count + 1).astype(int).tolist()
    rows = [_rows(units, room) for units in network.widths]
    weights, slopes = network.layers(scene.theta), network.layers(scene.slopes)
    pulls = [np.hypot.reduce(np.vstack(layer), axis=0) for layer in slopes]
    steepest = max(float(each.max()) for each in pulls)
    dead = [*dead_units(network, scene.theta, network.sample), np.zeros(network.widths[-1], dtype=bool)]

    for layer, start, end in zip(range(first, first + count), columns, columns[1:], strict=False):
        gap = inner.part(start + 2, 0, end - start - 2, room)
        _draw_links(gap, weights[layer][0], rows[layer], rows[layer + 1])
        gap.on_click(f"choose {network.parameters.blocks[2 * layer].name}")
        for unit, y in enumerate(rows[layer + 1].tolist()):
            inner.write(end, y, *(("x", Ink.BAD) if dead[layer][unit] else ("●", Ink.TEXT)))
            inner.write(end + 1, y, _bar(pulls[layer][unit] / steepest, canvas.plain), Ink.BALL)
        _draw_sizes(inner.part(start, room, end - start + 1, 2), network, layer, layer == chosen, scene)
    for y in rows[first].tolist():
        inner.write(columns[0], y, "●", Ink.TEXT)
    for layer, x in enumerate(columns, first):
        if left_out := network.widths[layer] - len(rows[layer]):
            inner.write(x - 1, room - 1, f"+{left_out:,}", Ink.DIM)
    for name, y in zip(names[0] if first == 0 else (), rows[0].tolist(), strict=False):
        inner.write_right(left - 1, y, shortened(name, left - 1), Ink.DIM)
    for name, y in zip(names[1] if first + count == len(weights) else (), rows[-1].tolist(), strict=False):
        inner.write(columns[-1] + 3, y, shortened(name, right - 1), Ink.DIM)
    inner.write(0, room, "|w|", Ink.DIM)
    inner.write(0, room + 1, "|g|", Ink.DIM)


def _output_names(scene: Scene, network: Network) -> list[str]:
    return [*map(class_text, scene.descent.fit.class_names)] if network.cost.multiclass else [network.data.target]


def _rows(units: int, room: int) -> Steps:
    """For as many units as fit, evenly apart."""
    if units > room:
        return np.arange(room - 1)
    spacing = min(room // units, 5)
    return (room - 1 - spacing * (units - 1)) // 2 + spacing * np.arange(units)


def _draw_links(canvas: Canvas, weights: Floats, sources: Steps, units: Steps) -> None:
    """All the links would be a blur, so each unit has its strongest one in, and its strongest one out."""
    sizes = np.nan_to_num(abs(weights[: len(sources), : len(units)]))
    is_drawn = (sizes > 0) & ((sizes == sizes.max(axis=0)) | (sizes == sizes.max(axis=1, keepdims=True)))
    if canvas.height < 3 * max(sizes.shape) and min(sizes.shape) > 2:
        is_drawn = (sizes > 0) & (sizes == sizes.max(axis=0))
    across, up = 2 * canvas.width, 4 * canvas.height
    for sign, ink in ((-1, Ink.OTHER), (1, Ink.CURVE)):
        dots = np.zeros((up, across), dtype=bool)
        for i, u in np.argwhere(is_drawn & (np.sign(weights[: len(sources), : len(units)]) == sign)):
            start, end = 4 * sources[i] + 1.5, 4 * units[u] + 1.5
            shares = np.linspace(0, 1, int(max(across, abs(end - start))))
            if sign < 0:
                shares = shares[np.arange(len(shares)) % 6 < 4]
            dots[(start + shares * (end - start)).astype(int), (shares * (across - 1)).round().astype(int)] = True
        draw_dots(canvas, dots, ink, blend=True)


def _bar(share: float, plain: bool) -> str:
    if not share > 0:
        return " "
    glyphs = "_.:-=+" if plain else "▁▂▃▄▅▆"
    return glyphs[min(int(share**0.5 * len(glyphs)), len(glyphs) - 1)]


def _draw_sizes(canvas: Canvas, network: Network, layer: int, is_chosen: bool, scene: Scene) -> None:
    block = network.parameters.blocks[2 * layer]
    for y, (prefix, values) in enumerate((("", scene.theta), ("d", scene.slopes))):
        text = _size(norm(block.of(values)), 3 if canvas.width > 16 else 2)
        if canvas.width > 14:
            text = f"{prefix + block.name:>3} {text:<7}"
        canvas.write(max((canvas.width - len(text)) // 2, 0) + 1, y, text, Ink.KEY if is_chosen else Ink.TEXT)


def _size(value: float, digits: int) -> str:
    text = figure(value, digits)
    return text if len(text) <= digits + 4 else figure(value, digits - 1, scientific=True)
