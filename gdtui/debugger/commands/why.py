"""Commands that explain a run, and mend it."""

from dataclasses import asdict

from gdtui.debugger.commands.registry import COMMANDS, Reply, command
from gdtui.debugger.reports import state_reply
from gdtui.debugger.workspace import Workspace
from gdtui.engine.settings import whole
from gdtui.errors import InputError
from gdtui.figures import counted, figure


@command("Look", "why")
def why(workspace: Workspace, _: str) -> Reply:
    """Say how many steps are left, what holds the run back, and what would help."""
    from gdtui.analysis.diagnosis import diagnose

    found, descent = diagnose(workspace.descent), workspace.descent
    fixes: list[dict[str, object]] = []
    offers = []
    for place, fix in enumerate(found.fixes, 1):
        steps = fix.forecast.steps if fix.forecast.ending == "converged" else None
        outcome = {"stalled": "settles near the bottom", "rounding": "rounding stalls it"}.get(
            fix.forecast.ending, "no forecast"
        )
        if steps is not None:
            outcome = f"{'about ' * (not fix.forecast.exact)}{counted(steps)}"
            if (now := found.forecast.steps) and now > steps:
                outcome += f" instead of {figure(now, 2)}"
        message = f"{', '.join(fix.commands)}: {outcome}{'; this changes the optimum' * fix.changes_optimum}"
        fixes.append({"commands": fix.commands, "steps_to_converge": steps, "exact": fix.forecast.exact})
        fixes[-1] |= {"changes_optimum": fix.changes_optimum, "message": message}
        offers.append((message, f"fix {place}"))
    data: dict[str, object] = {
        "status": descent.state.status,
        "alpha": descent.state.alpha,
        "alpha_limit": found.alpha_limit,
    }
    data |= {"alpha_best": found.alpha_best, "condition": found.condition, "steps_to_converge": found.forecast.steps}
    data |= {"exact": found.forecast.exact, "ending": found.forecast.ending}
    return Reply("why", data | {"causes": [*map(asdict, found.causes)], "fixes": fixes}, offers=tuple(offers))


@command("Change", "fix [N]")
def fix(workspace: Workspace, place: str) -> Reply:
    """Apply the first or the Nth fix that 'why' lists, as a new run beside this one."""
    from gdtui.analysis.diagnosis import diagnose

    descent = workspace.descent
    fixes = diagnose(descent).fixes
    if not fixes:
        raise InputError("there is no fix to apply; 'why' says how the run is doing")
    lines = fixes[whole("the fix", place or 1, least=1, most=len(fixes)) - 1].commands
    old = descent.run_number
    makes_a_run = lines[0].startswith("drop") or (lines[0] == "reset" and descent.run.end)
    if not makes_a_run:
        descent.enter(descent.run.branch())
    for line in lines:
        name, _, argument = line.partition(" ")
        COMMANDS[name](workspace, argument)
    return state_reply(workspace, f"Applied {', '.join(lines)}, as run {len(descent.runs)}. Run {old} is kept.")
