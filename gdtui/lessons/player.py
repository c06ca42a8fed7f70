"""A learner's way through a lesson, inside a live debugger."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from gdtui.debugger.commands.registry import Command, Reply
from gdtui.debugger.debugger import Debugger
from gdtui.debugger.opening import open_run
from gdtui.debugger.origin import Origin, is_script
from gdtui.debugger.workspace import Display, Workspace
from gdtui.engine.interrupt import Interrupted
from gdtui.engine.run import Run
from gdtui.engine.settings import whole
from gdtui.engine.variables import Names
from gdtui.errors import InputError, quote
from gdtui.expressions import parse
from gdtui.figures import listed
from gdtui.lessons import progress
from gdtui.lessons.lesson import BUILT_IN, SCRIPTS, Lesson, Page, read_lesson
from gdtui.lessons.variables import BLANK, LessonVariables
from gdtui.tables.examples import data_path


class Paragraph(NamedTuple):
    role: str  # text, ask, choice, right or wrong
    text: str


TAKE_PYTHON = ("print", "watch", "break", "assert")  # on a script
SETTING = Paragraph("text", "Setting the scene. If you stop that, l sets it again.")


class Player:
    def __init__(self, lesson: Lesson) -> None:
        self.lesson, self.number = lesson, 1
        self.debugger = Debugger("line")  # each page puts its own source in the place of this one
        self.variables = LessonVariables(self.debugger.workspace)
        self.solved: set[int] = set()
        self.table: Reply | None = None
        self.view, self._scene = "", self.debugger.descent.state  # as the page set them
        self._told: list[Paragraph] = []
        self._verdict: list[Paragraph] = []
        self._choices: list[tuple[bool, str]] = []
        actions: dict[str, Callable[[Workspace, str], Reply]] = {
            "next": self._next,
            "previous": self._previous,
            "page [N]": self._page,
            "answer N": self._answer,
            "solve": self._solve,
        }
        for usage, action in actions.items():
            self.debugger.commands[usage.split()[0]] = Command("Lesson", usage, action.__doc__ or "", action)
        self._remembers = False
        self.turn_to(1)

    def remember_progress(self, resume: bool) -> None:
        """From now on. To `resume` first turns to where the learner was."""
        kept = progress.bookmark(self.lesson)
        if resume and kept.page > 1:
            self.solved = set(kept.solved) - {kept.page}
            self.turn_to(kept.page)
        self._remembers = True

    def _note_progress(self) -> None:
        if self._remembers:
            is_at_the_end = self.number == len(self.lesson.pages) and not self.waiting
            progress.remember(self.lesson, self.number, self.solved, is_at_the_end)

    @property
    def page(self) -> Page:
        return self.lesson.pages[self.number - 1]

    @property
    def waiting(self) -> bool:
        """For an answer, or for the task to be done."""
        return bool(self.page.question or self.page.task) and self.number not in self.solved

    @property
    def sequel(self) -> str | None:
        return dict(pairwise(BUILT_IN)).get(self.lesson.name)

    @contextmanager
    def _at(self, snippet: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise self.lesson.mistake(self.number, snippet, error) from None

    def _fill(self, text: str) -> str:
        def blank(found: re.Match[str]) -> str:
            with self._at(found[0]):
                return self.variables.blank(found)

        return BLANK.sub(blank, text)

    def _run(self, line: str) -> Reply | None:
        """One of the lesson's own commands, which may not write files or steer the lesson."""
        name, _, argument = line.strip().partition(" ")
        with self._at(line):
            if name == "let":
                self.variables.let(argument)
                return None
            found = self.debugger.find(line.split(maxsplit=1)[0] if name else "")
            if found.group in ("Keep", "Lesson") or found.name in ("quit", "play"):
                raise InputError(f"a lesson cannot use {quote(found.name)}")
            if self.debugger.workspace.script and found.name in TAKE_PYTHON and len(words := line.split(None, 1)) > 1:
                parse(words[1], Names(self.debugger.descent.model))  # which refuses all that is not our own language
            reply = self.debugger.execute(line)
            if reply.failed:
                raise InputError(reply.message)
        if reply.data.get("stopped") == "interrupted":
            raise Interrupted
        return reply

    def _open(self, source: str) -> tuple[Run, Origin]:
        if source in SCRIPTS:
            from gdtui.debugger.scripts import launch_of, open_script

            launch = launch_of(data_path(SCRIPTS[source]), {"python": sys.executable})
            return open_script(launch, self.debugger.descent.interrupt.check)
        if is_script(source):
            raise InputError(f"a lesson cannot open a script, since that would run it; there are {listed([*SCRIPTS])}")
        return open_run(source, {})

    def turn_to(self, number: int) -> None:
        """Set a page's scene from nothing, so that it is the same however the page is reached."""
        self.number, workspace = number, self.debugger.workspace
        page = self.page
        self.table, self._verdict, self._choices = None, [], []
        self._told = [SETTING]
        self.variables.kept.clear()
        with self._at("source"):
            run, origin = self._open(page.source)
        if workspace.script:
            workspace.script.loop.script.close()
        workspace.descent.runs, workspace.origins, workspace.breakpoints, workspace.watches = [], {}, {}, []
        workspace.display = Display(
            theme=workspace.display.theme, pace=workspace.display.pace, hidden=bool(page.question) and self.waiting
        )
        workspace.add(run, origin)
        for line in page.commands:
            self._run(line)
        self.table = self._run(page.table) if page.table else None
        told = [
            Paragraph("text", " ".join(self._fill(part).split())) for part in re.split(r"\n\s*\n", page.text.strip())
        ]
        told += [Paragraph("ask", self._fill(ask)) for ask in (page.question, page.task) if ask]
        told += [Paragraph("choice", f"{k}. {self._fill(choice.text)}") for k, choice in enumerate(page.choices, 1)]
        for choice in page.choices:
            with self._at(str(choice.right)):
                right = self.variables.holds(choice.right)
            self._choices.append((right, self._fill(choice.why)))
        if page.question and not any(right for right, _ in self._choices):
            raise self.lesson.mistake(number, "choices", "none of the choices is right")
        self._told, self._scene, self.view = told, workspace.descent.state, workspace.view
        if page.question and not self.waiting:
            self._answered(self.right_choice)
        self._note_progress()

    @property
    def right_choice(self) -> int:
        return next(k for k, (right, _) in enumerate(self._choices) if right)

    def _succeed(self, text: str) -> None:
        self.solved.add(self.number)
        self._note_progress()
        self.debugger.workspace.display = replace(self.debugger.workspace.display, hidden=False)
        self._verdict = [Paragraph("right", text)]
        if self.page.after:
            self._verdict.append(Paragraph("text", self._fill(self.page.after)))

    def _answered(self, k: int) -> None:
        right, why = self._choices[k]
        if right:
            self._succeed(f"Right. {why}")
        else:
            self._verdict = [Paragraph("wrong", f"Not that one. {why}")]

    def _task_done(self) -> bool:
        try:
            return bool(self.page.task) and self.variables.holds(self.page.check)
        except InputError:  # the learner has wandered off to data that lacks one of the names
            return False

    def _not_yet(self) -> Paragraph:
        try:
            return Paragraph("wrong", f"Not yet. {self._fill(self.page.hint)}")
        except InputError:  # as above
            return Paragraph("wrong", "Not yet. Press l to return to this page's scene.")

    def paragraphs(self) -> list[Paragraph]:
        """The page as it now stands. A task counts as done as soon as the state shows it."""
        if self._told == [SETTING]:
            return self._told
        if not any(paragraph.role == "right" for paragraph in self._verdict) and self._task_done():
            self._succeed("Done.")
        state = self.debugger.descent.state
        ended = state != self._scene and state.status not in ("ready", "descending")
        if self.waiting and self.page.task and ended:
            return [*self._told, self._not_yet()]
        return [*self._told, *self._verdict]

    def reply(self, everything: bool = True) -> Reply:
        told = [paragraph.text for paragraph in self.paragraphs()]
        heading = f"{self.lesson.title}, page {self.number} of {len(self.lesson.pages)}: {self.page.title}"
        paragraphs = [heading, *told] if everything else told[len(self._told) :]
        table = (
            self.table and not self.debugger.workspace.display.hidden and {"kind": self.table.kind, **self.table.plain}
        )
        return Reply(
            "page", {"page": self.number, "paragraphs": paragraphs, "solved": not self.waiting, "table": table or None}
        )

    def _next(self, workspace: Workspace, _: str) -> Reply:
        """Turn to the next page, once this one's question or task is done."""
        if self.waiting:
            if self.page.question:
                self._verdict = [Paragraph("wrong", "Choose an answer first, by its number.")]
            elif not self._task_done():
                self._verdict = [self._not_yet()]
            return self.reply(everything=False)
        if self.number < len(self.lesson.pages):
            return self._page(workspace, str(self.number + 1))
        if not self.sequel:
            return Reply("message", {"end": True}, "That is the end of the lesson. Press q to leave.")
        self.lesson, self.solved = read_lesson(self.sequel), set()
        return self._page(workspace, "1")

    def _previous(self, workspace: Workspace, _: str) -> Reply:
        """Turn back a page, to its scene."""
        return self._page(workspace, str(max(self.number - 1, 1)))

    def _page(self, workspace: Workspace, number: str) -> Reply:
        """Return to this page's scene, or turn to page N."""
        self.turn_to(whole("the page", number or self.number, least=1, most=len(self.lesson.pages)))
        return self.reply()

    def _answer(self, workspace: Workspace, number: str) -> Reply:
        """Answer the page's question with choice N."""
        if not self._choices:
            raise InputError("this page asks no question")
        self._answered(whole("the answer", number, least=1, most=len(self._choices)) - 1)
        return self.reply(everything=False)

    def _solve(self, workspace: Workspace, _: str) -> Reply:
        """Show the model answer."""
        self.turn_to(self.number)
        if self.page.question:
            self._answered(self.right_choice)
        elif self.page.task:
            for line in self.page.solution:
                self._run(line)
            with self._at(self.page.check):
                if not self.variables.holds(self.page.check):
                    raise InputError("the solution does not pass the check")
            self._succeed(f"One way: {', '.join(self.page.solution)}.")
        return self.reply(everything=False)

    def rehearse(self) -> None:
        """Go through every page with its model answer, so that a mistake shows now and not in class."""
        for number in range(1, len(self.lesson.pages) + 1):
            self.turn_to(number)
            self._fill(self.page.hint)
            self._solve(self.debugger.workspace, "")
        self.solved.clear()
        self.turn_to(1)
