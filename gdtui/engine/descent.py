"""The engine's public face: a position on one of several runs, which observers can follow."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from gdtui.engine import search
from gdtui.engine.arrays import Floats
from gdtui.engine.defaults import suited
from gdtui.engine.fit import Fit
from gdtui.engine.history import history
from gdtui.engine.inputs import features_from, problem_from
from gdtui.engine.interrupt import Interrupt, Interrupted
from gdtui.engine.models.model import Model
from gdtui.engine.models.own_gradient import Gradient
from gdtui.engine.replay.segment import Segment
from gdtui.engine.replay.status import alpha_limit
from gdtui.engine.run import Run
from gdtui.engine.search import Stop
from gdtui.engine.settings import MAX_STEP, START, Settings, number, numbers, read_option, whole
from gdtui.engine.state import State
from gdtui.engine.timelines.moment import Moment
from gdtui.engine.timelines.replayed import Replayed
from gdtui.engine.timelines.timeline import Timeline
from gdtui.engine.variables import Names
from gdtui.expressions import Expression, parse

if TYPE_CHECKING:
    import pandas as pd

GIVE_UP = 100_000_000


class Descent:
    """Gradient descent that can be stepped in both directions, changed on the way, and observed.

    `X` and `y` are arrays or pandas objects; `formula` takes their place. With a DataFrame,
    `target` and `features` can name columns. The other keywords are the SETUP options, such as
    `alpha`, `scale`, `cost`, `optimizer`, `batch_size` and `start_w`.
    """

    runs: list[Run]
    run: Run
    moment: Moment
    stop: Stop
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
        problem = problem_from(X, y, formula=formula, target=target, features=features, gradient=gradient)
        self._open([Run(Replayed.from_options(problem, options))], 0)

    @classmethod
    def of(cls, runs: list[Run], current: int = 0) -> Self:
        descent = cls.__new__(cls)
        descent._open(runs, current)
        return descent

    def _open(self, runs: list[Run], current: int) -> None:
        self.runs, self.run = runs, runs[current]
        self._observers: list[Callable[[State], object]] = []
        self._single_steps = 0
        self.interrupt = Interrupt()
        """Set it, from any thread, to end the current move at a valid state."""
        self.due: Callable[[], bool] = lambda: True
        """Asked after each chunk of a long move: whether the observers should hear of it."""
        self._arrive(Stop(self.run.position))

    def scratch(self, run: Run | None = None) -> "Descent":
        """A descent to try things on, of `run` or a copy of the current one. An interruption here reaches it too."""
        copy = Descent.of([run or Run(self.timeline, self.run.position, self.run.position)])
        copy.interrupt = self.interrupt
        return copy

    @property
    def run_number(self) -> int:
        """The current run's place among the runs, counted from 1."""
        return self.runs.index(self.run) + 1

    @property
    def state(self) -> State:
        return self.moment.state

    @property
    def timeline(self) -> Timeline:
        return self.run.timeline

    @property
    def model(self) -> Model:
        return self.moment.model

    @property
    def theta(self) -> Floats:
        return np.array(self.moment.theta)

    @property
    def cost(self) -> float:
        """NaN where the state has none."""
        return float(self.moment.chunk.on_all_rows().cost[0])

    @property
    def segment(self) -> Segment:
        """InputError on a run that our own loop did not compute."""
        return self.timeline.replayed.segment_at(self.run.position)

    @property
    def settings(self) -> Settings:
        return self.segment.settings

    def subscribe(self, observer: Callable[[State], object]) -> Callable[[], None]:
        """Call `observer` with each new state, until the returned function is called."""

        def notify(state: State) -> None:
            observer(state)

        def unsubscribe() -> None:
            self._observers = [other for other in self._observers if other is not notify]

        self._observers = [*self._observers, notify]
        return unsubscribe

    def completed(self) -> State:
        """The state after a move that is of use only when complete."""
        if self.stop.reason == "interrupted":
            raise Interrupted
        return self.state

    def _arrive(self, stop: Stop) -> State:
        self.moment, self.stop = self.timeline.moment(stop.step), stop
        self.run.position, self.run.end = stop.step, max(stop.step, self.run.end)
        state = self.state
        for observer in self._observers:
            observer(state)
        return state

    def _follow(self, places: Iterator[Stop], start: int | None = None) -> State:
        """Move along, telling the observers of each place, and stay at the last one even when interrupted."""
        place = Stop(self.run.position if start is None else start)
        try:
            with self.interrupt.listening():
                for count, following in enumerate(places):
                    if count and self._observers and self.due():
                        self._arrive(place)
                    place = following
        except Interrupted:
            place = Stop(place.step, "interrupted")
        except KeyboardInterrupt:
            self._arrive(Stop(place.step, "interrupted"))
            raise
        if place.reason == "interrupted":
            self.interrupt.clear()
        return self._arrive(place)

    def goto(self, step: int) -> State:
        """Go to a step, earlier or later. Only an overflow or an interruption cuts the way short."""
        step, reached = whole("the step", step), self.timeline.reached
        if step <= reached:
            return self._follow(self._back_to(self.timeline.nearest(step, upwards=step > self.run.position)))
        self._follow(map(Stop, self.timeline.advance(step, self.interrupt.check)), start=reached)
        if not self.stop.reason and self.timeline.ends_at(self.stop.step):
            self.stop = Stop(self.stop.step, "end")
        return self.state

    def _back_to(self, step: int) -> Iterator[Stop]:
        self.timeline.fetch(step, self.interrupt.check)
        yield Stop(step)

    def step(self, count: int = 1) -> State:
        following = self.run.position + 1
        if type(count) is int and count == 1 and self._is_at_hand(following):
            return self._arrive(Stop(following))
        return self.goto(min(self.run.position + whole("the number of steps", count), MAX_STEP))

    def _is_at_hand(self, step: int) -> bool:
        """A loop that takes one step at a time is soon served from steps that are taken ahead, many at once."""
        segment, self._single_steps = self.timeline.segment_at(step), self._single_steps + 1
        if segment is None or self._observers or not segment.model.compiled:
            return False
        if self._single_steps > 16 and step == segment.recent.last + 1:
            segment.window(step, step + min(self._single_steps, 1024, segment.chunk_size) - 1)
        return segment.recent.first <= step <= segment.recent.last

    def back(self, count: int = 1) -> State:
        return self.goto(max(self.run.position - whole("the number of steps", count), 0))

    def epoch(self, count: int = 1) -> State:
        """Go to the start of a later epoch or, with a negative count, an earlier one."""
        count = whole("the number of epochs", count, least=-MAX_STEP)
        if count == 0:
            return self.goto(self.run.position)
        wanted = self.state.epoch + count
        if count < 0 and self.timeline.epoch_start(self.state.epoch) < self.run.position:
            wanted += 1  # the start of this epoch is the first stop on the way back
        return self.goto(min(self.timeline.epoch_start(max(wanted, 0)), MAX_STEP))

    def _conditions(self, conditions: Iterable[str | Expression] | str) -> list[Expression]:
        conditions = [conditions] if isinstance(conditions, str) else conditions
        return [parse(c, Names(self.model)) if isinstance(c, str) else c for c in conditions]

    def proceed(self, limit: int = GIVE_UP, until: Iterable[str | Expression] | str = ()) -> State:
        """The `continue` command: on until a condition holds or the run converges, stalls or diverges."""
        conditions, status = self._conditions(until), self.state.status
        last = min(self.run.position + whole("the most steps", limit), MAX_STEP)
        at_rest = status in ("converged", "stalled") and self.timeline.segment_at(MAX_STEP) is self.moment.chunk.segment
        if at_rest and not conditions:  # and no edit lies ahead
            return self._arrive(Stop(self.run.position, status))
        state = self._follow(search.forward(self.run, status, last, conditions, self.interrupt.check))
        if not self.stop.reason and self.timeline.ends_at(state.step):
            self.stop = Stop(state.step, "end")
        elif not self.stop.reason and state.step == last:
            self.stop = Stop(last, "limit")
        return state

    def reverse(self, until: Iterable[str | Expression] | str = ()) -> State:
        """Back to the latest earlier step at which a condition holds, or to the start."""
        return self._follow(search.backward(self.run, self._conditions(until), self.interrupt.check))

    def set(self, *, w: Any = None, b: Any = None, **options: Any) -> State:
        """Change parameters or settings here. If this run has a future, that is kept, and a new run begins.

        Another design, such as other layers or another degree, has other parameters, so it begins from its own start.
        """
        start = {name: read_option(name, options.pop(name), START) for name in START if name in options}
        timeline, settings, step = self.timeline.replayed, self.settings.changed(options), self.run.position
        if settings.design != self.settings.design:
            settings = suited(timeline.problem, settings, self.settings, options)
        model = timeline.problem.model(settings)
        w, b = None if w is None else numbers("w", w), None if b is None else number("b", b)
        if start or settings.design != self.settings.design:
            return self._restart(timeline.restarted(settings, start.get("start_w", w), start.get("start_b", b)))
        theta = model.placed(model.adopt(self.theta, self.model), w, b)
        if settings == self.settings and np.array_equal(theta, self.theta):
            return self._arrive(Stop(step))
        edited = timeline.edited(step, settings, theta)
        alpha_limit(edited.segments[-1])  # on a wide table this is the long part, and until now nothing has changed
        return self.enter(Run(edited, step, step), instead=step == self.run.end)

    def reset(self) -> State:
        """Begin again from the start, with the current settings. The old run is kept."""
        return self._restart(self.timeline.replayed.restarted(self.settings))

    def _restart(self, timeline: Timeline) -> State:
        alpha_limit(timeline.replayed.segments[0])  # as in `set`
        return self.enter(Run(timeline), instead=self.run.end == 0)

    def enter(self, run: Run, instead: bool = False) -> State:
        """Make `run` the current one, beside the others or in the place of the current one."""
        if instead:
            self.runs[self.runs.index(self.run)] = run
        elif run not in self.runs:
            self.runs.append(run)
        self.run = run
        return self._arrive(Stop(run.position))

    def switch(self, number: int) -> State:
        """Go to another run, counted from 1, at the step where it was left."""
        return self.enter(self.runs[whole("the run", number, least=1, most=len(self.runs)) - 1])

    @property
    def fit(self) -> Fit:
        """InputError if there is no table."""
        return Fit.at(self.timeline, self.run.position)

    def predict(self, X: Any) -> NDArray[Any]:
        """At this step, for rows in the table's own units. A classifier gives each row's likeliest class."""
        return self.fit.predict(features_from(X, self.fit.model.data.whole))

    def predict_proba(self, X: Any) -> Floats:
        """A classifier's probabilities, with a column for each class in sorted order."""
        return self.fit.probabilities(features_from(X, self.fit.model.data.whole))

    def history(self) -> "pd.DataFrame":
        """The steps up to this one. `attrs["thinned"]` says whether some are left out."""
        import pandas as pd

        past = history(self.run)
        frame = pd.DataFrame(past.columns)
        frame.attrs["thinned"] = past.thinned
        return frame
