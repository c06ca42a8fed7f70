"""A lesson's page: beside the debugger, or printed as a handout."""

from collections.abc import Iterator
from dataclasses import dataclass

from gdtui.debugger.command import Reply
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
        ways = "Enter next  [ back"
        if walk.waiting:
            ways = f"1-{len(walk.page.choices)} answer  Tab solve" if walk.page.question else "Enter check  Tab solve"
        more = "PgDn more  " if self.scroll < spare else "PgUp  " * (self.scroll > 0)
        inner = area.box(f"{walk.number}/{len(walk.lesson.pages)} {walk.page.title}", more + ways)
        for y, (line, ink) in enumerate(lines[self.scroll :]):
            inner.write(1, y, line, ink)
        return rest

    def turn(self, lines: int) -> None:
        self.scroll += lines

    def exhibit(self, width: int) -> list[str]:
        """The page's table, unless it gives an answer away or the learner has opened other data."""
        table, work = self.walk.table, self.walk.debugger.work
        shown = not work.look.hidden and work.descent.run.subject is work.descent.runs[0].subject
        return replies.lines(table, work, width) if table and shown else []


def handout(walk: Walk, width: int = 78) -> Iterator[str]:
    """Every page with its scene, then its model answer."""
    lesson, debugger = walk.lesson, walk.debugger
    yield from (printable(lesson.title), "=" * len(lesson.title), *wrapped(lesson.about, width))
    for number, page in enumerate(lesson.pages, 1):
        walk.turn_to(number)
        heading = f"{number}. {printable(page.title)}"
        yield from ("", "", heading, "-" * len(heading))
        for role, text in walk.paragraphs():
            yield from (*[""] * (role != "choice"), *wrapped(text, width, "  " * (role == "choice")))
        if walk.waiting:
            yield from ("", *_scene(walk, width, table=False))
            for text in debugger.execute("solve").data["paragraphs"]:
                yield from (
                    "",
                    *wrapped(
                        text.replace("Right. ", f"Answer: {walk.right_choice + 1}. " if page.question else "", 1), width
                    ),
                )
            if page.question and not page.table:
                continue
        yield from ("", *_scene(walk, width, table=True))


def _scene(walk: Walk, width: int, table: bool) -> Iterator[str]:
    work = walk.debugger.work
    if table and walk.table:
        yield from (*replies.lines(walk.table, work, width), "")
    yield from replies.lines(walk.debugger.execute("state"), work, width)
    yield from replies.lines(Reply("view", {"view": work.view}), work, width)
