"""What a descent shows of itself at one step."""

from dataclasses import dataclass, field
from typing import Any, Literal

Status = Literal["ready", "descending", "converged", "stalled", "diverging", "exploded"]
BLOWN_UP = 1e3  # a cost that has grown this many times, and is still rising, is diverging


@dataclass(frozen=True)
class State:
    """The parameters after `step` updates, and the cost and gradient there, on all rows."""

    step: int
    epoch: int
    status: Status
    alpha: float | None  # that the next update uses
    scaled: bool
    w: tuple[float, ...]
    b: float | None
    dw: tuple[float, ...]
    db: float | None
    cost: float | None
    mse: float | None
    accuracy: float | None
    original_w: tuple[float, ...]
    original_b: float | None
    parameters: dict[str, dict[str, Any]] = field(compare=False)  # the same numbers, by their blocks' names
    r2: float | None = None
    val_cost: float | None = None  # on the held-out rows, without penalties


def direction(gradient: float) -> str:
    """Which way a parameter should go to lower the cost."""
    if gradient < 0:
        return "up"
    return "down" if gradient > 0 else "stay"
