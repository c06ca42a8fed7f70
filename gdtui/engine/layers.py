"""Each block of a network in a few figures: its size, its gradient's, its update and its dead units.

Of a large network only a corner of each block is recorded, and the whole is measured at some steps. At the others
a figure is an estimate: the corner's, scaled by how the whole compared with the corner when it was last measured.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gdtui.engine.arrays import Flags, Floats, Steps
from gdtui.engine.interrupt import CheckCancel
from gdtui.engine.models.model import Model
from gdtui.engine.parameters import Block, norm
from gdtui.engine.records import Records
from gdtui.engine.timelines.timeline import Timeline
from gdtui.errors import InputError

MANY = 12  # parameters, beyond which a script's are shown by the block
NORM, GRADIENT, DEAD = range(3)  # the columns of a timeline's statistics


class Figure(NamedTuple):
    value: float  # NaN if there is none
    is_exact: bool = True


@dataclass(frozen=True)
class Layer:
    block: Block
    norm: Figure
    gradient_norm: Figure
    update: Figure  # the length of the next move, over the norm
    dead: Figure  # the share of its units whose gradient is all 0


def has_layers(model: Model) -> bool:
    """Whether its parameters are better shown by the block than one by one."""
    blocks = len(model.parameters.blocks)
    if model.network:
        return bool(model.network.hidden)
    if model.is_pytorch:
        return model.size > blocks
    return not model.has_cost and blocks > 1 and model.size > max(MANY, blocks)


def layers_at(timeline: Timeline, step: int) -> list[Layer]:
    """From what is held, with no wait."""
    pair = timeline.around(step, after=1)
    model, records, blocks = pair.model, pair.records, pair.model.parameters.blocks
    here = records[:1]
    with np.errstate(all="ignore"):
        (norms, exact_norms), (slopes, exact_slopes) = (sizes(timeline, here, kind) for kind in (NORM, GRADIENT))
        move = records.theta[1:] - here.theta if len(records) > 1 else np.full_like(here.theta, np.nan)
        moves, recorded = _norms(blocks, move)[0], _norms(blocks, here.theta)[0]
        updates = np.where(moves == 0, 0.0, moves / recorded)
    layers = []
    for k, block in enumerate(blocks):
        is_missed = block.whole is not None and moves[k] == 0 and slopes[0, k] > 0  # it may move outside its corner
        layers.append(
            Layer(
                block,
                Figure(float(norms[0, k]), bool(exact_norms[0, k])),
                Figure(float(slopes[0, k]), bool(exact_slopes[0, k])),
                Figure(math.nan if is_missed or math.isinf(updates[k]) else float(updates[k]), block.whole is None),
                _dead_share(timeline, model, here, k),
            )
        )
    return layers


def gradient_norm(layers: list[Layer]) -> Figure:
    """Of all the layers together."""
    values, exact = zip(*(layer.gradient_norm for layer in layers), strict=True)
    return Figure(math.hypot(*values), all(exact))


def measured_gradient_norms(timeline: Timeline, records: Records, check_cancel: CheckCancel) -> Floats:
    """Of the whole network at each step, or NaN. It may run the script again."""
    try:
        timeline.measure(records.first, records.last, check_cancel)
    except InputError:
        if len(records) > 1:  # a search must not pass over the steps in silence, but a watch just has no value
            raise
    with np.errstate(all="ignore"):
        norms, exact = sizes(timeline, records, GRADIENT)
        return np.where(exact.all(axis=1), np.hypot.reduce(norms, axis=1), np.nan)


def sizes(timeline: Timeline, records: Records, kind: int) -> tuple[Floats, Flags]:
    """The NORM or the GRADIENT's, and whether it is exact: a row for each step, and a column for each block."""
    blocks = timeline.model_at(records.first).parameters.blocks
    recorded = _norms(blocks, _numbers(records, kind))
    is_whole = np.array([block.whole is None for block in blocks])
    exact = np.tile(is_whole, (len(records), 1))
    if is_whole.all():
        return recorded, exact
    found = recorded * np.sqrt([math.prod(block.full_shape) / block.size for block in blocks])
    measured = _measured_steps(timeline, kind)
    for row, step in enumerate(records.steps.tolist() if measured.size else []):
        source = _nearest(measured, step)
        whole = np.array(timeline.statistics[source])[:, kind]
        if source == step:
            found[row], exact[row] = whole, True
        elif then := timeline.held(source):
            corner = _norms(blocks, _numbers(then.records[:1], kind))[0]
            # A corner that was all 0, as a picture's blank margin makes it, says nothing about the rest.
            found[row] = np.where(corner > 0, recorded[row] * whole / corner, np.maximum(whole, found[row]))
    return np.where(is_whole, recorded, found), exact


