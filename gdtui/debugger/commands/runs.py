"""Commands about several runs: list them, and switch between them."""

from itertools import pairwise
from typing import Any

from gdtui.debugger.commands.registry import Reply, command
from gdtui.debugger.reports import state_reply
from gdtui.debugger.workspace import Workspace
from gdtui.engine.replay.segment import Segment
from gdtui.engine.run import Run
from gdtui.engine.settings import Settings, whole
from gdtui.figures import figure


def setting_text(name: str, value: Any) -> str:
    """A setting's value, as a command would give it."""
    if isinstance(value, bool):
        return "on" if value else "off"
    if value is None:
        return {"batch_size": "full", "schedule": "none"}.get(name, "default")
    if isinstance(value, tuple):
        return ",".join(map(str, value)) or "none"
    return figure(value) if isinstance(value, float) else str(value)


def _setting(name: str, settings: Settings) -> str:
    return f"{name.replace('_', '-')} {setting_text(name, getattr(settings, name))}"


def _first_weights(segment: Segment) -> bytes:
    model = segment.model
    return model.parameters.weights_of(model.to_original(segment.origin.theta[0])).round(9).tobytes()


def what_differs(workspace: Workspace, run: Run) -> str:
    """What sets a run apart from the others: its data, settings and start, then its edits."""
    runs, first, name = workspace.descent.runs, run.timeline.segment_at(0), workspace.origins[run.problem].name
    if first is None:
        return f"{name}, {run.timeline.story}"
    siblings = [s for other in runs if other.problem is run.problem and (s := other.timeline.segment_at(0))]
    parts = [name] if len(siblings) < len(runs) else []
    for setting in vars(first.settings):
        if len({getattr(sibling.settings, setting) for sibling in siblings}) > 1:
            parts.append(_setting(setting, first.settings))
    if len({_first_weights(other) for other in siblings if other.settings.design == first.settings.design}) > 1:
        weights = first.model.parameters.weights_of(first.origin.theta[0])
        parts.append("from w " + ", ".join(map(figure, weights[:3])))
    told = [", ".join(parts or [_setting("alpha", first.settings)])]
    segments = run.timeline.replayed.segments
    for old, new in pairwise(segments):
        changed = [name for name, value in vars(new.settings).items() if value != getattr(old.settings, name)]
        edit = ", ".join(_setting(name, new.settings) for name in changed)
        told.append(f"at {new.start:,}: {edit or 'parameters set'}")
    return "; ".join(told)


def switch_offers(rows: list[dict[str, Any]]) -> tuple[tuple[str, str], ...]:
    return tuple((f"run {row['run']}", f"switch {row['run']}") for row in rows)


@command("Runs", "runs")
def runs(workspace: Workspace, _: str) -> Reply:
    """List the runs, with what differs between them."""
    rows = []
    for number, run in enumerate(workspace.descent.runs, 1):
        state = run.timeline.moment(run.position).state
        rows.append(
            {
                "run": number,
                "current": run is workspace.descent.run,
                "step": state.step,
                "end": run.end,
                "status": state.status,
                "alpha": state.alpha,
                "cost": state.cost,
                "differs": what_differs(workspace, run),
            }
        )
    return Reply("runs", {"runs": rows}, offers=switch_offers(rows))


@command("Runs", "switch N")
def switch(workspace: Workspace, number: str) -> Reply:
    """Go to run N, at the step where it was left."""
    descent = workspace.descent
    descent.switch(whole("the run", number, least=1, most=len(descent.runs)))
    workspace.display.phase = 0
    return state_reply(workspace, f"Run {number}: {what_differs(workspace, descent.run)}")
