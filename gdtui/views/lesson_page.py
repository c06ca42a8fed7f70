"""A lesson's page: beside the debugger, or printed as a handout."""

from collections.abc import Iterator
from dataclasses import dataclass

from gdtui.debugger.commands.move import phase_reply
from gdtui.debugger.commands.registry import Command, Reply
from gdtui.debugger.reports import state_reply
from gdtui.debugger.workspace import Workspace
from gdtui.engine.settings import MAX_STEP, whole
from gdtui.errors import printable
from gdtui.lessons.player import Player
from gdtui.views import replies
from gdtui.views.canvas import Canvas
from gdtui.views.layout import wrapped
from gdtui.views.theme import Ink

INKS = {"text": Ink.TEXT, "ask": Ink.STRONG, "choice": Ink.KEY, "right": Ink.GOOD, "wrong": Ink.BAD}


@dataclass
class Margin:
    """The page, to the left of the debugger."""

    player: Player
    scroll: int = 0
    _seen: object = None

    def draw(self, canvas: Canvas) -> Canvas:
        player = self.player
        area, rest = canvas.split_columns(min(max(canvas.width * 3 // 10, 35), 56))
        paragraphs, lines = player.paragraphs(), []
        for before, (role, text) in zip([None, *paragraphs], paragraphs, strict=False):
            lines += [("", Ink.TEXT)] * bool(before and role != "choice")
            lines += [(line, INKS[role]) for line in wrapped(text, area.width - 4, rest="   " * (role == "choice"))]
        spare = max(len(lines) - area.height + 2, 0)
        if self._seen != paragraphs:  # a new page starts at its top; a verdict is at the bottom
            self._seen, self.scroll = paragraphs, spare * any(role in ("right", "wrong") for role, _ in paragraphs)
        self.scroll = max(min(self.scroll, spare), 0)
        ending = f"The end. Enter: {player.sequel}" if player.sequel else "The end. q leaves"
        ways = "Enter next  [ back" if player.number < len(player.lesson.pages) else ending
        if player.waiting:
            ways = (
                f"1-{len(player.page.choices)} answer  Tab solve" if player.page.question else "Enter check  Tab solve"
            )
        more = "PgDn more  " if self.scroll < spare else "PgUp  " * (self.scroll > 0)
        inner = area.box(f"{player.number}/{len(player.lesson.pages)} {player.page.title}", more + ways)
        for y, (line, ink) in enumerate(lines[self.scroll :]):
            inner.write(1, y, line, ink)
        return rest

    def __post_init__(self) -> None:
        self.player.debugger.commands["text"] = Command("Lesson", "text LINES", "Scroll the page's text.", self._turn)

    def _turn(self, workspace: Workspace, lines: str) -> Reply:
        self.scroll += whole("the number of lines", lines, least=-MAX_STEP)
        return Reply("message")

    def exhibit(self, width: int) -> list[str]:
        """The page's table, unless it gives an answer away or the learner has turned to something else."""
        table, workspace = self.player.table, self.player.debugger.workspace
        moved_on = (
            workspace.view != self.player.view or workspace.descent.run.subject is not workspace.descent.runs[0].subject
        )
        return (
            []
            if not table or moved_on or workspace.display.hidden or workspace.display.phase
            else replies.lines(table, workspace, width)
        )


def handout(player: Player, width: int = 78) -> Iterator[str]:
    """Every page with its scene. The answers come last, so that they can be held back."""
    lesson, answers = player.lesson, []
    yield from (printable(lesson.title), "=" * len(lesson.title), *wrapped(lesson.about, width))
    for number, page in enumerate(lesson.pages, 1):
        player.turn_to(number)
        heading = f"{number}. {printable(page.title)}"
        yield from ("", "", heading, "-" * len(heading))
        for role, text in player.paragraphs():
            yield from (*[""] * (role != "choice"), *wrapped(text, width, "  " * (role == "choice")))
        yield from _scene(player, width)
        if player.waiting:
            told = " ".join(player.debugger.execute("solve").data["paragraphs"])
            told = f"choice {player.right_choice + 1}. {told.removeprefix('Right. ')}" if page.question else told
            answers += [
                "",
                *wrapped(f"{heading}: {told}", width),
                *(_scene(player, width) if page.task or page.table else ()),
            ]
    yield from ("", "", "Answers", "=======", *answers) if answers else ()


def _scene(player: Player, width: int) -> Iterator[str]:
    workspace = player.debugger.workspace
    shown = [player.table] if player.table and not workspace.display.hidden else []
    shown += (
        [phase_reply(workspace)]
        if workspace.display.phase
        else [state_reply(workspace), Reply("view", {"view": workspace.view})]
    )
    for reply in shown:
        yield from ("", *replies.lines(reply, workspace, width))
