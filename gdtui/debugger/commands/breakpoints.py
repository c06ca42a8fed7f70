"""Commands that take an expression: breakpoints, assertions, prints and watches."""

from gdtui.debugger.commands import script
from gdtui.debugger.commands.registry import Reply, command
from gdtui.debugger.workspace import Workspace
from gdtui.engine.settings import whole
from gdtui.engine.variables import PYTHON, Names
from gdtui.errors import InputError, quote, unknown
from gdtui.expressions import FUNCTIONS, holds
from gdtui.figures import figure


def _words(workspace: Workspace) -> list[str]:
    theirs = workspace.script.loop.plan["variables"] if workspace.script else []
    return [*Names(workspace.descent.model), *FUNCTIONS, *(name for name in theirs if not name.startswith("_"))]


def written(value: object, digits: int = 10) -> str:
    """A script's expression can also give a list or a text."""
    if isinstance(value, list):
        return "[" + ", ".join(written(item, digits) for item in value) + "]"
    if not isinstance(value, bool | float):
        return str(value)
    return str(value).lower() if isinstance(value, bool) else figure(value, digits)


def _breakpoints(workspace: Workspace, message: str) -> Reply:
    listed = [{"number": number, "condition": condition.text} for number, condition in workspace.breakpoints.items()]
    return Reply("message" if message else "breakpoints", {"breakpoints": listed}, message)


@command("Stop", "break [CONDITION]", _words)
def break_(workspace: Workspace, text: str) -> Reply:
    """Make 'continue' and 'reverse' stop where the condition holds. Alone, list the breakpoints."""
    if not text:
        return _breakpoints(
            workspace, "" if workspace.breakpoints else "There are no breakpoints. Try: break mse < 100"
        )
    condition = workspace.expression(f"step == {text}" if text.isdecimal() else text)
    warning = script.try_condition(workspace, condition) if workspace.script else ""
    number = workspace.add_breakpoint(condition)
    return _breakpoints(workspace, f"Breakpoint {number}: {condition.text}{warning}")


@command("Stop", "delete [N]")
def delete(workspace: Workspace, text: str) -> Reply:
    """Delete breakpoint N, or all of them."""
    if not text:
        workspace.breakpoints.clear()
        return _breakpoints(workspace, "Deleted all breakpoints.")
    if workspace.breakpoints.pop(whole("the breakpoint", text), None) is None:
        raise unknown("breakpoint", text, map(str, workspace.breakpoints))
    return _breakpoints(workspace, f"Deleted breakpoint {text}.")


@command("Stop", "assert CONDITION", _words)
def assert_(workspace: Workspace, text: str) -> Reply:
    """Check a condition here. If it does not hold, 'gdtui run' ends with status 1."""
    condition = workspace.expression(text)
    result = workspace.value(condition, strict=True)
    if not isinstance(result, int | float):
        raise InputError(f"{quote(text)} is not a single truth value or number")
    ok, names = bool(holds(result)), sorted(name.removeprefix(PYTHON) for name in condition.names)
    values = {
        name: workspace.value(workspace.expression(name)) for name in names if name != text or not workspace.script
    }
    evidence = ", ".join(f"{name} is {written(value)}" for name, value in values.items())
    message = f"Holds: {text}" if ok else f"Assertion failed at step {workspace.descent.state.step:,}: {text}"
    if values and not ok:
        message += f" ({evidence})"
    return Reply("message", {"condition": text, "ok": ok, "values": values}, message, failed=not ok)


@command("Look", "print EXPRESSION", _words)
def print_(workspace: Workspace, text: str) -> Reply:
    """Work out an expression at this step."""
    value = workspace.value(workspace.expression(text), strict=True)
    return _printed(text, value)


def _printed(text: str, value: object) -> Reply:
    return Reply("message", {"expression": text, "value": value}, f"{text} = {written(value)}")


@command("Look", "watch EXPRESSION", _words)
def watch(workspace: Workspace, text: str) -> Reply:
    """Show an expression at every step."""
    expression = workspace.expression(text)
    workspace.watches = [*(other for other in workspace.watches if other.text != expression.text), expression]
    try:
        return _printed(text, workspace.value(expression, strict=True))
    except InputError as error:  # it may have a value at other steps
        return Reply("message", {"expression": text, "value": None}, f"Watching {text}. At this step {error}")


@command("Look", "unwatch [EXPRESSION]", lambda workspace: [watch.text for watch in workspace.watches])
def unwatch(workspace: Workspace, text: str) -> Reply:
    """Stop showing one watch, or all of them."""
    kept = [watch for watch in workspace.watches if text and watch.text != text]
    if text and len(kept) == len(workspace.watches):
        if not kept:
            raise InputError(f"{quote(text)} is not watched")
        raise unknown("watch", text, (watch.text for watch in kept))
    workspace.watches = kept
    return Reply("message", {"watches": [watch.text for watch in kept]}, f"No longer watching {text or 'anything'}.")
