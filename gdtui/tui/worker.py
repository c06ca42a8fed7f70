"""The one thread that runs commands and draws frames, so that the screen's own thread never waits."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from threading import Condition, Thread
from typing import NamedTuple

from gdtui.analysis.reference import at_hand, best
from gdtui.debugger.commands.move import play_on
from gdtui.debugger.commands.registry import Reply
from gdtui.debugger.debugger import Debugger
from gdtui.engine.interrupt import Interrupted
from gdtui.engine.problem import Problem
from gdtui.engine.state import State
from gdtui.errors import InputError
from gdtui.views.canvas import Canvas
from gdtui.views.dashboard import Dashboard
from gdtui.views.progress import Speedometer

LINK = 14_000  # bytes a second that frames may take while a key is held, so that a slow link keeps up
BURST = 3_000  # bytes that may be on their way before frames are dropped
BACKLOG = 0.45  # the most seconds that the link is ever taken to be behind
HELD = 0.07  # seconds between keys, below which they count as held
TICK = 1 / 30  # the shortest time between two frames of `play`
PATIENCE = 0.3  # seconds that a move has been running before another key stops it
LOOKS = ("choose", "view", "axes", "theme", "scroll", "pace", "text")  # these can be done in the middle of a move


class Line(NamedTuple):
    """A command. Which view is showing is known only once the earlier keys have been served."""

    usual: str
    in_history: str


Job = Line | Callable[[], object]


@dataclass(frozen=True)
class Frame:
    canvas: Canvas
    theme: str
    changes: list[tuple[int, int, int]] | None  # since the frame before; None if everything has


class Worker(Thread):
    def __init__(
        self,
        debugger: Debugger,
        dashboard: Dashboard,
        show: Callable[[Frame], object],
        answer: Callable[[Reply], bool],
        fail: Callable[[Exception], object],
    ) -> None:
        """`answer` says whether it shows a reply itself. All three are called on this thread."""
        super().__init__(name="gdtui-pump", daemon=True)
        self.debugger, self.dashboard, self.workspace = debugger, dashboard, debugger.workspace
        self._show, self._answer, self._fail = show, answer, fail
        self._wake = Condition()
        self._jobs: deque[Job] = deque()
        self._size = (0, 0)
        self._frame: Frame | None = None
        self._stale = self._held = self._closing = self.busy = False
        self._posted = self._link_free = self._next_tick = 0.0
        self._speed = Speedometer()
        self._fitting: set[Problem] = set()
        self.workspace.on_screen, self.workspace.progress = True, self._loading
        debugger.descent.due = self._due
        debugger.descent.subscribe(self._moved)

    @property
    def idle(self) -> bool:
        with self._wake:
            return not (self._jobs or self.busy or self._stale or self._fitting)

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

    def resize(self, width: int, height: int) -> None:
        with self._wake:
            self._size, self._stale = (width, height), True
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
                now, playing = time.monotonic(), self.workspace.display.playing
                throttled = self._held or (playing and now - self._posted > HELD)
                times: list[tuple[float, Job]] = [(self._next_tick, self._tick)] * playing
                times += [(self._link_free - BURST / LINK if throttled else 0, self._draw)] * self._stale
                at, job = min(times, key=lambda pair: pair[0], default=(None, self._draw))
                if self._jobs or (at is not None and at <= now):
                    job = self._jobs.popleft() if self._jobs else job
                    self.busy, self._stale = True, job != self._draw
                    return job
                self._wake.wait(at and at - now)
        return None

    def _do(self, job: Job) -> None:
        self._speed = Speedometer(self.debugger.descent.state.step)
        self._attempt(job)
        self.dashboard.activity, self._speed.due = "", False

    def _command(self, line: Line) -> str:
        return line.in_history if self.workspace.view == "history" else line.usual

    def _attempt(self, job: Job) -> None:
        if isinstance(job, Line):
            self.dashboard.notice = ""
        try:
            reply = (
                (self._command(job) and self.debugger.execute(self._command(job))) if isinstance(job, Line) else job()
            )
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
            while self._jobs and isinstance(job := self._jobs[0], Line) and self._command(job).startswith(LOOKS):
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
                self._publish(self.dashboard.working(self._frame.canvas), self._frame.theme)

    def _publish(self, canvas: Canvas, theme: str) -> None:
        old = self._frame
        same = old and old.canvas.cells.shape == canvas.cells.shape and old.theme == theme
        changes = canvas.changes(old.canvas) if old and same else None
        self._frame = Frame(canvas, theme, changes)
        if changes != []:
            size = sum(40 + 5 * (stop - start) for _, start, stop in changes) if changes else 4 * canvas.cells.size
            self._link_free = min(max(self._link_free, time.monotonic()) + size / LINK, time.monotonic() + BACKLOG)
            self._show(self._frame)

    def _draw(self) -> None:
        problem, canvas = self.debugger.descent.problem, self.dashboard.draw(self.workspace, *self._size)
        with self._wake:
            self._publish(canvas, self.workspace.display.theme)
        if at_hand(problem) is None and problem not in self._fitting:
            self._fitting.add(problem)
            Thread(target=self._fit, args=(problem,), name="gdtui-fit", daemon=True).start()

    def _fit(self, problem: Problem) -> None:
        try:
            best(problem)
        except Exception as error:
            self._fail(error)
        with self._wake:
            self._stale = True
            self._fitting.discard(problem)
            self._wake.notify()
