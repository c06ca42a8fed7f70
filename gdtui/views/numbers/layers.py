"""A network's parameters as a table with a row for each layer."""

import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from gdtui.debugger.workspace import Workspace
from gdtui.engine.layers import Figure, Layer, layers_at, steepest
from gdtui.figures import figure
from gdtui.views.canvas import Canvas, width_of
from gdtui.views.layout import as_many_as_fit, fitted, shortened, table, wrapped
from gdtui.views.numbers.parameters import first_shown
from gdtui.views.scene import Scene
from gdtui.views.theme import Ink

SHORTEST_NAME = 13  # cells that a long name keeps, before columns are left out
ROUGH = 2  # the digits of an estimate
ALL_BUT_DEAD = 0.9  # the share of units from which it is pointed out


class _Column(NamedTuple):
    header: str
    width: int
    cell: Callable[[Layer], str]
    rank: int  # the lowest are kept when there is no room for all


def shape_text(shape: tuple[int, ...]) -> str:
    return "x".join(map(str, shape)) or "1"


def abbreviated(name: str, width: int) -> str:
    """`encoder.layers.0.linear1.weight` becomes `e.l.0.linear1.w`, since the numbers tell layers apart."""
    if width_of(name) <= width:
        return name
    parts = re.sub(r"(?<=[._])(w)eight$|(?<=[._])(b)ias$", r"\1\2", name).split(".")
    for k, part in enumerate(parts[:-1]):
        if width_of(".".join(parts)) > width:
            parts[k] = part[:1] + re.sub(r"\D", "", part[1:])
    return shortened(".".join(parts), width)


def size_text(size: Figure, width: int = 7, digits: int = 3) -> str:
    if math.isnan(size.value):
        return "-"
    if math.isinf(size.value):
        return "inf"
    if size.is_exact:
        return fitted(size.value, width, digits)
    return "~" + min(figure(size.value, ROUGH), figure(size.value, ROUGH, scientific=True), key=len)


def share_text(share: Figure) -> str:
    """Never 0% or 100% by rounding alone."""
    if math.isnan(share.value):
        return "-"
    percent = round(100 * share.value)
    if 0 < share.value < 1:
        percent = min(max(percent, 1), 99)
    return f"{'' if share.is_exact else '~'}{percent}%"


def update_text(update: Figure) -> str:
    """In per cent, as far as that stays short."""
    if not math.isfinite(update.value):
        return "-"
    mark, percent = "" if update.is_exact else "~", 100 * update.value
    digits = 2 if percent >= 0.01 else 1
    is_plain = percent == 0 or 0.001 <= percent < 1000
    return f"{mark}{figure(percent, digits if is_plain else 1, scientific=not is_plain, zeros=True)}%"


def _columns(scene: Scene, room: int) -> list[_Column]:
    def typical(size: Figure, layer: Layer) -> str:
        return size_text(Figure(size.value / math.prod(layer.block.full_shape) ** 0.5, size.is_exact), 8)

    shapes = max(len(shape_text(layer.block.full_shape)) for layer in scene.layers)
    width, digits = (9, 4) if room >= 70 else (7, 3)
    return [
        _Column("shape", max(shapes, 5), lambda layer: shape_text(layer.block.full_shape), rank=3),
        _Column("numbers", 10, lambda layer: f"{math.prod(layer.block.full_shape):,}", rank=6),
        _Column("|w|", width - 1, lambda layer: size_text(layer.norm, width - 1, digits), rank=2),
        _Column("rms w", 8, lambda layer: typical(layer.norm, layer), rank=4),
        _Column("|grad|", width, lambda layer: size_text(layer.gradient_norm, width, digits), rank=0),
        _Column("rms grad", 8, lambda layer: typical(layer.gradient_norm, layer), rank=5),
        _Column("update", 7, lambda layer: update_text(layer.update), rank=1),
        _Column("dead", 5 if scene.model.parameters.is_sampled else 4, lambda layer: share_text(layer.dead), rank=1),
    ]


def draw_layers(canvas: Canvas, scene: Scene) -> None:
    layers, inner = scene.layers, canvas.box("Layers")
    chosen = scene.model.parameters.blocks.index(scene.model.parameters.block_at(scene.j))
    first = first_shown(chosen, len(layers), inner.height - 1)
    shown = layers[first : first + max(inner.height - 1, 0)]
    longest = max(width_of(layer.block.name) for layer in layers) + 1

    columns, left_out = _columns(scene, inner.width), []
    while len(columns) > 2:
        last = max(columns, key=lambda column: column.rank)
        is_extra = last.rank > 3
        needed = sum(column.width + (2 if is_extra else 1) for column in columns)
        if needed + (longest if is_extra else min(longest, SHORTEST_NAME)) <= inner.width:
            break
        columns.remove(last)
        if not is_extra:
            left_out.append(f"{last.header} {last.cell(layers[chosen])}")
    cells = sum(column.width for column in columns)
    names = max(min(longest, inner.width - cells - len(columns)), 4)
    gap = min(max((inner.width - 1 - names - cells) // len(columns), 1), 4)

    for y, layer in enumerate(shown, 1):
        is_chosen = layer is layers[chosen]
        action = (
            "layer" if is_chosen else f"choose {scene.model.parameters.symbol(steepest(layer.block, scene.slopes))}"
        )
        inner.part(0, y, inner.width, 1).on_click(action)
        name = abbreviated(layer.block.name, names - 1)
        inner.write(0, y, ("▸" if is_chosen else " ") + name, Ink.KEY if is_chosen else Ink.TEXT, names)
    x = names
    for column in columns:
        x += column.width + gap
        inner.write_right(x, 0, column.header, Ink.DIM)
        for y, layer in enumerate(shown, 1):
            inner.write_right(x, y, column.cell(layer), _ink(column, layer))

    notes = [f"{first + 1}-{first + len(shown)} of {len(layers)}"] if len(shown) < len(layers) else []
    notes += left_out
    if scene.model.parameters.is_sampled:
        notes.append("~ estimate")
    notes.append("Enter closes" if scene.workspace.view == "layer" else "↑↓ Enter opens")
    canvas.footer(as_many_as_fit(notes, canvas.width - 6))


def _ink(column: _Column, layer: Layer) -> Ink:
    if column.header == "dead" and layer.dead.value >= ALL_BUT_DEAD:
        return Ink.BAD
    return Ink.TEXT if column.rank < 3 else Ink.DIM


def _rows(layers: list[Layer], names: int) -> list[list[str]]:
    return [
        [
            abbreviated(layer.block.name, names),
            shape_text(layer.block.full_shape),
            size_text(layer.norm, 12, 6),
            size_text(layer.gradient_norm, 12, 6),
            update_text(layer.update),
            share_text(layer.dead),
        ]
        for layer in layers
    ]


def layer_table(layers: list[Layer], width: int) -> list[str]:
    header = ["", "shape", "norm", "gradient's norm", "update", "dead"]
    figures = max(map(width_of, table(header, _rows(layers, 1), (0, 1))))
    return table(header, _rows(layers, max(width - figures, SHORTEST_NAME)), (0, 1))


def layers_lines(data: dict[str, Any], workspace: Workspace, width: int) -> list[str]:
    about = (
        f"At step {data['step']:,}. The update is the next move's size as a share of the weights'. "
        "A dead unit gets no gradient at all at this step."
    )
    if any(layer["estimated"] for layer in data["layers"]):
        about += " ~ marks an estimate, since only a corner of a large layer is recorded."
    return [*layer_table(layers_at(workspace.descent.timeline, data["step"]), width), *wrapped(about, width)]
