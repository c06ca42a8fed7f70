"""A lesson's page: beside the debugger, or printed as a handout."""

from collections.abc import Iterator
from dataclasses import dataclass

from gdtui.debugger.command import Command, Reply
from gdtui.debugger.moves import phase_reply
from gdtui.debugger.reports import state_reply
from gdtui.debugger.work import Work
from gdtui.engine.settings import MAX_STEP, whole
from gdtui.errors import printable
from gdtui.lessons.walk import Walk
from gdtui.views import replies
from gdtui.views.canvas import Canvas
from gdtui.views.inks import Ink
from gdtui.views.layout import wrapped

INKS = {"text": Ink.TEXT, "ask": Ink.STRONG, "choice": Ink.KEY, "right": Ink.GOOD, "wrong": Ink.BAD}


@dataclass
class Margin:
    """The page, to the left of the debugger."""

    walk: Walk
    scroll: int = 0
    _seen: object = None

    def draw(self, canvas: Canvas) -> Canvas:
        walk = self.walk
        area, rest = canvas.split_columns(min(max(canvas.width * 3 // 10, 35), 56))
        paragraphs, lines = walk.paragraphs(), []
        for before, (role, text) in zip([None, *paragraphs], paragraphs, strict=False):
            lines += [("", Ink.TEXT)] * bool(before and role != "choice")
            lines += [(line, INKS[role]) for line in wrapped(text, area.width - 4, rest="   " * (role == "choice"))]
        spare = max(len(lines) - area.height + 2, 0)
        if self._seen != paragraphs:  # a new page starts at its top; a verdict is at the bottom
            self._seen, self.scroll = paragraphs, spare * any(role in ("right", "wrong") for role, _ in paragraphs)
        self.scroll = max(min(self.scroll, spare), 0)
        ending = f"The end. Enter: {walk.sequel}" if walk.sequel else "The end. q leaves"
        ways = "Enter next  [ back" if walk.number < len(walk.lesson.pages) else ending
        if walk.waiting:
            ways = f"1-{len(walk.page.choices)} answer  Tab solve" if walk.page.question else "Enter check  Tab solve"
        more = "PgDn more  " if self.scroll < spare else "PgUp  " * (self.scroll > 0)
        inner = area.box(f"{walk.number}/{len(walk.lesson.pages)} {walk.page.title}", more + ways)
        for y, (line, ink) in enumerate(lines[self.scroll :]):
            inner.write(1, y, line, ink)
        return rest

    def __post_init__(self) -> None:
        self.walk.debugger.commands["text"] = Command("Lesson", "text LINES", "Scroll the page's text.", self._turn)

    def _turn(self, work: Work, lines: str) -> Reply:
        self.scroll += whole("the number of lines", lines, least=-MAX_STEP)
        return Reply("message")

    def exhibit(self, width: int) -> list[str]:
        """The page's table, unless it gives an answer away or the learner has turned to something else."""
        table, work = self.walk.table, self.walk.debugger.work
        moved_on = work.view != self.walk.view or work.descent.run.subject is not work.descent.runs[0].subject
        return [] if not table or moved_on or work.look.hidden or work.look.phase else replies.lines(table, work, width)


def handout(walk: Walk, width: int = 78) -> Iterator[str]:
    """Every page with its scene. The answers come last, so that they can be held back."""
    lesson, answers = walk.lesson, []
    yield from (printable(lesson.title), "=" * len(lesson.title), *wrapped(lesson.about, width))
    for number, page in enumerate(lesson.pages, 1):
        walk.turn_to(number)
        heading = f"{number}. {printable(page.title)}"
        yield from ("", "", heading, "-" * len(heading))
        for role, text in walk.paragraphs():
            yield from (*[""] * (role != "choice"), *wrapped(text, width, "  " * (role == "choice")))
        yield from _scene(walk, width)
        if walk.waiting:
            told = " ".join(walk.debugger.execute("solve").data["paragraphs"])
            told = f"choice {walk.right_choice + 1}. {told.removeprefix('Right. ')}" if page.question else told
            answers += [
                "",
                *wrapped(f"{heading}: {told}", width),
                *(_scene(walk, width) if page.task or page.table else ()),
            ]
    yield from ("", "", "Answers", "=======", *answers) if answers else ()


def _scene(walk: Walk, width: int) -> Iterator[str]:
    work = walk.debugger.work
    shown = [walk.table] if walk.table and not work.look.hidden else []
    shown += [phase_reply(work)] if work.look.phase else [state_reply(work), Reply("view", {"view": work.view})]
    for reply in shown:
        yield from ("", *replies.lines(reply, work, width))
