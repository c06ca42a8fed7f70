"""The one thread that runs commands and draws frames, so that the screen's own thread never waits."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from threading import Condition, Thread
from typing import NamedTuple

from gdtui.analysis.reference import best, best_if_ready
from gdtui.debugger.commands.move import play_on
from gdtui.debugger.commands.registry import Reply
from gdtui.debugger.debugger import Debugger
from gdtui.engine.interrupt import Interrupted
from gdtui.engine.state import State
from gdtui.errors import InputError
from gdtui.tui import frames
from gdtui.tui.background import Background
from gdtui.tui.frames import Frame, SharedLayout
from gdtui.views import header
from gdtui.views.canvas import Canvas, Change
from gdtui.views.dashboard import Dashboard
from gdtui.views.picture import canvas_svg
from gdtui.views.progress import Speedometer

LINK = 14_000  # bytes a second that frames may take while a key is held, so that a slow link keeps up
BURST = 1_500  # bytes that may be on their way before frames are dropped
BACKLOG = 0.6  # the most seconds that the link is ever taken to be behind
HELD = 0.07  # seconds between keys, below which they count as held
TICK = 1 / 30  # the shortest time between two frames of `play`
PATIENCE = 0.3  # seconds that a move has been running before another key stops it
DISPLAY_COMMANDS = ("choose", "view", "layer", "along", "axes", "theme", "scroll", "pace", "text")  # served in a move


class Line(NamedTuple):
    """A command. Which view is showing is known only once the earlier keys have been served."""

    usual: str
    in_history: str


Job = Line | Callable[[], object]


def _bytes_to_paint(canvas: Canvas, changes: list[Change] | None) -> int:
    """About how many. Textual repaints a row from the panel's left edge, with escape codes for each ink."""
    widths = [canvas.width] * canvas.height if changes is None else [change.stop for change in changes]
    return sum(90 + 2 * width for width in widths)


