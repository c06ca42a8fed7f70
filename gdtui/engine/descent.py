"""The engine's public face: a position on one of several runs, which observers can follow."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from gdtui.engine import search
from gdtui.engine.defaults import default_alpha
from gdtui.engine.history import history
from gdtui.engine.inputs import checked_gradient, table_from
from gdtui.engine.interrupt import Interrupt, Interrupted
from gdtui.engine.optimizers import Floats
from gdtui.engine.problem import Problem
from gdtui.engine.readings import names
from gdtui.engine.regression import Gradient
from gdtui.engine.run import Run, Subject
from gdtui.engine.search import Reached
from gdtui.engine.segment import Segment
from gdtui.engine.settings import MAX_STEP, SETTINGS, START, Settings, number, numbers, read_option, whole
from gdtui.engine.state import State, state_at
from gdtui.engine.surface import Formula, Surface
from gdtui.errors import InputError
from gdtui.expressions import Expression, parse

if TYPE_CHECKING:
    import pandas as pd

GIVE_UP = 100_000_000


def first_run(subject: Subject, options: Mapping[str, Any]) -> Run:
    """A run from SETUP options. Those that are None are left at their defaults."""
    given = {name: read_option(name, value, SETTINGS | START) for name, value in options.items() if value is not None}
    settings = Settings().changed({name: value for name, value in given.items() if name in SETTINGS})
    problem = subject.problem(settings)
    theta = problem.placed(problem.start if isinstance(problem, Surface) else np.zeros(problem.size), given)
    if "alpha" not in given:
        settings = settings.changed({"alpha": default_alpha(problem, settings, theta)})
    return Run.begin(subject, settings, (settings, theta))


class Descent:
    """Gradient descent that can be stepped in both directions, changed on the way, and observed.

    `X` and `y` are arrays or pandas objects; `formula` takes their place. With a DataFrame,
    `target` and `features` can name columns. The other keywords are the SETUP options, such as
    `alpha`, `scale`, `cost`, `optimizer`, `batch_size` and `start_w`.
    """

    runs: list[Run]
    run: Run
    state: State
    stop: Reached
    """Where the last move ended, and why, if it was not simply done."""

    def __init__(
        self,
        X: Any = None,
        y: Any = None,
        *,
        formula: str | None = None,
        target: str | None = None,
        features: Sequence[str] | None = None,
        gradient: Gradient | None = None,
        **options: Any,
    ) -> None:
        if formula is not None:
            beside = {"X": X, "y": y, "target": target, "features": features, "gradient": gradient}
            if given := [name for name, value in beside.items() if value is not None]:
                raise InputError(f"a formula has no data and its own gradient, so it takes no {given[0]}")
            subject = Subject(Formula(formula))
        elif X is None:
            raise InputError("give either X and y, or a formula")
        else:
            own = None if gradient is None else checked_gradient(gradient)
            subject = Subject(table_from(X, y, features, target), own)
        self._open([first_run(subject, options)], 0)

    @classmethod
    def of(cls, runs: list[Run], current: int = 0) -> Self:
        descent = cls.__new__(cls)
        descent._open(runs, current)
        return descent

    def _open(self, runs: list[Run], current: int) -> None:
        self.runs, self.run = runs, runs[current]
        self._observers: list[Callable[[State], object]] = []
        self.interrupt = Interrupt()
        """Set it, from any thread, to end the current move at a valid state."""
        self.due: Callable[[], bool] = lambda: True
        """Asked after each chunk of a long move: whether the observers should hear of it."""
        self._arrive(Reached(self.run.position))

    def scratch(self, run: Run | None = None) -> "Descent":
        """A descent to try things on, of `run` or a copy of the current one. An interruption here reaches it too."""
        copy = Descent.of([run or replace(self.run, end=self.run.position)])
        copy.interrupt = self.interrupt
        return copy

    @property
    def run_number(self) -> int:
        """The current run's place among the runs, counted from 1."""
        return self.runs.index(self.run) + 1

    @property
    def segment(self) -> Segment:
        return self.run.segment(self.run.position)

    @property
    def problem(self) -> Problem:
        return self.segment.problem

    @property
    def settings(self) -> Settings:
        return self.segment.settings

    @property
    def theta(self) -> Floats:
        """The weights, then the bias, as one array."""
        return np.array(self.state.w + (() if self.state.b is None else (self.state.b,)))

    def subscribe(self, observer: Callable[[State], object]) -> Callable[[], None]:
        """Call `observer` with each new state, until the returned function is called."""

        def notify(state: State) -> None:
            observer(state)

        def unsubscribe() -> None:
            self._observers = [other for other in self._observers if other is not notify]

        self._observers = [*self._observers, notify]
        return unsubscribe

    def pulse(self) -> None:
        if self.interrupt.is_set():
            raise Interrupted

    def insist(self) -> State:
        """The state after a move that is of use only when complete."""
        if self.stop.reason == "interrupted":
            raise Interrupted
        return self.state

    def _arrive(self, stop: Reached) -> State:
        state = state_at(self.run.segment(stop.step), stop.step)
        self.run.position, self.run.end = stop.step, max(stop.step, self.run.end)
        self.state, self.stop = state, stop
        for observer in self._observers:
            observer(state)
        return state

    def _follow(self, places: Iterator[Reached], start: int | None = None) -> State:
        """Move along, telling the observers of each place, and stay at the last one even when interrupted."""
        place = Reached(self.run.position if start is None else start)
        try:
            with self.interrupt.listening():
                for count, following in enumerate(places):
                    if count and self._observers and self.due():
                        self._arrive(place)
                    place = following
        except Interrupted:
            place = Reached(place.step, "interrupted")
        except KeyboardInterrupt:
            self._arrive(Reached(place.step, "interrupted"))
            raise
        self._arrive(place)
        if place.reason == "interrupted":
            self.interrupt.clear()
        return self.state

    def goto(self, step: int) -> State:
        """Go to a step, earlier or later. Only an overflow or an interruption cuts the way short."""
        step, last = whole("the step", step), self.run.segments[-1]
        if step <= last.reached:
            return self._arrive(Reached(step))
        chunks = self.run.chunks(last.reached + 1, step, self.pulse)
        return self._follow((Reached(trace.last) for _, trace in chunks), start=last.reached)

    def step(self, count: int = 1) -> State:
        return self.goto(min(self.run.position + whole("the number of steps", count), MAX_STEP))

    def back(self, count: int = 1) -> State:
        return self.goto(max(self.run.position - whole("the number of steps", count), 0))

    def epoch(self, count: int = 1) -> State:
        """Go to the start of a later epoch or, with a negative count, an earlier one."""
        count = whole("the number of epochs", count, least=-MAX_STEP)
        inside = self.run.epoch_start(self.state.epoch) < self.run.position
        wanted = max(self.state.epoch + count + (count < 0 and inside), 0)
        return self.goto(min(self.run.epoch_start(wanted), MAX_STEP) if count else self.run.position)

    def _conditions(self, conditions: Iterable[str | Expression] | str) -> list[Expression]:
        conditions = [conditions] if isinstance(conditions, str) else conditions
        return [parse(c, names(self.problem)) if isinstance(c, str) else c for c in conditions]

    def proceed(self, limit: int = GIVE_UP, until: Iterable[str | Expression] | str = ()) -> State:
        """The `continue` command: on until a condition holds or the run converges, stalls or diverges."""
        conditions, status = self._conditions(until), self.state.status
        last = min(self.run.position + whole("the most steps", limit), MAX_STEP)
        if status in ("converged", "stalled") and not conditions and self.segment is self.run.segments[-1]:
            return self._arrive(Reached(self.run.position, status))
        state = self._follow(search.forward(self.run, status, last, conditions, self.pulse))
        if not self.stop.reason and state.step == last:
            self.stop = Reached(last, "limit")
        return state

    def reverse(self, until: Iterable[str | Expression] | str = ()) -> State:
        """Back to the latest earlier step at which a condition holds, or to the start."""
        return self._follow(search.backward(self.run, self._conditions(until), self.pulse))

    def set(self, *, w: Any = None, b: Any = None, **options: Any) -> State:
        """Change parameters or settings here. If this run has a future, that is kept, and a new run begins."""
        start = {name: read_option(name, options.pop(name), START) for name in START if name in options}
        settings = self.settings.changed(options)
        problem = self.run.subject.problem(settings)
        if start:
            home = problem.adopt(self.run.home[1], self.run.subject.problem(self.run.home[0]))
            return self._restart(Run.begin(self.run.subject, settings, (settings, problem.placed(home, start))))
        moves = {"start_w": w is not None and numbers("w", w)} | ({} if b is None else {"start_b": number("b", b)})
        theta = problem.placed(problem.adopt(self.theta, self.problem), moves)
        if settings == self.settings and np.array_equal(theta, self.theta):
            return self._arrive(Reached(self.run.position))
        return self.enter(self.run.edited(settings, theta), instead=self.run.position == self.run.end)

    def reset(self) -> State:
        """Begin again from the starting line, with the current settings. The old run is kept."""
        return self._restart(Run.begin(self.run.subject, self.settings, self.run.home))

    def _restart(self, run: Run) -> State:
        return self.enter(run, instead=self.run.end == 0)

    def enter(self, run: Run, instead: bool = False) -> State:
        """Make `run` the current one, beside the others or in the place of the current one."""
        if instead:
            self.runs[self.runs.index(self.run)] = run
        elif run not in self.runs:
            self.runs.append(run)
        self.run = run
        return self._arrive(Reached(run.position))

    def switch(self, number: int) -> State:
        """Go to another run, counted from 1, at the step where it was left."""
        return self.enter(self.runs[whole("the run", number, least=1, most=len(self.runs)) - 1])

    def history(self) -> "pd.DataFrame":
        """The steps up to this one. `attrs["thinned"]` says whether some are left out."""
        import pandas as pd

        past = history(self.run)
        frame = pd.DataFrame(past.columns)
        frame.attrs["thinned"] = past.thinned
        return frame
