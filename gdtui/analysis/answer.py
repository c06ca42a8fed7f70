"""What `why` answers about a run on a table or a formula."""

from dataclasses import dataclass, field

from gdtui.analysis.causes import Cause
from gdtui.analysis.forecast import Forecast


@dataclass(frozen=True)
class Fix:
    commands: tuple[str, ...]
    forecast: Forecast
    changes_optimum: bool
    cost: float  # after the commands, and then `steps` steps
    steps: int
    near_bottom: bool
    message: str
    val_cost: float | None = None  # at the same place


@dataclass(frozen=True)
class Diagnosis:
    forecast: Forecast
    outlook: str  # the forecast in words
    causes: list[Cause]
    fixes: list[Fix] = field(default_factory=list)
    healthy: bool = False
    near_bottom: bool = False
    cost: float | None = None  # that the run has after `steps` more steps
    steps: int | None = None
    lowest: float | None = None
    alpha_limit: float | None = None
    alpha_best: float | None = None
    condition: float | None = None
    best_step: int | None = None  # so far, on the held-out rows
