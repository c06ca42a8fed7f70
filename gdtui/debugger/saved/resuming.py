"""Running a script again, to bring back the user's own work on it. The user has named the script."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np

from gdtui.debugger.saved.document import Json
from gdtui.debugger.saved.expressions import Waiting
from gdtui.debugger.saved.recording import Recording
from gdtui.debugger.saved.scripts import advice
from gdtui.debugger.scripts import launch_of, open_loop, script_expression
from gdtui.debugger.workspace import Workspace
from gdtui.engine.descent import Descent
from gdtui.engine.run import Run
from gdtui.errors import InputError, quote
from gdtui.expressions import Expression
from gdtui.figures import listed
from gdtui.scripts.script import Launch, Plan, Script
from gdtui.scripts.timeline import ScriptTimeline


def resume(workspace: Workspace, name: str, given: Mapping[str, Any]) -> None:
    """Put live runs in the place of the recordings. One that the script no longer gives stays, with a note."""
    descent, launch = workspace.descent, launch_of(name, given)
    reruns = {
        run: run.timeline.rerun
        for run in descent.runs
        if isinstance(run.timeline, Recording)
        and run.timeline.rerun
        and workspace.origins[run.problem].script == launch.path
    }
    if reruns:
        launch = _as_before(launch, given, reruns.get(descent.run) or [*reruns.values()][-1])
    script = Script(launch)
    try:
        resumer = _Resumer(workspace, script, _find(script, workspace, may_have_moved="loop" not in given))
        resumer.bring_back(reruns, to_first="loop" in given)
    except BaseException:
        script.close()
        raise
    workspace.breakpoints = {number: _woken(each, descent) for number, each in workspace.breakpoints.items()}
    workspace.watches = [_woken(each, descent) for each in workspace.watches]


def _as_before(launch: Launch, given: Mapping[str, Any], rerun: Json) -> Launch:
    if "python" not in given:
        launch = replace(launch, python=rerun["python"])
    if "loop" not in given:
        launch = replace(launch, line=rerun["line"])
    if "wait" not in given:
        launch = replace(launch, patience=rerun["wait"])
    if "arguments" not in given:
        directory = rerun["directory"] if os.path.isdir(rerun["directory"]) else launch.directory
        launch = replace(launch, arguments=tuple(rerun["arguments"]), directory=directory)
    return launch


def _find(script: Script, workspace: Workspace, may_have_moved: bool) -> Plan:
    try:
        return script.find(workspace.descent.interrupt.check)
    except InputError:
        if script.launch.line is None or not may_have_moved:
            raise
    script.launch = replace(script.launch, line=None)
    return script.find(workspace.descent.interrupt.check)


def _woken(expression: Expression, descent: Descent) -> Expression:
    if isinstance(expression, Waiting) and expression.is_own:
        for run in (descent.run, *descent.runs):
            if run.timeline.runs_script:
                with suppress(InputError):  # its names may be those of another loop, or be gone
                    return script_expression(cast(ScriptTimeline, run.timeline), expression.text)
    return expression


def _key(plan: Plan) -> str:
    return json.dumps([plan["loop"], plan["entry"]])


def _agree(live: Run, recording: Recording) -> bool:
    """Whether the steps that the user has visited are the same, as far as both hold them."""
    steps = {recording.nearest(step, upwards=False) for step in (1, live.position, live.end)}
    return all(
        step <= live.timeline.reached
        and np.array_equal(live.timeline.around(step).records.theta, recording.around(step).records.theta, True)
        for step in sorted(steps, reverse=True)
    )


@dataclass
class _Resumer:
    workspace: Workspace
    script: Script
    first: Plan  # the descent that the script opens on
    loops: dict[str, Run] = field(default_factory=dict)

    def bring_back(self, reruns: dict[Run, Json], to_first: bool) -> None:
        workspace, descent, name = self.workspace, self.workspace.descent, quote(self.script.name)
        texts = {path: source.text for path, source in self.script.sources.items()}
        current, outdated = descent.run, []
        for run, rerun in reruns.items():
            recording, number = cast(Recording, run.timeline), descent.runs.index(run) + 1
            if {path: source.text for path, source in recording.code.sources.items()} != texts:
                recording.advice = advice(workspace.origins[run.problem], resumes=False)
                outdated.append(str(number))
                continue
            try:
                live, is_same = self._again(run, rerun)
            except InputError as error:
                workspace.warnings.append(f"Run {number} stays a recording: {error}.")
                continue
            if is_same:
                descent.runs[number - 1] = live
            else:
                descent.runs.append(live)
                recording.rerun, recording.advice = None, advice(workspace.origins[run.problem], resumes=False)
                workspace.warnings.append(
                    f"{name} now gives other numbers, so run {number} stays a recording, "
                    f"and run {len(descent.runs)} is the same run made again."
                )
            if run is descent.run:
                current = live
        if to_first or not current.timeline.runs_script:
            current = self._on_first_loop(current)
        descent.enter(current)
        if outdated:
            which = f"runs {listed(outdated)} are recordings" if outdated[1:] else f"run {outdated[0]} is a recording"
            workspace.warnings.append(
                f"{name} has changed since, so {which} of the old text. This is run {descent.run_number}, on the new."
            )

    def _on_first_loop(self, current: Run) -> Run:
        fresh = self._open(self.first)
        runs = [run for run in (*self.workspace.descent.runs, current) if run.problem is fresh.problem]
        return runs[-1] if runs else fresh

    def _open(self, plan: Plan) -> Run:
        if _key(plan) not in self.loops:
            run, origin = open_loop(self.script, plan, self.workspace.descent.interrupt.check)
            self.loops[_key(plan)], self.workspace.origins[run.problem] = run, origin
        return self.loops[_key(plan)]

    def _plan(self, key: str) -> Plan:
        if key == _key(self.first):
            return self.first
        for plan in self.script.descents(self.workspace.descent.interrupt.check)[0]:
            if _key(plan) == key:
                return plan
        raise InputError("its loop did not run this time")

    def _again(self, run: Run, rerun: Json) -> tuple[Run, bool]:
        """The live run, and whether it has the numbers that were recorded."""
        recording = cast(Recording, run.timeline)
        timeline = cast(ScriptTimeline, self._open(self._plan(json.dumps(rerun["descent"]))).timeline)
        if timeline.model.parameters != recording.model.parameters:
            raise InputError("the script now has other parameters")
        if rerun["edits"]:
            timeline = ScriptTimeline(timeline.loop, rerun["edits"], timeline.check_cancel)
        has_moved = run.position != recording.nearest(rerun["position"], upwards=False)
        trial, wanted = self.workspace.descent.scratch(Run(timeline)), max(run.end, rerun["end"])
        trial.goto(wanted)
        end = trial.completed().step
        live = Run(timeline, min(run.position if has_moved else rerun["position"], end), end)
        return live, end == wanted and _agree(live, recording)
