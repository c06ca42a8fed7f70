"""The table of panels: which ones a scene has, what draws each, and how much room its content asks for.

Where they go, and which of them a small terminal leaves out, is up to `tui/dashboard.tcss`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from gdtui.debugger.view_registry import all_views
from gdtui.engine.layers import has_layers
from gdtui.figures import counted
from gdtui.views import footer, header, narration, whiteboard_panel
from gdtui.views.canvas import Canvas, Span
from gdtui.views.layout import wrapped
from gdtui.views.numbers.cost import cost_rows, draw_cost, draw_cost_line
from gdtui.views.numbers.layers import draw_layers
from gdtui.views.numbers.parameters import draw_parameters, parameters_width
from gdtui.views.numbers.setup import draw_setup
from gdtui.views.numbers.watches import watch_lines
from gdtui.views.scene import FrameCache, Scene
from gdtui.views.theme import Ink
from gdtui.views.update import update_lines

if TYPE_CHECKING:
    from gdtui.views.lesson_page import LessonPage

Draw = Callable[[Canvas, Scene], None]
SMALLEST, SMALLEST_WITH_LESSON = (60, 20), (80, 24)
MOST_PLOTS = 6
BORDER = 2  # the rows that a panel's frame takes
TALL = 26  # from this many rows on, alpha's limit gets a row of its own
# The views that are shown without the cost, and on a low terminal without the source.
ROOMY = ("layer", "gradients", "network", "tree")


class Size(NamedTuple):
    width: int
    height: int


class Panel(NamedTuple):
    """`rows` and `columns` are what the content asks for. The stylesheet may set limits to them."""

    draw: Draw
    rows: int | None = None
    columns: int | None = None


@dataclass
class Dashboard:
    """What the screen shows besides the workspace."""

    keys: Sequence[tuple[str, str]] = ()  # for the last line
    plain: bool = False
    lesson: "LessonPage | None" = None
    notice: str = ""
    alarm: bool = False  # whether the notice is an error
    activity: str = ""  # what long work is under way
    plots_ready: bool = True  # if not, the views are empty frames, which need no plotext
    cache: FrameCache = field(default_factory=FrameCache)

    def panels(self, scene: Scene, sizes: Mapping[str, Size]) -> dict[str, Panel]:
        """By the id of their widgets. `sizes` has the screen's size, and that of each container that shows."""
        screen = sizes["screen"]
        least = SMALLEST_WITH_LESSON if self.lesson else SMALLEST
        if screen.width < least[0] or screen.height < least[1]:
            return {"too-small": Panel(partial(_draw_too_small, least=least))}

        room, values = sizes.get("debugger", screen), sizes.get("values", screen)
        spare_columns = max(values.width - parameters_width(scene), 0)
        cost_height = cost_rows(scene) + BORDER
        if room.height >= TALL:
            cost_height += 1
        update = ["?"] if scene.hidden else update_lines(scene.timeline, scene.step, scene.j)
        sentence = wrapped(narration.sentence(scene), screen.width - 2)
        table = {
            "header": Panel(partial(header.draw, activity=self.activity)),
            "parameters": _parameters(scene, is_cramped=self.lesson is not None and room.height < TALL),
            "cost": Panel(draw_cost, rows=cost_height, columns=spare_columns),
            "cost-line": Panel(draw_cost_line),
            "setup": Panel(draw_setup),
            "update": Panel(partial(footer.draw_update, lines=update), rows=len(update)),
            "sentence": Panel(partial(footer.draw_sentence, text=" ".join(sentence))),
            "keys": Panel(partial(footer.draw_keys, keys=self.keys)),
        }
        hides_source = scene.workspace.view == "source" or (scene.workspace.view in ROOMY and room.height < TALL)
        if scene.listing:
            del table["setup"]
            if not hides_source:
                table["source"] = Panel(partial(_draw_view, view="source"))
            table["keys"] = Panel(partial(footer.draw_keys, keys=footer.for_script(self.keys)))
        if watches := watch_lines(scene, room.width - 3):
            table["watches"] = Panel(partial(_draw_watches, lines=watches), rows=len(watches) + BORDER)
        if self.lesson:
            table["lesson"] = Panel(self.lesson.draw)
            if lines := self.lesson.table_lines(room.width - 2):
                table["lesson-table"] = Panel(partial(_draw_table, lines=lines), rows=len(lines))
        if self.notice:
            table["notice"] = _notice(self.notice, Ink.ALARM if self.alarm else Ink.NOTE, room.width)
        elif len(sentence) > 1:  # its own line cannot hold it
            table["notice"] = _notice(" ".join(sentence), Ink.NOTE, room.width)
        if _at_whiteboard(scene):
            table["whiteboard"] = Panel(whiteboard_panel.draw)
        for number, view in enumerate(_plotted(scene)[:MOST_PLOTS], 1):
            table[f"plot-{number}"] = Panel(partial(_draw_view, view=view) if self.plots_ready else _draw_loading)
        return table


