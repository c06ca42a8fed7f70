"""One step of a timeline: the fields of its public state, and the arrays behind them."""

import math
from functools import cached_property
from typing import TYPE_CHECKING, Any

from gdtui.engine.arrays import Floats
from gdtui.engine.records import Records
from gdtui.engine.state import State, Status

if TYPE_CHECKING:
    from gdtui.engine.timelines.timeline import Chunk, Timeline

Line = tuple[tuple[float, ...], float | None]  # w and b


class Moment:
    """Each thing is worked out when it is asked for. Some take a pass over the table, and a loop may want none."""

    def __init__(self, timeline: "Timeline", step: int) -> None:
        self._timeline, self.step, self.model = timeline, step, timeline.model_at(step)
        self._state: State | None = None

    @property
    def state(self) -> State:
        return self._state or State.read_from(self)

    def complete(self) -> "Moment":
        """Work out everything now, for steps that may not be had again, or for another thread."""
        self._state = self._state or State(**vars(self.state))
        return self

    @cached_property
    def chunk(self) -> "Chunk":
        return self._timeline.around(self.step, after=1)[:1]  # the status needs the next step, so take both at once

    @cached_property
    def _on_all_rows(self) -> Records:
        return self.chunk.on_all_rows()

    @cached_property
    def slopes(self) -> Floats:
        return self.model.slopes(self.theta, self._on_all_rows.gradient[0])

    def _at_hand(self) -> tuple[Records, int]:
        """Some records, and this step's place among them."""
        if "chunk" not in vars(self) and (segment := self._timeline.segment_at(self.step)):
            recent = segment.recent
            if 0 <= (place := self.step - recent.first) < len(recent):
                return recent, place
        return self.chunk.records, 0

    @property
    def theta(self) -> Floats:
        records, place = self._at_hand()
        theta: Floats = records.theta[place]
        return theta

    @cached_property
    def _original(self) -> Line:
        return self.model.parameters.w_and_b(self.model.to_original(self.theta))

    def _score(self, name: str) -> float | None:
        return float(self._on_all_rows.score[0]) if self.model.score_name == name else None

    def field(self, name: str) -> Any:
        """Of the state."""
        parameters = self.model.parameters
        match name:
            case "step":
                return self.step
            case "w" | "b":
                return parameters.w_and_b(self.theta)[0 if name == "w" else 1]
            case "cost":
                segment = self._timeline.segment_at(self.step)
                records, place = self._at_hand() if segment and segment.exact else (self._on_all_rows, 0)
                return _known(records.cost[place])
            case "dw" | "db":
                return parameters.w_and_b(self.slopes)[0 if name == "dw" else 1]
            case "original_w" | "original_b":
                return self._original[0 if name == "original_w" else 1]
            case "status":
                return self._status
            case "epoch":
                return self.chunk.epoch_at(self.step)
            case "alpha":
                return _known(self.chunk.alpha[0])
            case "scaled":
                return self.model.scaled
            case "mse" | "accuracy":
                return self._score(name)
            case "r2":
                mse = self._score("mse")
                return _known(self.model.table.r2(mse)) if self.model.table and mse is not None else None
            case "val_cost":
                return self._val_cost
        return parameters.describe(self.theta, self.slopes)

    @cached_property
    def _status(self) -> Status:
        return self._timeline.status(self.step, self._on_all_rows)

    @cached_property
    def _val_cost(self) -> float | None:
        return _known(self.chunk.val_costs()[0])


def _known(value: float) -> float | None:
    return None if math.isnan(value) else float(value)
