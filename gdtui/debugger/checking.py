"""The verdict on a user's code, and on whether its alpha can work on their table."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from gdtui.analysis.code.check import check
from gdtui.analysis.diagnosis import diagnose
from gdtui.debugger.commands.registry import Reply
from gdtui.debugger.opening import open_run
from gdtui.engine.descent import Descent
from gdtui.engine.run import Run
from gdtui.engine.timelines.replayed import Replayed
from gdtui.errors import InputError, quote


def check_code(spec: str, source: str | None, choices: Mapping[str, Any]) -> Reply:
    problem = open_run(source, choices)[0].problem if source or any(choices.values()) else None
    if problem and not problem.data:
        raise InputError(f"{quote(source)} has no data to check the code on")
    verdict = check(spec, problem.data if problem else None)
    findings, notes = [asdict(finding) for finding in verdict.findings], list(verdict.notes)
    if verdict.ok and problem and verdict.alpha and verdict.cost:
        try:
            setup = {"alpha": verdict.alpha, "cost": verdict.cost, "bias": verdict.bias}
            found = diagnose(Descent.of([Run(Replayed.from_options(problem, setup))]))
        except InputError as error:
            notes.append(f"Its alpha was not tried on {quote(source)}: {error}.")
        else:
            cure = "".join(f" Try: {', '.join(fix.commands)}." for fix in found.fixes[:1])
            for cause in found.causes:
                if cause.id == "alpha-too-large" and found.forecast.ending == "diverging":
                    message = f"The code is right, but its alpha cannot work on this table. {cause.message}{cure}"
                    findings.append({"id": cause.id, "message": message})
                else:
                    notes.append(f"On this table, {cause.id}: {cause.message}")
    return Reply(
        "check",
        {"ok": not findings, "findings": findings, "found": verdict.found, "notes": notes},
        failed=bool(findings),
    )
