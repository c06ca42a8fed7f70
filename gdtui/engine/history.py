"""A run's past as a table: every step while that is cheap, and the checkpoints after."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdtui.engine.interrupt import CheckCancel, never_cancel
from gdtui.engine.run import Run
from gdtui.engine.scores import VALIDATION
from gdtui.engine.variables import Variables

WHOLE = 10_000  # steps
VISITS = 300_000_000  # table cells that recomputing it may visit: under a second


@dataclass(frozen=True)
class History:
    columns: dict[str, NDArray[Any]]
    thinned: bool


def history(run: Run, check_cancel: CheckCancel = never_cancel) -> History:
    """From step 0 to the current one. Parameters are in the units that were shown at each step."""
    timeline, last = run.timeline, run.position
    models = [chunk.model for chunk in timeline.checkpoints(last)]
    affordable = max(VISITS // max(1, *(max(model.visits(), 30 * model.size) for model in models)), 16)
    if last <= min(WHOLE, affordable):
        chunks = list(timeline.chunks(0, last, check_cancel))
    else:
        kept = timeline.checkpoints(last - 1)
        chunks = [chunk if chunk.exact else chunk[:: math.ceil(len(chunk) / affordable)] for chunk in kept]
        chunks.append(timeline.around(last))
    scores = [name for name in ("mse", "accuracy") if any(model.score_name == name for model in models)]
    if len(timeline.scores.until(last)) or any(model.data and model.data.held_out for model in models):
        scores.append(VALIDATION)
    symbols = max((model.parameters.symbols for model in models), key=len)
    parts = [Variables(timeline, chunk, check_cancel) for chunk in chunks]
    names = ["step", "epoch", "alpha", "cost", *scores, *symbols, *(f"d{symbol}" for symbol in symbols)]
    columns: dict[str, NDArray[Any]] = {name: np.concatenate([part[name] for part in parts]) for name in names}
    columns |= {name: columns[name].astype(np.int64) for name in ("step", "epoch")}
    columns["scaled"] = np.concatenate([np.full(len(chunk), chunk.model.scaled) for chunk in chunks])
    return History(columns, thinned=len(columns["step"]) <= last)
