"""Commands that move along a run."""

import math

from gdtui.analysis.forecast import OnBowl, is_exact
from gdtui.analysis.reference import best
from gdtui.debugger.commands import script
from gdtui.debugger.commands.registry import Reply, command
from gdtui.debugger.phases import phases, whiteboard
from gdtui.debugger.reports import state_reply
from gdtui.debugger.workspace import Workspace
from gdtui.engine.descent import GIVE_UP
from gdtui.engine.settings import MAX_STEP, whole
from gdtui.errors import InputError
from gdtui.figures import counted, round_down

INTERPRETED = 1_000_000  # steps of a formula, softmax or a user's code, which take as long as a billion compiled ones
SCRIPT = 20_000_000  # steps of a script, whose loop may have no end
NETWORK, TREES = 10_000, 500  # steps after which `continue` pauses
HOPELESS = 3_000_000_000  # cells, or a few seconds, for a run that is known to need more steps than it would get
NO_OPTIMUM = 100_000  # steps after which `continue` gives up, when it is known that it cannot converge


def _moved(workspace: Workspace, message: str = "") -> Reply:
    stop, more = workspace.descent.stop, {}
    workspace.display.phase = 0
    if stop.condition:
        number = next(n for n, condition in workspace.breakpoints.items() if condition is stop.condition)
        more = {"breakpoint": {"number": number, "condition": stop.condition.text}}
        message = f"Stopped by breakpoint {number}: {stop.condition.text}"
    elif stop.reason == "end" and (fault := workspace.descent.timeline.fault(stop.step)):
        return state_reply(workspace, f"Stopped: {fault}", stopped="exception")
    elif not stop.reason and (note := workspace.descent.timeline.cut_short(stop.step)):
        return state_reply(workspace, note, stopped="recording")
    elif stop.reason == "exploded" and workspace.script:
        message = script.find_first_nan(workspace)
    elif stop.reason == "end":
        message = f"The run ends at step {stop.step:,}."
    elif stop.reason == "interrupted":
        message = f"Interrupted at step {stop.step:,}."
    if workspace.script and stop.reason in ("end", "limit"):
        message += script.idle_breakpoints(workspace)
    return state_reply(workspace, message, stopped=stop.reason or None, **more)


@command("Move", "step [N]")
def step(workspace: Workspace, count: str) -> Reply:
    """Take one step, or exactly N."""
    workspace.descent.step(whole("the number of steps", count or 1))
    return _moved(workspace)


@command("Move", "back [N]")
def back(workspace: Workspace, count: str) -> Reply:
    """Go back one step, or N."""
    at_start = workspace.descent.state.step == 0
    workspace.descent.back(whole("the number of steps", count or 1))
    return _moved(workspace, "This is the start." if at_start else "")


@command("Move", "phase [back]", ["back"])
def phase(workspace: Workspace, way: str) -> Reply:
    """Walk through a step: its rows, layers or tree, and the update. In a script, run one line."""
    descent, shown = workspace.descent, workspace.display.phase
    if way not in ("", "back", "-1"):
        raise InputError("phase goes forward one phase, and 'phase back' goes back one")
    if workspace.script:
        return script.run_line(workspace, forward=not way)
    last = len(phases(descent.model))
    if not way:
        shown = shown % last + 1
        if shown == last and descent.state.step == descent.step().step:
            shown = 0  # the update would overflow
    elif shown == last:
        descent.back()
        shown -= 1
    elif shown > 1:
        shown -= 1
    else:
        shown = last if descent.state.step else 0  # the update that led here
    workspace.display.phase = shown
    return phase_reply(workspace)


def phase_reply(workspace: Workspace) -> Reply:
    descent, shown = workspace.descent, workspace.display.phase
    if not shown or workspace.script:
        return state_reply(workspace, phase=None)
    board = whiteboard(descent, shown, workspace.parameter)
    return state_reply(workspace, phase=phases(descent.model)[shown - 1], whiteboard=board)


@command("Move", "epoch [N]", ["back"])
def epoch(workspace: Workspace, count: str) -> Reply:
    """Go to the start of the next epoch, or N on. A negative N goes back."""
    workspace.descent.epoch(-1 if count == "back" else whole("the number of epochs", count or 1, least=-MAX_STEP))
    return _moved(workspace)


