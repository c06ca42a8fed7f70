"""The numbers in a lesson's text, which all come from the engine."""

import re
from collections.abc import Callable

import numpy as np

from gdtui.analysis.forecast import best_alpha, forecast
from gdtui.analysis.reference import best, gap
from gdtui.debugger.workspace import Workspace
from gdtui.engine.descent import Descent
from gdtui.engine.readings import names
from gdtui.engine.regression import Regression
from gdtui.engine.status import alpha_limit
from gdtui.errors import InputError, quote
from gdtui.expressions import holds, parse
from gdtui.figures import figure


def _best(descent: Descent, j: int) -> float | None:
    theta = best(descent.problem).theta
    return None if theta is None else float(theta[j])


VARIABLES: dict[str, Callable[[Descent], float | None]] = {
    "best_w": lambda d: _best(d, 0),
    "best_b": lambda d: _best(d, -1) if d.problem.bias else None,
    "best_cost": lambda d: best(d.problem).cost,
    "gap": lambda d: gap(d.problem, d.theta, d.state.cost),
    "limit": lambda d: alpha_limit(d.segment),
    "best_alpha": best_alpha,
    "condition": lambda d: d.problem.curvature.condition if isinstance(d.problem, Regression) else None,
    "steps_left": lambda d: forecast(d).steps,
    "converged": lambda d: d.state.status == "converged",
    "stalled": lambda d: d.state.status == "stalled",
    "diverged": lambda d: d.state.status in ("diverging", "exploded"),
    "scaled": lambda d: d.state.scaled,
    "rows": lambda d: d.problem.model.rows,
    "weights": lambda d: d.problem.weights,
    "zero_weights": lambda d: d.state.w.count(0.0),
    "batch_size": lambda d: d.segment.schedule.size or d.problem.model.rows,
    "l1": lambda d: d.settings.l1,
    "l2": lambda d: d.settings.l2,
}
BLANK = re.compile(r"\{\{|\}\}|\{([^{}]*?)(?::([1-9]))?\}")


class LessonVariables:
    """The debugger's expressions, with the names above and those that a page has kept with `let`."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.kept: dict[str, float] = {}

    def value(self, text: str) -> float:
        expression = parse(text, [*self.kept, *names(self.workspace.descent.problem), *VARIABLES])
        return float(expression({name: np.float64(self._named(name)) for name in expression.names}))

    def _named(self, name: str) -> float:
        if name in self.kept:
            return self.kept[name]
        value = (
            VARIABLES[name](self.workspace.descent)
            if name in VARIABLES
            else self.workspace.value(self.workspace.expression(name))
        )
        return np.nan if value is None else value

    def holds(self, condition: str | bool) -> bool:
        return condition if isinstance(condition, bool) else bool(holds(self.value(condition)))

    def let(self, text: str) -> None:
        name, _, expression = (part.strip() for part in text.partition("="))
        if not (name.isidentifier() and expression):
            raise InputError(f"write 'let NAME = EXPRESSION', not {quote('let ' + text)}")
        self.kept[name] = self.value(expression)

    def blank(self, found: re.Match[str]) -> str:
        """What stands for `{expression}`, `{expression:digits}`, or a doubled brace."""
        return found[0][0] if found[1] is None else figure(self.value(found[1]), int(found[2] or 4))
