"""All that a user has made: runs, breakpoints and watches, and how they are being looked at."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from gdtui.analysis.reference import Best, best, best_if_ready
from gdtui.debugger.origin import Origin
from gdtui.debugger.view_registry import all_views
from gdtui.engine.data import LARGE
from gdtui.engine.descent import Descent
from gdtui.engine.problem import Problem
from gdtui.engine.run import Run
from gdtui.engine.variables import PYTHON, WAITING, Names, Variables
from gdtui.errors import InputError, quote, unknown
from gdtui.expressions import Expression, parse
from gdtui.tables.table import Progress

if TYPE_CHECKING:
    from gdtui.scripts.timeline import ScriptTimeline

LEADING = ("fit", "network", "tree", "confusion", "residuals")  # the views that come first for a model that is no line


@dataclass
class Display:
    parameter: int = 0
    against: int | None = None  # the contours' second parameter; by default, the next one
    view: str = ""  # by default, the first that suits the model
    view_before: str = ""  # to which closing a layer returns
    along_step: bool = False  # whether a script's bowl follows the step's direction, and not one parameter
    axes: str = "auto"
    theme: str = "dark"
    cursor: int | None = None  # the step chosen in the history view
    phase: int = 0  # how many phases of the step have been shown; on a script, lines, which may be negative
    pace: int = 5
    playing: bool = False
    hidden: bool = False  # a lesson is asking something that the panels would give away


@dataclass(eq=False)
class Workspace:
    descent: Descent
    origins: dict[Problem, Origin]
    breakpoints: dict[int, Expression] = field(default_factory=dict)
    watches: list[Expression] = field(default_factory=list)
    display: Display = field(default_factory=Display)
    files: dict[Path, int] = field(default_factory=dict)  # that may be replaced, each with its checksum
    finished: bool = False
    set_aside: list[dict[str, Any]] = field(default_factory=list)
    """Saved runs whose table or code is not to be had. They are saved again as they are."""
    diagnosis: tuple[object, Any] | None = None  # the latest, with the place that it is about
    warnings: list[str] = field(default_factory=list)  # to be said on opening

    # What a front end hands in.
    on_change: Callable[[], None] = lambda: None
    on_screen: bool = False
    progress: Progress | None = None
    picture: Callable[[], str] | None = None

    @property
    def origin(self) -> Origin:
        return self.origins[self.descent.run.problem]

    @property
    def script(self) -> "ScriptTimeline | None":
        """The current timeline, if it is that of a script which can be run."""
        return cast("ScriptTimeline", self.descent.timeline) if self.descent.timeline.runs_script else None

    @property
    def best(self) -> Best | None:
        """None while it is not known. A picture does not wait for it, unless that is short and there is no screen."""
        model = self.descent.model
        is_short = model.data is None or model.data.table.size <= LARGE
        return (best if is_short and not self.on_screen else best_if_ready)(model)

    @property
    def parameter(self) -> int:
        return min(self.display.parameter, self.descent.model.size - 1)

    @property
    def against(self) -> int:
        size, other = self.descent.model.size, self.display.against
        return (self.parameter + 1) % size if other is None or other >= size or other == self.parameter else other

    @property
    def along_step(self) -> bool:
        return self.display.along_step and self.script is not None and not self.descent.model.parameters.is_sampled

    @property
    def features(self) -> tuple[str, ...]:
        """The names of the weights, where each belongs to one column."""
        line = self.descent.model.linear
        return line.data.features if line else ()

    @property
    def views(self) -> list[str]:
        model = self.descent.model
        names = [name for name, view in all_views().items() if view.suits(model)]
        if model.table and not model.linear:  # one weight of many says little
            names = [*dict.fromkeys([*(name for name in LEADING if name in names), *names])]
        return names

    @property
    def view(self) -> str:
        views = self.views
        return self.display.view if self.display.view in views else views[0]

    def add(self, run: Run, origin: Origin) -> None:
        self.origins[run.problem] = origin
        self.descent.enter(run)
        self.display.parameter, self.display.against, self.display.phase = 0, None, 0

    def loading(self, share: float) -> None:
        self.descent.interrupt.check()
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
        """A parameter's place, from its symbol, its column's name, its full name or its label on the screen."""
        parameters = self.descent.model.parameters
        symbols = {symbol: j for j, symbol in enumerate(parameters.symbols)}
        columns = {feature: j for j, feature in enumerate(self.features)}
        tiers = [[columns], [symbols]] if columns_first else [[symbols, columns]]
        for tier in tiers:
            if (j := _look_up(name, tier)) is not None:
                return j
        if (j := parameters.find(name)) is not None:
            return j
        if parameters.numbered:
            short_forms = {"w": 0} | {f"w{j}": j for j in range(parameters.weights)}
            if (j := _look_up(name, [short_forms])) is not None:
                return j
        raise unknown("column" if columns_first else "parameter", name, columns | symbols)

    def namesake(self, name: str) -> str:
        """A note for when `name` was taken as a symbol, though a column has that name too."""
        if name not in self.features:
            return ""
        symbol = self.descent.model.parameters.symbol(self.features.index(name))
        return "" if symbol == name else f"The weight of the column {quote(name)} is {symbol}."

    def expression(self, text: str) -> Expression:
        if self.script:
            from gdtui.debugger.scripts import script_expression

            return script_expression(self.script, text)
        return parse(text, Names(self.descent.model))

    def value(self, expression: Expression, strict: bool = False) -> Any:
        """At the current step. Where there is none it is NaN, or if `strict` a script's own error is raised."""
        if expression.tree == WAITING:
            return np.nan
        if self.script:
            from gdtui.debugger.scripts import python_value

            step, check = self.descent.state.step, self.descent.interrupt.check
            found = python_value(self.script, expression, step, self.display.phase, check)
            if not isinstance(found, dict):
                return found
            if expression.tree == PYTHON + expression.text:
                if strict:
                    raise InputError(f"{quote(expression.text)} gives {found['error']}")
                return np.nan
        value = float(np.ravel(expression(Variables(self.descent.timeline, self.descent.moment.chunk)))[0])
        return bool(value) if expression.is_condition else value


def _look_up(name: str, tables: list[dict[str, int]]) -> int | None:
    """As it is spelled, or failing that in any case."""
    spellings = [pair for table in tables for pair in table.items()]
    exact = [j for spelling, j in spellings if spelling == name]
    in_any_case = [j for spelling, j in spellings if spelling.casefold() == name.casefold()]
    return next(iter(exact + in_any_case), None)
