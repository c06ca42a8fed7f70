"""All that a user has made: runs, breakpoints and watches, and how they are being looked at."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gdtui.analysis.reference import Best, at_hand, best
from gdtui.debugger.opening import Origin
from gdtui.engine.descent import Descent
from gdtui.engine.readings import Readings, names
from gdtui.engine.regression import Regression
from gdtui.engine.run import Run, Subject
from gdtui.errors import unknown
from gdtui.expressions import Expression, parse
from gdtui.tables.table import Progress

PACES = (1, 2, 5, 10, 20, 50, 100, 1000, 10_000, 100_000)  # steps a second


@dataclass
class Look:
    parameter: int = 0
    against: int | None = None  # the contours' second parameter; by default, the next one
    view: str = "bowl"
    axes: str = "auto"
    theme: str = "dark"
    cursor: int | None = None  # the step chosen in the history view
    phase: int = 0  # how many phases of the step have been shown
    pace: int = 5
    playing: bool = False
    hidden: bool = False  # a lesson is asking something that the panels would give away


@dataclass(eq=False)
class Work:
    descent: Descent
    origins: dict[Subject, Origin]
    breakpoints: dict[int, Expression] = field(default_factory=dict)
    watches: list[Expression] = field(default_factory=list)
    look: Look = field(default_factory=Look)
    files: dict[Path, int] = field(default_factory=dict)  # that may be replaced, each with its checksum
    finished: bool = False
    unsaved: bool = False

    # What a front end hands in.
    on_screen: bool = False
    progress: Progress | None = None
    picture: Callable[[], str] | None = None

    @property
    def origin(self) -> Origin:
        return self.origins[self.descent.run.subject]

    @property
    def best(self) -> Best | None:
        """The screen does not wait for scikit-learn, so there it may be None for a moment."""
        return (at_hand if self.on_screen else best)(self.descent.problem)

    @property
    def parameter(self) -> int:
        return min(self.look.parameter, self.descent.problem.size - 1)

    @property
    def against(self) -> int:
        size, other = self.descent.problem.size, self.look.against
        return (self.parameter + 1) % size if other is None or other >= size or other == self.parameter else other

    @property
    def views(self) -> list[str]:
        problem = self.descent.problem
        return [
            "bowl",
            *["contours"] * (problem.size > 1),
            *["fit"] * isinstance(problem, Regression),
            "parameters",
            "history",
        ]

    @property
    def view(self) -> str:
        return self.look.view if self.look.view in (*self.views, "cost") else "bowl"

    def add(self, run: Run, origin: Origin) -> None:
        self.origins[run.subject] = origin
        self.descent.enter(run)
        self.look.parameter, self.look.against = 0, None

    def loading(self, share: float) -> None:
        self.descent.pulse()
        if self.progress:
            self.progress(share)

    def index(self, name: str) -> int:
        """A parameter's place, from its symbol or its column's name."""
        problem = self.descent.problem
        spellings = {feature: j for j, feature in enumerate(problem.features)} | {"w": 0, "w[0]": 0}
        spellings |= {symbol: j for j, symbol in enumerate(problem.symbols)}
        spellings |= {f"w{j}": j for j in range(problem.weights) if f"w{j}" not in spellings}
        folded = {spelling.casefold(): j for spelling, j in spellings.items()}
        if name.casefold() not in folded:
            raise unknown("parameter", name, spellings)
        return spellings.get(name, folded[name.casefold()])

    def expression(self, text: str) -> Expression:
        return parse(text, names(self.descent.problem))

    def value(self, expression: Expression) -> float | bool:
        """At the current step. It is NaN where there is none."""
        descent = self.descent
        here = descent.segment.window(descent.state.step, descent.state.step)
        value = float(np.ravel(expression(Readings(descent.run, descent.segment, here)))[0])
        return bool(value) if expression.is_condition else value
