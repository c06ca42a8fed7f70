"""All that a user has made: runs, breakpoints and watches, and how they are being looked at."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from gdtui.analysis.reference import Best, at_hand, best
from gdtui.debugger.opening import Origin
from gdtui.engine.descent import Descent
from gdtui.engine.readings import Readings, names
from gdtui.engine.regression import Regression
from gdtui.engine.run import Run, Subject
from gdtui.errors import quote, unknown
from gdtui.expressions import Expression, parse
from gdtui.tables.table import Progress

PACES = (1, 2, 5, 10, 20, 50, 100, 1000, 10_000, 100_000)  # steps a second


@dataclass
class Display:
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
class Workspace:
    descent: Descent
    origins: dict[Subject, Origin]
    breakpoints: dict[int, Expression] = field(default_factory=dict)
    watches: list[Expression] = field(default_factory=list)
    display: Display = field(default_factory=Display)
    files: dict[Path, int] = field(default_factory=dict)  # that may be replaced, each with its checksum
    finished: bool = False
    set_aside: list[dict[str, Any]] = field(default_factory=list)
    """Saved runs whose table or code is not to be had. They are saved again as they are."""
    warnings: list[str] = field(default_factory=list)  # about what has changed since the work was saved

    # What a front end hands in.
    on_change: Callable[[], None] = lambda: None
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
        return min(self.display.parameter, self.descent.problem.size - 1)

    @property
    def against(self) -> int:
        size, other = self.descent.problem.size, self.display.against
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
        return self.display.view if self.display.view in (*self.views, "cost") else "bowl"

    def add(self, run: Run, origin: Origin) -> None:
        self.origins[run.subject] = origin
        self.descent.enter(run)
        self.display.parameter, self.display.against = 0, None

    def loading(self, share: float) -> None:
        self.descent.pulse()
        if self.progress:
            self.progress(share)

    def merge(self, other: "Workspace") -> None:
        """Add another work's runs, breakpoints and watches, and go to its current run."""
        self.origins |= other.origins
        self.set_aside += other.set_aside
        self.descent.runs += other.descent.runs
        self.descent.enter(other.descent.run)
        for condition in other.breakpoints.values():
            if condition not in self.breakpoints.values():
                self.add_breakpoint(condition)
        self.watches += [watch for watch in other.watches if watch not in self.watches]

    def add_breakpoint(self, condition: Expression) -> int:
        number = max(self.breakpoints, default=0) + 1
        self.breakpoints[number] = condition
        return number

    def index(self, name: str, columns_first: bool = False) -> int:
        """A parameter's place, from its symbol, its column's name, or a short form such as w2."""
        problem = self.descent.problem
        symbols = {symbol: j for j, symbol in enumerate(problem.symbols)}
        columns = {feature: j for j, feature in enumerate(problem.features)}
        short_forms = {"w": 0, "w[0]": 0} | {f"w{j}": j for j in range(problem.weights)}
        tiers = [[columns], [symbols]] if columns_first else [[symbols, columns]]
        for tier in [*tiers, [short_forms]]:
            spellings = [pair for group in tier for pair in group.items()]
            exact = [j for spelling, j in spellings if spelling == name]
            in_any_case = [j for spelling, j in spellings if spelling.casefold() == name.casefold()]
            if exact or in_any_case:
                return (exact or in_any_case)[0]
        raise unknown("column" if columns_first else "parameter", name, columns | symbols)

    def namesake(self, name: str) -> str:
        """A note for when `name` was taken as a symbol, though a column has that name too."""
        problem = self.descent.problem
        for symbol, feature in zip(problem.symbols, problem.features, strict=False):
            if feature == name != symbol:
                return f"The weight of the column {quote(name)} is {symbol}."
        return ""

    def expression(self, text: str) -> Expression:
        return parse(text, names(self.descent.problem))

    def value(self, expression: Expression) -> float | bool:
        """At the current step. It is NaN where there is none."""
        descent = self.descent
        here = descent.segment.window(descent.state.step, descent.state.step)
        value = float(np.ravel(expression(Readings(descent.run, descent.segment, here)))[0])
        return bool(value) if expression.is_condition else value
