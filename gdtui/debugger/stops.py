"""Commands that take an expression: breakpoints, assertions, prints and watches."""

from gdtui.debugger.command import Reply, command
from gdtui.debugger.work import Work
from gdtui.engine.readings import names
from gdtui.engine.settings import whole
from gdtui.errors import InputError, quote, unknown
from gdtui.expressions import FUNCTIONS, holds
from gdtui.figures import figure


def _words(work: Work) -> list[str]:
    return [*names(work.descent.problem), *FUNCTIONS]


def written(value: float | bool, digits: int = 10) -> str:
    return str(value).lower() if isinstance(value, bool) else figure(value, digits)


def _breakpoints(work: Work, message: str) -> Reply:
    listed = [{"number": number, "condition": condition.text} for number, condition in work.breakpoints.items()]
    return Reply("message" if message else "breakpoints", {"breakpoints": listed}, message)


@command("Stop", "break [CONDITION]", _words)
def break_(work: Work, text: str) -> Reply:
    """Make 'continue' and 'reverse' stop where the condition holds. Alone, list the breakpoints."""
    if not text:
        return _breakpoints(work, "There are no breakpoints. Try: break mse < 100" * (not work.breakpoints))
    condition = work.expression(f"step == {text}" if text.isdecimal() else text)
    number = work.add_breakpoint(condition)
    return _breakpoints(work, f"Breakpoint {number}: {condition.text}")


@command("Stop", "delete [N]")
def delete(work: Work, text: str) -> Reply:
    """Delete breakpoint N, or all of them."""
    if not text:
        work.breakpoints.clear()
        return _breakpoints(work, "Deleted all breakpoints.")
    if work.breakpoints.pop(whole("the breakpoint", text), None) is None:
        raise unknown("breakpoint", text, map(str, work.breakpoints))
    return _breakpoints(work, f"Deleted breakpoint {text}.")


@command("Stop", "assert CONDITION", _words)
def assert_(work: Work, text: str) -> Reply:
    """Check a condition here. If it does not hold, 'gdtui run' ends with status 1."""
    condition = work.expression(text)
    ok = bool(holds(work.value(condition)))
    values = {name: work.value(work.expression(name)) for name in sorted(condition.names)}
    evidence = ", ".join(f"{name} is {written(value)}" for name, value in values.items())
    message = (
        f"Holds: {text}"
        if ok
        else f"Assertion failed at step {work.descent.state.step:,}: {text}" + f" ({evidence})" * bool(values)
    )
    return Reply("message", {"condition": text, "ok": ok, "values": values}, message, failed=not ok)


@command("Look", "print EXPRESSION", _words)
def print_(work: Work, text: str) -> Reply:
    """Work out an expression at this step."""
    value = work.value(work.expression(text))
    return Reply("message", {"expression": text, "value": value}, f"{text} = {written(value)}")


@command("Look", "watch EXPRESSION", _words)
def watch(work: Work, text: str) -> Reply:
    """Show an expression at every step."""
    expression = work.expression(text)
    work.watches = [*(other for other in work.watches if other.text != expression.text), expression]
    return print_(work, text)


@command("Look", "unwatch [EXPRESSION]", lambda work: [watch.text for watch in work.watches])
def unwatch(work: Work, text: str) -> Reply:
    """Stop showing one watch, or all of them."""
    kept = [watch for watch in work.watches if text and watch.text != text]
    if text and len(kept) == len(work.watches):
        raise (
            unknown("watch", text, (watch.text for watch in kept))
            if kept
            else InputError(f"{quote(text)} is not watched")
        )
    work.watches = kept
    return Reply("message", {"watches": [watch.text for watch in kept]}, f"No longer watching {text or 'anything'}.")
