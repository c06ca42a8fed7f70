"""What a descent shows of itself at one step."""

from dataclasses import dataclass

from gdtui.engine.regression import Regression
from gdtui.engine.segment import Segment
from gdtui.engine.status import Status, status


@dataclass(frozen=True)
class State:
    """The parameters after `step` updates, and the cost and gradient there, on all rows."""

    step: int
    epoch: int
    status: Status
    alpha: float
    scaled: bool
    w: tuple[float, ...]
    b: float | None
    dw: tuple[float, ...]
    db: float | None
    cost: float
    mse: float | None
    accuracy: float | None
    original_w: tuple[float, ...]
    original_b: float | None


def state_at(segment: Segment, step: int) -> State:
    problem = segment.problem
    here = segment.on_all_rows(segment.window(step, step + 1)[:1])
    theta, score = here.theta[0], float(here.score[0])
    table = problem if isinstance(problem, Regression) else None
    return State(
        step,
        segment.schedule.epoch_at(step),
        status(segment, step, here),
        segment.settings.alpha,
        segment.settings.scale,
        *problem.split(theta),
        *problem.split(problem.slopes(theta, here.gradient[0])),
        float(here.cost[0]),
        score if table and not table.classes else None,
        score if table and table.classes else None,
        *problem.split(problem.to_original(theta)),
    )


def direction(gradient: float) -> str:
    """Which way a parameter should go to lower the cost."""
    return "up" if gradient < 0 else "down" if gradient > 0 else "stay"
