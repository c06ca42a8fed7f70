"""The numbers in a lesson's text, which all come from the engine."""

import re
from collections.abc import Callable

import numpy as np

from gdtui.analysis.forecast import best_alpha
from gdtui.analysis.overfitting import best_step
from gdtui.analysis.reference import best, gap
from gdtui.analysis.trial import forecast
from gdtui.debugger.workspace import Workspace
from gdtui.engine.descent import Descent
from gdtui.engine.replay.status import alpha_limit
from gdtui.engine.variables import Names, Variables
from gdtui.errors import InputError, quote
from gdtui.expressions import holds, parse
from gdtui.figures import figure


def _best_w_and_b(descent: Descent) -> tuple[float | None, float | None]:
    theta = best(descent.model).theta
    if theta is None:
        return None, None
    w, b = descent.model.parameters.w_and_b(theta)
    return w[0], b


def _rows(descent: Descent) -> int:
    return descent.model.data.rows if descent.model.data else 1


def _line(workspace: Workspace) -> int | None:
    listing = workspace.descent.timeline.listing(workspace.descent.state.step, workspace.display.phase)
    return listing.line if listing else None


VARIABLES: dict[str, Callable[[Descent], float | None]] = {
    "best_w": lambda d: _best_w_and_b(d)[0],
    "best_b": lambda d: _best_w_and_b(d)[1],
    "best_cost": lambda d: best(d.model).cost,
    "gap": lambda d: gap(d.model, d.theta, d.cost),
    "limit": lambda d: alpha_limit(d.segment),
    "best_alpha": best_alpha,
    "condition": lambda d: d.model.curvature.condition if d.model.curvature else None,
    "steps_left": lambda d: forecast(d).steps,
    "converged": lambda d: d.state.status == "converged",
    "stalled": lambda d: d.state.status == "stalled",
    "diverged": lambda d: d.state.status in ("diverging", "exploded"),
    "scaled": lambda d: d.state.scaled,
    "rows": _rows,
    "weights": lambda d: d.model.parameters.weights,
    "zero_weights": lambda d: d.state.w.count(0.0),
    "batch_size": lambda d: d.segment.batches.size or _rows(d),
    "l1": lambda d: d.settings.l1,
    "l2": lambda d: d.settings.l2,
    "degree": lambda d: d.settings.degree,
    "best_step": lambda d: None if d.state.val_cost is None else best_step(d),
}
ON_SCREEN: dict[str, Callable[[Workspace], float | None]] = {"phase": lambda w: w.display.phase, "line": _line}
BLANK = re.compile(r"\{\{|\}\}|\{([^{}]*?)(?::([1-9]))?\}")


class LessonVariables:
    """The debugger's expressions, with the names above and those that a page has kept with `let`."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.kept: dict[str, float] = {}

    def value(self, text: str) -> float:
        expression = parse(text, [*self.kept, *Names(self.workspace.descent.model), *VARIABLES, *ON_SCREEN])
        return float(expression({name: np.float64(self._named(name)) for name in expression.names}))

    def _named(self, name: str) -> float:
        if name in self.kept:
            return self.kept[name]
        descent = self.workspace.descent
        if name in VARIABLES:
            value = VARIABLES[name](descent)
        elif name in ON_SCREEN:
            value = ON_SCREEN[name](self.workspace)
        else:
            value = float(Variables(descent.timeline, descent.moment.chunk)[name][0])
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