def _parameters(scene: Scene, is_cramped: bool) -> Panel:
    by_layer = has_layers(scene.model)
    rows = len(scene.model.parameters.blocks) if by_layer else scene.model.size
    if scene.model.boosting:  # they are only a sample
        rows = min(rows, 6)
    if is_cramped and rows > 5:  # they would not all fit anyway, and the plot is what a lesson is about
        rows = 2
    return Panel(draw_layers if by_layer else draw_parameters, rows=1 + rows + BORDER)


def _at_whiteboard(scene: Scene) -> bool:
    """For a script, the phase counts lines instead."""
    return bool(scene.workspace.display.phase) and not scene.listing


def _plotted(scene: Scene) -> list[str]:
    """The views to show, the most wanted first."""
    workspace = scene.workspace
    if _at_whiteboard(scene):
        return workspace.views[:1]
    others = workspace.views if workspace.view == workspace.views[0] else []
    views = list(dict.fromkeys([workspace.view, "cost", *others]))
    if workspace.view in ("source", *ROOMY):
        return views[:1]
    has_bowl = scene.model.has_cost or scene.listing
    return [view for view in views if view != "source" and (has_bowl or view != "bowl")]


def _draw_view(canvas: Canvas, scene: Scene, view: str) -> None:
    """A click enlarges a view, and another goes back to all of them."""
    overview = scene.workspace.views[0]
    canvas.on_click(f"view {view if scene.workspace.view == overview else overview}")
    all_views()[view].draw(canvas, scene)


def _draw_loading(canvas: Canvas, scene: Scene) -> None:
    canvas.box("…")


def _notice(text: str, ink: Ink, width: int) -> Panel:
    lines = wrapped(text, width - 2)
    return Panel(partial(footer.draw_notice, lines=lines, ink=ink), rows=len(lines))


def _draw_watches(canvas: Canvas, scene: Scene, lines: list[list[Span]]) -> None:
    left_out = len(lines) + BORDER - canvas.height
    inner = canvas.box("Watches and breakpoints", counted(left_out, "more line") if left_out > 0 else "")
    for y, spans in enumerate(lines):
        inner.write_spans(1, y, spans)


def _draw_table(canvas: Canvas, scene: Scene, lines: list[str]) -> None:
    for y, line in enumerate(lines):
        canvas.write(1, y, line, Ink.TEXT if y else Ink.DIM)


def _draw_too_small(canvas: Canvas, scene: Scene, least: tuple[int, int]) -> None:
    message = (
        f"Terminal too small: {canvas.width}x{canvas.height}. "
        f"gdtui needs {least[0]}x{least[1]}. Enlarge it, or press q."
    )
    for y, line in enumerate(wrapped(message, canvas.width)):
        canvas.write(0, y, line)
