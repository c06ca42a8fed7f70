"""Commands that explain a run, and mend it."""

import math
from dataclasses import asdict
from typing import TYPE_CHECKING

from gdtui.debugger.commands import script_why
from gdtui.debugger.commands.registry import COMMANDS, Reply, command
from gdtui.debugger.reports import state_reply
from gdtui.debugger.workspace import Workspace
from gdtui.engine.settings import whole
from gdtui.errors import InputError

if TYPE_CHECKING:
    from gdtui.analysis.answer import Diagnosis


def _diagnosis(workspace: Workspace) -> "Diagnosis":
    """Kept, so that `fix` after `why` does not run every trial again."""
    from gdtui.analysis.diagnosis import diagnose

    descent, origin = workspace.descent, workspace.origin
    asked = descent.timeline, descent.state.step
    if workspace.diagnosis is None or workspace.diagnosis[0] != asked:
        workspace.diagnosis = asked, diagnose(descent, can_reread=origin.can_be_reread and not origin.code)
    found: Diagnosis = workspace.diagnosis[1]
    return found


@command("Look", "why")
def why(workspace: Workspace, _: str) -> Reply:
    """Say how many steps are left, what holds the run back, and what would help."""
    if workspace.script:
        return script_why.why(workspace)
    found, state = _diagnosis(workspace), workspace.descent.state
    fixes = [
        {
            "commands": fix.commands,
            "steps_to_converge": fix.forecast.steps if fix.forecast.converges_in < math.inf else None,
            "exact": fix.forecast.exact,
            "changes_optimum": fix.changes_optimum,
            "cost": fix.cost,
            "val_cost": fix.val_cost,
            "after": fix.steps,
            "near_bottom": fix.near_bottom,
            "message": fix.message,
        }
        for fix in found.fixes
    ]
    data = {
        "status": state.status,
        "alpha": state.alpha,
        "alpha_limit": found.alpha_limit,
        "alpha_best": found.alpha_best,
        "condition": found.condition,
        "steps_to_converge": found.forecast.steps,
        "more_than": found.forecast.more_than,
        "exact": found.forecast.exact,
        "ending": found.forecast.ending,
        "outlook": found.outlook,
        "healthy": found.healthy,
        "cost": found.cost,
        "after": found.steps,
        "lowest": found.lowest,
        "near_bottom": found.near_bottom,
        "best_step": found.best_step,
        "causes": [asdict(cause) for cause in found.causes],
        "fixes": fixes,
    }
    return Reply("why", data, offers=tuple((fix.message, f"fix {k}") for k, fix in enumerate(found.fixes, 1)))


@command("Change", "fix [N]")
def fix(workspace: Workspace, place: str) -> Reply:
    """Apply the first or the Nth fix that 'why' lists, as a new run beside this one."""
    from gdtui.analysis.wording import commands

    if workspace.script:
        return script_why.fix(workspace, place)
    descent, fixes = workspace.descent, _diagnosis(workspace).fixes
    if not fixes:
        raise InputError("there is no fix to apply; 'why' says how the run is doing")
    lines = fixes[whole("the fix", place or 1, least=1, most=len(fixes)) - 1].commands
    old, runs = descent.run_number, len(descent.runs)
    for line in lines:
        makes_a_run = line.startswith(("drop", "set missing")) or (line == "reset" and descent.run.end)
        if len(descent.runs) == runs and not (makes_a_run or line.startswith("goto")):
            descent.enter(descent.run.branch())
        name, _, argument = line.partition(" ")
        COMMANDS[name](workspace, argument)
    if len(descent.runs) == runs:
        return state_reply(workspace, f"Applied {commands(lines)}.")
    return state_reply(workspace, f"Applied {commands(lines)}, as run {len(descent.runs)}. Run {old} is kept.")