def steepest(block: Block, gradient: Floats) -> int:
    """The parameter that stands for a layer. Its first often gets no gradient, as on a picture's blank margin."""
    return block.start + int(np.nan_to_num(abs(block.of(gradient))).argmax())


def dead_units(model: Model, block: Block, gradient: Floats) -> Flags | None:
    """Among the recorded numbers. None for a block that has no units, or where the gradient is not known."""
    slopes = block.of(gradient)
    if slopes.ndim < 2 or np.isnan(slopes).all():
        return None
    by_unit = np.moveaxis(slopes, unit_axis(model), 0)
    return np.asarray(~by_unit.reshape(len(by_unit), -1).any(axis=1))


def unit_axis(model: Model) -> int:
    """PyTorch gives each unit a row. In `X @ W + b` it has a column, which shows in the lengths of the biases."""
    if model.is_pytorch:
        return 0
    if model.network:
        return -1
    blocks = model.parameters.blocks
    biases = {block.size for block in blocks if block.shape and block.size == max(block.shape)}
    weights = [block.shape for block in blocks if len(block.shape) > 1 and block.size > max(block.shape)]
    rows, columns = ([shape for shape in weights if shape[axis] in biases] for axis in (0, -1))
    return -1 if len(columns) > len(rows) else 0


def histogram(values: Floats, bins: int) -> tuple[Steps, Floats]:
    """The counts of the finite values, and the edges of their bins."""
    finite = np.clip(values[np.isfinite(values)], -1e300, 1e300)
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)
    if high - low <= max(1e-12 * abs(high), 1e-300):
        margin = max(abs(high) / 10, 1e-300) if high else 1.0
        low, high = low - margin, high + margin
    return np.histogram(finite, bins, (low, high))


def _dead_share(timeline: Timeline, model: Model, here: Records, k: int) -> Figure:
    block = model.parameters.blocks[k]
    dead = dead_units(model, block, here.gradient[0])
    if dead is None:
        return Figure(math.nan)
    if block.whole is None:
        return Figure(float(dead.mean()))
    measured = _measured_steps(timeline, GRADIENT)
    if not measured.size:
        return Figure(float(dead.mean()), is_exact=False)
    source = _nearest(measured, here.first)  # a unit that looks dead in the corner may be alive beyond it
    return Figure(timeline.statistics[source][k][DEAD], source == here.first)


def _numbers(records: Records, kind: int) -> Floats:
    return records.theta if kind == NORM else records.gradient


def _norms(blocks: tuple[Block, ...], rows: Floats) -> Floats:
    parts = [block.of(rows).reshape(len(rows), -1) for block in blocks]
    norms = np.column_stack([np.sqrt(np.einsum("ij,ij->i", part, part)) for part in parts])
    for row, k in np.argwhere(np.isinf(norms)):  # perhaps only the squares overflowed
        norms[row, k] = norm(parts[k][row])
    return norms


def _measured_steps(timeline: Timeline, kind: int) -> Steps:
    return np.sort([step for step, rows in timeline.statistics.items() if not math.isnan(rows[0][kind])])


def _nearest(steps: Steps, step: int) -> int:
    """The latest up to this one, or else the first."""
    return int(steps[max(int(steps.searchsorted(step, "right")) - 1, 0)])
