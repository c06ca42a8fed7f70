"""The whole screen: which panels there are at each size, and where."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from gdtui.debugger.phases import PHASES, whiteboard
from gdtui.debugger.workspace import Workspace
from gdtui.figures import counted
from gdtui.views import bowl, contours, curves, fit, panels
from gdtui.views import whiteboard as board
from gdtui.views.canvas import Canvas, width_of
from gdtui.views.layout import wrapped
from gdtui.views.narration import sentence, update_lines
from gdtui.views.scene import FrameCache, Scene
from gdtui.views.theme import Ink

SMALLEST = (60, 20)
Panel = Callable[[Canvas, Scene], None]
VIEWS: dict[str, Panel] = {
    "bowl": bowl.draw,
    "cost": curves.draw_cost,
    "contours": contours.draw,
    "fit": fit.draw,
    "parameters": curves.draw_parameters,
    "history": panels.draw_history,
}
TROUBLE = ("diverging", "exploded")


class Margin(Protocol):
    """A lesson's page, beside the debugger."""

    def draw(self, canvas: Canvas) -> Canvas: ...
    def exhibit(self, width: int) -> list[str]: ...


@dataclass
class Dashboard:
    keys: Sequence[tuple[str, str]] = ()  # for the last line, the most wanted first; the last two always show
    plain: bool = False
    margin: Margin | None = None
    notice: str = ""
    alarm: bool = False  # whether the notice is an error
    activity: str = ""  # what long work is under way
    memory: FrameCache = field(default_factory=FrameCache)

    def draw(self, workspace: Workspace, width: int, height: int) -> Canvas:
        canvas = Canvas.blank(width, height, self.plain)
        least = (80, 24) if self.margin else SMALLEST
        if width < least[0] or height < least[1]:
            message = (
                f"Terminal too small: {width}x{height}. gdtui needs {least[0]}x{least[1]}. Enlarge it, or press q."
            )
            for y, line in enumerate(wrapped(message, width)):
                canvas.write(0, y, line)
            return canvas
        with np.errstate(all="ignore"):  # a diverging run is an ordinary thing to draw
            scene = Scene(workspace, self.memory)
            updates = ["?"] if scene.hidden else update_lines(scene.segment, scene.step, scene.j)
            body = canvas.part(0, 1, width, height - 3 - len(updates))
            self._header(canvas.part(0, 0, width, 1), scene)
            rest = self.margin.draw(body) if self.margin else body
            self._plots(self._numbers(rest, scene), scene)
            for y, line in enumerate(updates, body.height + 1):
                canvas.write_spans(1, y, [("next  " if y == body.height + 1 else "      ", Ink.DIM), (line, Ink.TEXT)])
            status = scene.state.status
            ink = Ink.BAD if status in TROUBLE else Ink.GOOD if status == "converged" else Ink.STRONG
            told = wrapped(sentence(scene), width - 2)
        canvas.write(1, height - 2, " ".join(told), ink)
        self._keys(canvas)
        self._notice(rest, self.notice or " ".join(told) * (len(told) > 1))
        return canvas

    def working(self, shown: Canvas) -> Canvas:
        """The frame that is showing, with a sign that a command is still at work."""
        canvas = replace(shown, cells=shown.cells.copy(), inks=shown.inks.copy())
        canvas.write_right(canvas.width, 0, "working, Esc stops ".rjust(min(canvas.width // 2, 44)), Ink.BAR)
        return canvas

    def _header(self, bar: Canvas, scene: Scene) -> None:
        workspace, state, schedule = scene.workspace, scene.state, scene.segment.schedule
        runs = scene.descent.runs
        right = [f"run {runs.index(scene.run) + 1}"] * (len(runs) > 1)
        right.append(f"step {state.step:,}" + f" of {scene.run.end:,}" * (scene.run.end > state.step))
        if schedule.size:
            right.append(f"epoch {state.epoch:,}, batch {schedule.batch_at(state.step) + 1}/{schedule.per_epoch}")
        right.append(
            self.activity or (f"playing {workspace.display.pace:,}/s" if workspace.display.playing else state.status)
        )
        bar.fill(Ink.ALARM if state.status in TROUBLE else Ink.BAR)
        ink = Ink(bar.inks[0, 0])
        room = bar.write_right(bar.width - 1, 0, " · ".join(right), ink) - 3
        origin, about, rows = workspace.origin, workspace.origin.formula or "", ""
        if data := scene.table and scene.table.data:
            about = f"{data.target} from {data.features[0] if data.width == 1 else counted(data.width, 'feature')}"
            rows = counted(data.rows, "row") + f", {origin.rows_dropped:,} dropped" * bool(origin.rows_dropped)
        spare = [rows, "gdtui", about] if not origin.rows_dropped else ["gdtui", about, origin.name]
        left = [part for part in ("gdtui", origin.name, about, rows) if part]
        for part in spare:
            if width_of(" · ".join(left)) > room and part in left:
                left.remove(part)
        bar.write(1, 0, " · ".join(left), ink, room)

    def _numbers(self, canvas: Canvas, scene: Scene) -> Canvas:
        """Draw the panels of numbers at the top, and return what is left for plots."""
        size, narrow, least = scene.problem.size, canvas.width < 72, panels.cost_rows(scene)
        crowded = narrow and canvas.height < 30 and self.margin and self.margin.exhibit(canvas.width - 2)
        most = 1 if crowded else max(canvas.height // 4, 5)
        rows = min(size, most) + 1
        if narrow:
            top, rest = canvas.split_rows(rows + 2)
            panels.draw_parameters(top, scene)
            strip, rest = rest.split_rows(1)
            panels.draw_cost_line(strip, scene)
        else:
            top, rest = canvas.split_rows(max(rows, least + (canvas.height >= 26)) + 2)
            if canvas.width >= 116:
                top, setup = top.split_columns(top.width - 27)
                panels.draw_setup(setup, scene)
            left, right = top.split_columns(
                top.width - min(max(top.width - panels.parameters_width(scene), 22), top.width // 4 + 7, 38)
            )
            panels.draw_parameters(left, scene)
            panels.draw_cost(right, scene)
        if lines := panels.watch_lines(scene, canvas.width - 3):
            room = min(len(lines), max(rest.height // 7, 1))
            top, rest = rest.split_rows(room + 2)
            inner = top.box(
                "Watches and breakpoints", f"{counted(len(lines) - room, 'more line')}" * (len(lines) > room)
            )
            for y, spans in enumerate(lines[:room]):
                inner.write_spans(1, y, spans)
        return rest

    def _plots(self, canvas: Canvas, scene: Scene) -> None:
        workspace = scene.workspace
        if self.margin and (lines := self.margin.exhibit(canvas.width - 2)):
            top, canvas = canvas.split_rows(len(lines) if canvas.height - len(lines) >= 7 else canvas.height)
            for y, line in enumerate(lines):
                top.write(1, y, line, Ink.TEXT if y else Ink.DIM)
            if not canvas.height:
                return
        across = 1 if canvas.width < 72 else 2 if canvas.width < 150 else 3
        down = 2 if canvas.height >= 26 else 1
        shown: list[Panel]
        if workspace.display.phase:
            shown = [_draw_phase, *[bowl.draw] * (canvas.width >= 110)]
        elif workspace.view == "bowl":
            shown = [VIEWS[name] for name in ["bowl", "cost", *workspace.views[1:]][: across * down]]
        else:
            shown = [VIEWS[name] for name in dict.fromkeys([workspace.view, "cost"][: across * down])]
        count = len(shown) if len(shown) <= across and (len(shown) < 3 or down == 1) else -(-len(shown) // 2)
        rows = [shown[:count], shown[count:]] if shown[count:] else [shown]
        for row, area in zip(
            rows, canvas.split_rows(canvas.height // len(rows) + canvas.height % len(rows)), strict=False
        ):
            for k, panel in enumerate(row):
                lead = k == 0 and len(row) == 2 and len(rows) == 1
                cell, area = area.split_columns(area.width * 23 // 40 if lead else area.width // (len(row) - k))
                if name := next((name for name, view in VIEWS.items() if view is panel), None):
                    cell.on_click(f"view {name if workspace.view == 'bowl' else 'bowl'}")
                panel(cell, scene)

    def _keys(self, canvas: Canvas) -> None:
        keys = list(self.keys)
        while len(keys) > 2 and sum(len(key) + len(does) + 3 for key, does in keys) > canvas.width:
            keys.pop(-3)
        x, y = 1, canvas.height - 1
        for key, does in keys:
            end = canvas.write_spans(x, y, [(key, Ink.KEY), (f" {does}", Ink.DIM)])
            for part in key.split("/"):  # of "+/-", the minus and its word are the second key
                canvas.part(x + key.index(part), y, end - x - key.index(part), 1).on_click(f"key {part}")
            x = end + 2

    def _notice(self, canvas: Canvas, text: str) -> None:
        """Over the foot of the plots, so that nothing moves to make room for it."""
        lines = wrapped(text, canvas.width - 2)[: max(canvas.height // 3, 1)]
        ink = Ink.ALARM if self.alarm and self.notice else Ink.NOTE
        area = canvas.part(0, canvas.height - len(lines), canvas.width, len(lines))
        area.fill(ink)
        for y, line in enumerate(lines):
            area.write(1, y, line, ink)


def _draw_phase(canvas: Canvas, scene: Scene) -> None:
    phase = scene.workspace.display.phase
    numbers = whiteboard(scene.descent, phase, scene.j)
    names = " ".join(f"[{name}]" if k == phase else name for k, name in enumerate(PHASES, 1))
    inner = canvas.box(
        f"Step {numbers['step']:,} to {numbers['step'] + 1:,}: {PHASES[phase - 1]}", f"{names}  Esc leaves"
    )
    lines = board.lines(scene.run, numbers, phase, inner.width - 2, inner.height)
    for y, line in enumerate(lines):
        inner.write(1, y, line, Ink.KEY if y == 0 else Ink.STRONG if "=" in line else Ink.DIM if y == 1 else Ink.TEXT)