class Worker(Thread):
    def __init__(
        self,
        debugger: Debugger,
        dashboard: Dashboard,
        layout: SharedLayout,
        show: Callable[[Frame], object],
        answer: Callable[[Reply], bool],
        fail: Callable[[Exception], object],
    ) -> None:
        """`answer` says whether it shows a reply itself. All three are called on this thread."""
        super().__init__(name="gdtui-worker", daemon=True)
        self.debugger, self.dashboard, self.workspace = debugger, dashboard, debugger.workspace
        self._show, self._answer, self._fail = show, answer, fail
        self._wake = Condition()
        self._jobs: deque[Job] = deque()
        self._layout, layout.on_resize = layout, self.redraw
        self._frame: Frame | None = None
        self._stale = True
        dashboard.plots_ready = False  # the numbers do not wait for plotext to load
        self._held = self._closing = self.busy = False
        self._posted = self._link_free = self._next_tick = 0.0
        self._speed = Speedometer()
        self._background, self._slices = Background(self._wake, self.redraw, fail), dashboard.cache.slices
        self._slices.in_background = partial(self._background.start, "bowl")
        self._slices.check_cancel = debugger.descent.interrupt.check
        self.workspace.on_screen, self.workspace.progress = True, self._loading
        self.workspace.picture = self._picture
        debugger.descent.due = self._due
        debugger.descent.subscribe(self._moved)

    @property
    def idle(self) -> bool:
        with self._wake:
            return not (self._jobs or self.busy or self._stale or self._background.busy)

    @property
    def long_running(self) -> bool:
        return self.busy and time.monotonic() - self._speed.started > PATIENCE

    def post(self, job: Job | str) -> None:
        job = Line(job, job) if isinstance(job, str) else job
        with self._wake:
            now = time.monotonic()
            self._held, self._posted = now - self._posted < HELD, now
            self._jobs.append(job)
            self._wake.notify()

    def redraw(self) -> None:
        with self._wake:
            self._stale = True
            self._wake.notify()

    def stop(self) -> None:
        """End what is running, and forget what was to follow."""
        with self._wake:
            if self.long_running:
                self._jobs.clear()
            self._jobs.append(self._pause)
            self.debugger.descent.interrupt.set()
            self._wake.notify()

    def _pause(self) -> None:
        self.debugger.descent.interrupt.clear()
        self.workspace.display.playing, self.workspace.display.phase = False, 0
        if not self.dashboard.notice.startswith("Interrupted"):
            self.dashboard.notice = ""

    def close(self) -> None:
        """Come to rest at a valid state. Keys that were already pressed still count."""
        self._layout.close()
        self._slices.abandon()
        with self._wake:
            self._closing = True
            self._wake.notify()
        for _ in range(40):
            if self.is_alive():
                self.join(0.05)
                self.debugger.descent.interrupt.set()

    def run(self) -> None:
        try:
            with self.debugger.descent.interrupt.listening():  # Esc also ends a command that has yet to begin
                while job := self._take():
                    self._do(job)
        except Exception as error:
            self._fail(error)

    def _take(self) -> Job | None:
        """All waiting keys come before a frame, and a frame before the next tick of `play`."""
        with self._wake:
            self.busy = False
            while self._jobs or not self._closing:
                now = time.monotonic()
                if self._jobs:
                    self.busy = self._stale = True
                    return self._jobs.popleft()
                at, job = min(self._scheduled(now), key=lambda pair: pair[0], default=(None, self._draw))
                if at is not None and at <= now:
                    self.busy, self._stale = True, job != self._draw
                    return job
                self._wake.wait(None if at is None else at - now)
        return None

    def _scheduled(self, now: float) -> Iterator[tuple[float, Job]]:
        """What there is to do without a key, and from when."""
        playing = self.workspace.display.playing
        if playing:
            yield self._next_tick, self._tick
        if not self._stale:
            return
        link_ready = self._link_free - BURST / LINK
        if playing and (self._held or now - self._posted > HELD):
            yield link_ready, self._draw
        elif self._held:  # the last frame goes out as soon as the key is let go
            yield min(link_ready, self._posted + HELD), self._draw
        else:
            yield 0, self._draw

    def _do(self, job: Job) -> None:
        self._speed = Speedometer(self.debugger.descent.state.step)
        self._attempt(job)
        self.dashboard.activity, self._speed.due = "", False

    def _command(self, line: Line) -> str:
        return line.in_history if self.workspace.view == "history" else line.usual

    def _execute(self, line: Line) -> Reply | None:
        self.dashboard.notice = ""
        command = self._command(line)
        return self.debugger.execute(command) if command else None

    def _attempt(self, job: Job) -> None:
        try:
            reply = self._execute(job) if isinstance(job, Line) else job()
            if isinstance(reply, Reply) and not self._answer(reply) and reply.message:
                self.dashboard.notice, self.dashboard.alarm = reply.message, reply.failed
        except InputError as error:
            self.dashboard.notice, self.dashboard.alarm = str(error), True
        except Interrupted:
            self.dashboard.notice, self.dashboard.alarm = "Interrupted.", False

    def _tick(self) -> Reply:
        pace = self.workspace.display.pace
        steps = max(round(pace * TICK), 1)
        self._next_tick = time.monotonic() + steps / pace
        return play_on(self.workspace, steps)

    def _due(self) -> bool:
        """Between two chunks of a long move: serve the keys that were pressed, and say whether to draw."""
        with self._wake:
            while (
                self._jobs
                and isinstance(job := self._jobs[0], Line)
                and self._command(job).partition(" ")[0] in DISPLAY_COMMANDS
            ):
                self._attempt(self._jobs.popleft())
            if self._jobs and self._speed.running() > PATIENCE:
                self.debugger.descent.interrupt.set()
        return self._speed.check(not_before=self._link_free - BURST / LINK)

    def _moved(self, state: State) -> None:
        if self._speed.due:
            self._report(self._speed.read(state.step))

    def _loading(self, share: float) -> None:
        if self._due():
            self._speed.read()
            self._report(f"loading {share:.0%}")

    def _report(self, activity: str) -> None:
        self.dashboard.activity = f"{activity}, Esc stops"
        self._draw()

    def say_working(self) -> None:
        """From the screen's thread, when a command has been silent for a while."""
        with self._wake:
            if self.long_running and self._frame and not self.dashboard.activity:
                canvases = dict(self._frame.canvases)
                if "header" in canvases:
                    canvases["header"] = canvases["header"].copy()
                    header.draw_working(canvases["header"], time.monotonic() - self._speed.started)
                    self._publish(canvases, self._frame.theme)

    def _publish(self, canvases: dict[str, Canvas], theme: str) -> None:
        before = self._frame.canvases if self._frame and self._frame.theme == theme else {}
        changes: dict[str, list[Change] | None] = dict.fromkeys(canvases)
        for name, canvas in canvases.items():
            if name in before and before[name].cells.shape == canvas.cells.shape:
                changes[name] = canvas.changes(before[name])
        size, now = sum(_bytes_to_paint(canvases[name], changes[name]) for name in canvases), time.monotonic()
        self._link_free = min(max(self._link_free, now) + size / LINK, now + BACKLOG)
        self._frame = Frame(canvases, changes, theme)
        self._show(self._frame)

    def _picture(self) -> str:
        self.dashboard.plots_ready = True
        with self._slices.waiting():
            drawing = frames.draw(self.dashboard, self.workspace, self._layout)
        return canvas_svg(drawing.whole(), self.workspace.display.theme)

    def _draw(self) -> None:
        model, drawing = self.debugger.descent.model, frames.draw(self.dashboard, self.workspace, self._layout)
        with self._wake:
            self._publish(drawing.canvases, self.workspace.display.theme)
        if not self.dashboard.plots_ready:
            self.dashboard.plots_ready = True
            self.redraw()
        elif best_if_ready(model) is None:
            self._background.start(model, partial(best, model))
