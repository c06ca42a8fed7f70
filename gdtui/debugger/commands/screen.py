"""Commands that choose what is shown, and how."""

import numpy as np

from gdtui.debugger.commands.registry import Reply, command, unquoted
from gdtui.debugger.workspace import Workspace
from gdtui.engine.layers import has_layers, steepest
from gdtui.engine.settings import MAX_STEP, choice, whole
from gdtui.errors import InputError
from gdtui.figures import counted

AXES = ("auto", "linear", "log", "log-log", "gap")
PACES = (1, 2, 5, 10, 20, 50, 100, 1000, 10_000, 100_000)  # steps a second


def _parameter_words(workspace: Workspace) -> list[str]:
    return ["next", "previous", *workspace.descent.model.parameters.symbols]


def _beside(workspace: Workspace, way: int) -> int:
    """In a table of layers the choice moves by a layer, and in an open layer by a row."""
    model, j = workspace.descent.model, workspace.parameter
    if not has_layers(model):
        return (j + way) % model.size
    if workspace.view == "layer":
        return model.parameters.row_beside(j, way)
    return steepest(model.parameters.block_beside(j, way), workspace.descent.moment.slopes)


@command("Look", "choose PARAMETER [OTHER]", _parameter_words)
def choose(workspace: Workspace, text: str) -> Reply:
    """Choose the bowl's parameter by name, or the 'next' or 'previous'. OTHER is the contours' second one."""
    display, model, words = workspace.display, workspace.descent.model, text.split()
    if text in ("next", "previous"):
        display.parameter = _beside(workspace, 1 if text == "next" else -1)
    elif text == "other":
        display.against = (workspace.against + 1) % model.size
        if display.against == workspace.parameter:
            display.against = (display.against + 1) % model.size
    elif len(words) == 2 and text.casefold() not in map(str.casefold, workspace.features):
        display.parameter, display.against = map(workspace.index, words)
    else:
        display.parameter = workspace.index(unquoted(text))
    return Reply("choice", {"parameter": model.parameters.symbol(workspace.parameter)})


@command("Look", "view [NAME]", lambda workspace: workspace.views)
def view(workspace: Workspace, name: str) -> Reply:
    """Show the next view, or the named one, such as bowl, contours, fit, parameters, history, cost or source."""
    views = workspace.views
    following = views[(views.index(workspace.view) + 1) % len(views)]
    workspace.display.view = following if name in ("", "next") else choice(views)("view", name)
    workspace.display.phase = 0
    return Reply("view", {"view": workspace.view})


@command("Look", "axes [auto|linear|log|log-log|gap]", AXES)
def axes(workspace: Workspace, name: str) -> Reply:
    """Set the axes of the cost by step, or go to the next kind. 'gap' shows how far it is above the lowest."""
    display = workspace.display
    following = AXES[(AXES.index(display.axes) + 1) % len(AXES)]
    display.axes = choice(AXES)("kind of axes", name or following)
    return Reply("message", {"axes": display.axes}, f"Axes of the cost by step: {display.axes}.")


@command("Screen", "scroll ROWS")
def scroll(workspace: Workspace, rows: str) -> Reply:
    """Move the history view's cursor. 'goto chosen' goes to the step under it."""
    run, display = workspace.descent.run, workspace.display
    kept = np.concatenate([chunk.records.steps for chunk in run.timeline.checkpoints(run.end)])
    steps = np.union1d(kept, [run.position, run.end])
    place = steps.searchsorted(run.position if display.cursor is None else display.cursor)
    display.cursor = int(steps[np.clip(place + whole("the number of rows", rows, least=-MAX_STEP), 0, len(steps) - 1)])
    return Reply("choice", {"cursor": display.cursor})


@command("Screen", "theme [dark|light]", ["dark", "light"])
def theme(workspace: Workspace, name: str) -> Reply:
    """Switch between the dark and the light theme."""
    other = "light" if workspace.display.theme == "dark" else "dark"
    workspace.display.theme = choice(("dark", "light"))("theme", name or other)
    return Reply("choice", {"theme": workspace.display.theme})


@command("Screen", "play")
def play(workspace: Workspace, _: str) -> Reply:
    """Run at a watchable pace, or pause."""
    if not workspace.on_screen:
        raise InputError("play needs the screen; here, use 'step N' or 'continue'")
    workspace.display.playing = not workspace.display.playing
    return Reply("message")


@command("Screen", "pace faster|slower|N", ["faster", "slower"])
def pace(workspace: Workspace, speed: str) -> Reply:
    """Set how many steps a second 'play' takes."""
    display = workspace.display
    named = {
        "faster": min((other for other in PACES if other > display.pace), default=display.pace),
        "slower": max((other for other in PACES if other < display.pace), default=display.pace),
    }
    display.pace = whole("the pace", named.get(speed, speed), least=1, most=PACES[-1])
    return Reply("message", {"pace": display.pace}, f"Pace: {counted(display.pace)} a second.")


@command("Screen", "quit")
def quit_(workspace: Workspace, _: str) -> Reply:
    """Leave. From the screen or the prompt, the work is kept for 'gdtui --resume'."""
    workspace.finished = True
    return Reply("message")
