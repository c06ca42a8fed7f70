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
from gdtui.views.scene import Scene
from gdtui.views.theme import Ink

INKS = {"text": Ink.TEXT, "ask": Ink.STRONG, "choice": Ink.KEY, "right": Ink.GOOD, "wrong": Ink.BAD}


@dataclass
class LessonPage:
    """The page, to the left of the debugger."""

    player: Player
    scroll: int = 0
    _seen: object = None

    def __post_init__(self) -> None:
        self.player.debugger.commands["text"] = Command(
            "Lesson", "text LINES", "Scroll the page's text.", self._scroll_by
        )

    def _scroll_by(self, workspace: Workspace, lines: str) -> Reply:
        self.scroll += whole("the number of lines", lines, least=-MAX_STEP)
        return Reply("message")

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        player, paragraphs = self.player, self.player.paragraphs()
        lines: list[tuple[str, Ink]] = []
        for role, text in paragraphs:
            if lines and role != "choice":
                lines.append(("", Ink.TEXT))
            indent = "   " if role == "choice" else ""
            lines += [(line, INKS[role]) for line in wrapped(text, canvas.width - 4, rest=indent)]
        overflow = max(len(lines) - canvas.height + 2, 0)
        if self._seen != paragraphs:  # a new page starts at its top; a verdict is at the bottom
            has_verdict = any(role in ("right", "wrong") for role, _ in paragraphs)
            self._seen, self.scroll = paragraphs, overflow if has_verdict else 0
        self.scroll = max(min(self.scroll, overflow), 0)
        keys = self._keys()
        if self.scroll < overflow:
            keys = f"PgDn more  {keys}"
        elif self.scroll > 0:
            keys = f"PgUp  {keys}"
        inner = canvas.box(f"{player.number}/{len(player.lesson.pages)} {player.page.title}", keys)
        for y, (line, ink) in enumerate(lines[self.scroll :]):
            inner.write(1, y, line, ink)

    def _keys(self) -> str:
        player = self.player
        if player.waiting and player.page.question:
            return f"1-{len(player.page.choices)} answer  Tab solve"
        if player.waiting:
            return "Enter check  Tab solve"
        if player.number < len(player.lesson.pages):
            return "Enter next  [ back"
        return f"The end. Enter: {player.sequel}" if player.sequel else "The end. q leaves"

    def table_lines(self, width: int) -> list[str]:
        """The page's table, unless it gives an answer away or the learner has turned to something else."""
        table, workspace = self.player.table, self.player.debugger.workspace
        has_other_data = workspace.descent.run.problem is not workspace.descent.runs[0].problem
        moved_on = workspace.view != self.player.view or has_other_data
        if not table or moved_on or workspace.display.hidden or workspace.display.phase:
            return []
        return replies.lines(table, workspace, width)


def handout(player: Player, width: int = 78) -> Iterator[str]:
    """Every page with its scene. The answers come last, so that they can be held back."""
    lesson, answers = player.lesson, []
    yield from (printable(lesson.title), "=" * len(lesson.title), *wrapped(lesson.about, width))
    for number, page in enumerate(lesson.pages, 1):
        player.turn_to(number)
        heading = f"{number}. {printable(page.title)}"
        yield from ("", "", heading, "-" * len(heading))
        for role, text in player.paragraphs():
            if role == "choice":
                yield from wrapped(text, width, "  ")
            else:
                yield from ("", *wrapped(text, width))
        yield from _scene(player, width)
        if player.waiting:
            told = " ".join(player.debugger.execute("solve").data["paragraphs"])
            if page.question:
                told = f"choice {player.right_choice + 1}. {told.removeprefix('Right. ')}"
            answers += ["", *wrapped(f"{heading}: {told}", width)]
            if page.task or page.table:
                answers += _scene(player, width)
    if answers:
        yield from ("", "", "Answers", "=======", *answers)


def _scene(player: Player, width: int) -> Iterator[str]:
    workspace = player.debugger.workspace
    shown = [player.table] if player.table and not workspace.display.hidden else []
    if workspace.display.phase:
        shown.append(phase_reply(workspace))
    else:
        shown += [state_reply(workspace), Reply("view", {"view": workspace.view})]
    for reply in shown:
        yield from ("", *replies.lines(reply, workspace, width))
