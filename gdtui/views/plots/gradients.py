"""The size of the gradient, with a strip of bars for each layer and a column for each step."""

import math
from dataclasses import replace

import numpy as np

from gdtui.debugger.view_registry import view
from gdtui.engine.arrays import Floats, Steps
from gdtui.engine.layers import GRADIENT, has_layers, sizes
from gdtui.engine.records import Records, joined
from gdtui.figures import figure, next_rung
from gdtui.views.bars import draw_bars
from gdtui.views.canvas import Canvas, width_of
from gdtui.views.numbers.layers import abbreviated, size_text
from gdtui.views.numbers.parameters import first_shown
from gdtui.views.scene import Scene
from gdtui.views.theme import Ink

HEADING = "Gradient by layer and step"
NOW = 9  # columns for the size at this step
TALLEST = 4  # rows for one layer
DECADES = 12  # that the bars span at most


@view("gradients", place=3, suits=has_layers)
def draw(canvas: Canvas, scene: Scene) -> None:
    inner, blocks = canvas.box(HEADING), scene.model.parameters.blocks
    names = min(max(width_of(block.name) for block in blocks) + 1, inner.width // 3)
    width, room = inner.width - names - NOW - 2, inner.height - 1
    if width < 4 or room < 1:
        return
    last = int(next_rung(max(scene.run.end, 10) * (1 - 1e-9), up=True))
    steps = np.arange(width) * (last + 1) // width
    now = min(int(steps.searchsorted(scene.step)), width - 1)
    steps[now] = scene.step
    norms = _norms(scene, steps)
    low, high = _decades(norms)
    shares = np.where(norms > 0, np.maximum((np.log10(norms) - low) / (high - low), 1e-6), 0)

    chosen = blocks.index(scene.model.parameters.block_at(scene.j))
    shown = _shown(scene, chosen, room)
    height = min(room // len(shown), TALLEST)
    if height > 1:
        shares *= 1 - 0.5 / height  # so that the strips do not touch
    past = int(steps.searchsorted(scene.step, "right"))
    for place, k in enumerate(shown):
        y, ink = (place + 1) * height - 1, Ink.KEY if k == chosen else Ink.TEXT
        name = abbreviated(blocks[k].name, names - 1)
        inner.write(0, y, ("▸" if k == chosen else " ") + name, ink, names)
        strip = inner.part(names + 1, place * height, width, height)
        draw_bars(strip, shares[:, k], Ink.FRAME)
        draw_bars(strip.part(0, 0, past, height), shares[:past, k], Ink.THIRD if place % 2 else Ink.CURVE)
        for x in np.flatnonzero(norms[:, k] == 0).tolist():
            strip.write(x, height - 1, "0", Ink.DIM)
        inner.write_right(inner.width - 1, y, size_text(scene.layers[k].gradient_norm, NOW - 1), ink)

    axis = inner.part(names + 1, len(shown) * height, width, 1)
    axis.write(0, 0, "0".ljust(width, "─"), Ink.FRAME)
    axis.write(0, 0, "0", Ink.DIM)
    if now < width - len(f"{last:,}"):
        axis.write_right(width, 0, f"{last:,}", Ink.DIM)
    else:
        axis.write_right(now, 0, f"{scene.step:,}", Ink.BALL)
    axis.write(now, 0, "▲", Ink.BALL)
    inner.write_right(names, len(shown) * height, "step", Ink.DIM)
    inner.write_right(inner.width - 1, len(shown) * height, "now", Ink.DIM)
    notes = [f"bars {figure(10.0**low, 1)} to {figure(10.0**high, 1)}, log scale"]
    if len(shown) < len(blocks):
        notes.append(f"{len(shown)} of {len(blocks)} layers")
    if scene.model.parameters.is_sampled:
        notes.append("some estimated")
    canvas.footer(", ".join(notes))


def _shown(scene: Scene, chosen: int, room: int) -> list[int]:
    """When not all fit, the biases go first, since the weights show how the gradient fares with depth."""
    blocks = scene.model.parameters.blocks
    places = list(range(len(blocks)))
    if len(places) > room:
        places = [k for k in places if len(blocks[k].shape) > 1] or places
    first = first_shown(max(int(np.searchsorted(places, chosen, "right")) - 1, 0), len(places), room)
    return places[first : first + room]


def _norms(scene: Scene, steps: Steps) -> Floats:
    """At the latest kept step up to each of these. NaN beyond where the run has been."""

    def sampled(records: Records) -> Records:
        kept = records[np.unique(np.maximum(records.steps.searchsorted(steps, "right") - 1, 0))]
        return replace(kept, memory=kept.memory[:, :0])  # which differs from one optimizer to the next

    kept = [sampled(chunk.records) for chunk in scene.timeline.checkpoints(scene.run.end) if len(chunk)]
    records = joined([sampled(scene.around), *kept])
    known, places = np.unique(records.steps, return_index=True)
    norms = sizes(scene.timeline, records[places], GRADIENT)[0][np.maximum(known.searchsorted(steps, "right") - 1, 0)]
    norms[steps > scene.run.end] = np.nan
    return norms


def _decades(norms: Floats) -> tuple[int, int]:
    known = norms[np.isfinite(norms) & (norms > 0)]
    if not known.size:
        return -1, 0
    high = math.ceil(math.log10(known.max()))
    return min(max(math.floor(math.log10(known.min())), high - DECADES), high - 1), high