@command("Move", "goto N", ["end"])
def goto(workspace: Workspace, place: str) -> Reply:
    """Go to step N, or to the furthest step so far with 'goto end'."""
    run, cursor = workspace.descent.run, workspace.display.cursor
    named = {"end": run.end, "chosen": run.position if cursor is None else cursor}
    workspace.descent.goto(whole("the step", named.get(place, place)))
    return _moved(workspace)


@command("Move", "continue [MAX]")
def proceed(workspace: Workspace, most: str) -> Reply:
    """Run at full speed to a breakpoint, or until it converges, stalls or diverges."""
    descent = workspace.descent
    model, before = descent.model, descent.state.step
    is_broken_from_the_start = (before, descent.state.status, workspace.display.phase) == (0, "exploded", 0)
    if workspace.script and is_broken_from_the_start and (found := script.find_first_nan(workspace)):
        return state_reply(workspace, found, stopped="exploded")
    endless = not most and model.cost and model.cost.classifies and best(model).separable
    limit = whole("the most steps", most) if most else _patience(workspace, bool(endless))
    descent.proceed(limit, workspace.breakpoints.values())
    reason = descent.stop.reason
    if reason in ("converged", "stalled") and descent.state.step == before:
        return _moved(workspace, f"It has already {reason}. 'reset' starts again.")
    if reason != "limit":
        return _moved(workspace)
    if most:
        return _moved(workspace, f"Stopped after {counted(limit)}.")
    if workspace.script:
        return _moved(workspace, f"Gave up after {counted(limit)}; the loop may have no end.")
    if model.levels_off:
        return _moved(workspace, f"Paused after {counted(limit)}, since this model has no bottom to reach. c goes on.")
    why = best(model).note if endless else "'why' says what holds it back."
    return _moved(workspace, f"Gave up after {counted(limit)}. {why}")


def _patience(workspace: Workspace, is_endless: bool) -> int:
    """After how many steps `continue` ends by itself."""
    descent, model, has_breakpoints = workspace.descent, workspace.descent.model, bool(workspace.breakpoints)
    if workspace.script:
        return SCRIPT
    if descent.moment.chunk.segment is None:
        return GIVE_UP
    if model.levels_off:
        steps = TREES if model.boosting else max(NETWORK, 200 * descent.segment.batches.per_epoch)
        return 10 * steps if has_breakpoints else steps
    if is_endless and not has_breakpoints:
        return NO_OPTIMUM
    if not (model.compiled and model.linear):
        return INTERPRETED
    affordable = max(int(round_down(HOPELESS // model.visits() + 1)), 1000)
    if affordable < GIVE_UP and not has_breakpoints and is_exact(descent):
        forecast = OnBowl(model.linear, descent.theta, descent.settings.alpha).forecast(stalled=False)
        if (forecast.steps or math.inf) > GIVE_UP:
            return affordable
    return GIVE_UP


@command("Move", "reverse")
def reverse(workspace: Workspace, _: str) -> Reply:
    """Go back to the latest earlier step at which a breakpoint holds, or to the start."""
    workspace.descent.reverse(workspace.breakpoints.values())
    return _moved(workspace, "No breakpoint holds earlier, so this is the start." if workspace.breakpoints else "")


@command("Move", "reset")
def reset(workspace: Workspace, _: str) -> Reply:
    """Start again with the current alpha and scaling. The old run is kept."""
    if workspace.script:
        return script.restart(workspace)
    old = workspace.descent.run_number
    runs = len(workspace.descent.runs)
    workspace.descent.reset()
    kept = len(workspace.descent.runs) > runs
    return state_reply(workspace, f"Back at the start. Run {old} is kept." if kept else "")


def play_on(workspace: Workspace, steps: int) -> Reply:
    """One tick of `play`. Like `continue`, it pauses at a breakpoint or a turn of the status."""
    descent = workspace.descent
    descent.proceed(steps, workspace.breakpoints.values())
    workspace.display.playing = descent.stop.reason == "limit" and descent.state.status != "exploded"
    return _moved(workspace)
