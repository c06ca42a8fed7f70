"""What a descent shows of itself at one step."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Self

if TYPE_CHECKING:
    from gdtui.engine.timelines.moment import Moment

Status = Literal["ready", "descending", "converged", "stalled", "diverging", "exploded"]
BLOWN_UP = 1e3  # a cost that has grown this many times, and is still rising, is diverging


class _ReadOnDemand:
    """Fields that are not yet set are asked of a source."""

    __slots__ = ("_source",)

    @classmethod
    def read_from(cls, source: "Moment") -> Self:
        state = cls.__new__(cls)
        object.__setattr__(state, "_source", source)
        return state

    if not TYPE_CHECKING:  # which would take any misspelt field for a real one

        def __getattr__(self, name: str) -> Any:
            if name not in self.__dataclass_fields__:
                raise AttributeError(f"a state has no {name!r}")
            object.__setattr__(self, name, value := self._source.field(name))
            return value

        @property
        def __dict__(self) -> dict[str, Any]:
            return {name: getattr(self, name) for name in self.__dataclass_fields__}


@dataclass(frozen=True, slots=True)
class State(_ReadOnDemand):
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
    r2: float | None
    val_cost: float | None  # on the held-out rows, without penalties


def direction(gradient: float) -> str:
    """Which way a parameter should go to lower the cost."""
    if gradient < 0:
        return "up"
    return "down" if gradient > 0 else "stay"
