"""Commands that look at a network by the layer."""

import math

from gdtui.debugger.commands.registry import Reply, command, unquoted
from gdtui.debugger.reports import measured_layers
from gdtui.debugger.workspace import Workspace
from gdtui.engine.layers import Layer, has_layers, histogram
from gdtui.engine.parameters import LISTED, Block
from gdtui.engine.settings import choice
from gdtui.errors import InputError, unknown

FIGURES = ("norm", "gradient_norm", "update", "dead")
LINES = ("parameter", "step")  # that the bowl can follow
BINS = 20


def _blocks(workspace: Workspace) -> tuple[Block, ...]:
    if not has_layers(workspace.descent.model):
        raise InputError("that is for a network; 'state' shows this run's parameters")
    return workspace.descent.model.parameters.blocks


def _data(layer: Layer) -> dict[str, object]:
    figures = {name: getattr(layer, name) for name in FIGURES}
    return {
        "name": layer.block.name,
        "shape": list(layer.block.full_shape),
        **{name: figure.value for name, figure in figures.items()},
        "estimated": [name for name, figure in figures.items() if not (figure.is_exact or math.isnan(figure.value))],
    }


@command("Look", "layers")
def layers(workspace: Workspace, _: str) -> Reply:
    """Show each layer's shape, the sizes of its weights, gradient and update, and its share of dead units."""
    _blocks(workspace)
    return Reply("layers", {"step": workspace.descent.state.step, "layers": [*map(_data, measured_layers(workspace))]})


def _layer_words(workspace: Workspace) -> list[str]:
    return ["next", "previous", *workspace.descent.model.parameters.shapes]


@command("Look", "layer [NAME]", _layer_words)
def layer(workspace: Workspace, text: str) -> Reply:
    """Open the chosen, named, 'next' or 'previous' layer to its numbers and a histogram. Alone, it also closes it."""
    blocks, descent, display, name = _blocks(workspace), workspace.descent, workspace.display, unquoted(text)
    parameters = descent.model.parameters
    if workspace.on_screen and not name and workspace.view == "layer":
        display.view = display.view_before
        return Reply("choice", {"view": workspace.view})
    if name in parameters.shapes:
        display.parameter = blocks[list(parameters.shapes).index(name)].start
    elif name in ("next", "previous"):
        display.parameter = parameters.block_beside(workspace.parameter, 1 if name == "next" else -1).start
    elif name:
        raise unknown("layer", name, parameters.shapes)
    if workspace.view != "layer":
        display.view_before, display.view = workspace.view, "layer"
    if workspace.on_screen:
        return Reply("choice", {"view": "layer"})
    block = parameters.block_at(workspace.parameter)
    value, gradient = block.of(descent.theta), block.of(descent.moment.slopes)
    counts, edges = histogram(value, BINS)
    data = _data(measured_layers(workspace)[blocks.index(block)]) | {
        "view": "layer",
        "corner": list(block.shape) if block.whole else None,
        "value": value if block.size <= LISTED else None,
        "gradient": gradient if block.size <= LISTED else None,
        "histogram": {"edges": edges, "counts": counts},
    }
    return Reply("view", data)


@command("Look", "along [parameter|step]", LINES)
def along(workspace: Workspace, name: str) -> Reply:
    """Draw a script's bowl along the chosen parameter, or along the step's own direction."""
    display, model = workspace.display, workspace.descent.model
    line = choice(LINES)("direction", name or ("parameter" if workspace.along_step else "step"))
    if line == "step" and not workspace.script:
        raise InputError("only the bowl of a script that can be run follows the step's direction")
    if line == "step" and model.parameters.is_sampled:
        raise InputError(
            "only a corner of each layer of this large model is recorded, so the step's whole direction is not known"
        )
    display.along_step = line == "step"
    if workspace.on_screen:
        display.view = "bowl"
        return Reply("choice", {"along": line})
    followed = "the step's own direction" if display.along_step else model.parameters.symbol(workspace.parameter)
    return Reply("message", {"along": line}, f"The bowl follows {followed}.")
