"""The names that expressions know, for a whole chunk of steps at once."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gdtui.engine.arrays import Floats
from gdtui.engine.interrupt import CheckCancel, never_cancel
from gdtui.engine.layers import measured_gradient_norms
from gdtui.engine.models.model import Model
from gdtui.engine.timelines.timeline import Chunk, Timeline

GENERAL = ("step", "epoch", "alpha", "cost", "prev_cost", "grad_norm")
PYTHON = "python:"  # in front of a name that is an expression for a script's own Python
WAITING = "waiting:"  # the name of an expression that no run has a value for: Python from a saved file


@dataclass(frozen=True)
class Names(Collection[str]):
    """A parameter is known by any of its names, and its gradient by the same with a d in front."""

    model: Model

    def __contains__(self, name: object) -> bool:
        if name in GENERAL or name in self.model.score_names or name == self.model.cost_variable:
            return True
        find = self.model.parameters.find
        return find(str(name)) is not None or find(str(name).removeprefix("d")) is not None

    def __iter__(self) -> Iterator[str]:
        parameters = self.model.parameters
        symbols = [*(block.name for block in parameters.blocks), *parameters.symbols]
        return iter(dict.fromkeys([*GENERAL, *self.model.score_names, *symbols, *(f"d{symbol}" for symbol in symbols)]))

    def __len__(self) -> int:
        return len(list(iter(self)))


class Variables(Mapping[str, Floats]):
    """Each is computed when it is asked for, and is NaN where this run has no such thing."""

    def __init__(self, timeline: Timeline, chunk: Chunk, check_cancel: CheckCancel = never_cancel) -> None:
        self._timeline, self._chunk, self._check_cancel = timeline, chunk, check_cancel

    @cached_property
    def _slopes(self) -> Floats:
        full = self._chunk.on_all_rows(self._check_cancel)
        return self._chunk.model.slopes(full.theta, full.gradient)

    def __getitem__(self, name: str) -> Floats:
        chunk, steps = self._chunk, self._chunk.records.steps
        match name:
            case "step":
                return steps.astype(float)
            case "epoch":
                return np.asarray(chunk.epoch_at(steps), dtype=float)
            case "alpha":
                return chunk.alpha
            case "cost" | chunk.model.cost_variable:
                return chunk.on_all_rows(self._check_cancel).cost
            case "prev_cost":
                return self._previous_costs()
            case "grad_norm":
                return self._gradient_norms()
            case "val_cost" if "val_cost" in chunk.model.score_names:
                return chunk.val_costs(self._check_cancel)
            case "r2" if chunk.model.table and chunk.model.score_name == "mse":
                return np.asarray(chunk.model.table.r2(self["mse"]))
            case chunk.model.score_name:
                return chunk.on_all_rows(self._check_cancel).score
        if name.startswith(PYTHON):
            return self._timeline.evaluate(name.removeprefix(PYTHON), steps, self._check_cancel)
        if (j := chunk.model.parameters.find(name)) is not None:
            return chunk.records.theta[:, j]
        if (j := chunk.model.parameters.find(name.removeprefix("d"))) is not None:
            return self._slopes[:, j]
        return np.full(len(chunk), np.nan)

    def _previous_costs(self) -> Floats:
        records = self._chunk.records
        previous = np.append(self._timeline.cost_at(records.first - 1, self._check_cancel), self["cost"][:-1])
        if records.last - records.first >= len(records):
            previous[1:][np.diff(records.steps) > 1] = np.nan
        return previous

    def _gradient_norms(self) -> Floats:
        segment = self._chunk.segment
        if segment and (known := segment.gradient_norms(self._chunk.records.steps)) is not None:
            return known
        if self._chunk.model.parameters.is_sampled:
            return measured_gradient_norms(self._timeline, self._chunk.records, self._check_cancel)
        with np.errstate(all="ignore"):
            norms = np.sqrt(np.einsum("ij,ij->i", self._slopes, self._slopes))
            extreme = ~((norms > 1e-150) & (norms < 1e150))  # the squares left the range of floats
            norms[extreme] = np.hypot.reduce(self._slopes[extreme], axis=1, initial=0.0)
        return np.asarray(norms)

    def __iter__(self) -> Iterator[str]:
        return iter(Names(self._chunk.model))

    def __len__(self) -> int:
        return len(Names(self._chunk.model))
