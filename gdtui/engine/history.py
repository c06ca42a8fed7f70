"""A run's past as a table: every step while that is cheap, and the kept steps after."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdtui.engine.compiler import Pulse, no_pulse
from gdtui.engine.readings import Readings, score_name
from gdtui.engine.run import Run
from gdtui.engine.segment import Segment
from gdtui.engine.trace import Trace

WHOLE = 10_000  # steps
VISITS = 300_000_000  # table cells that recomputing it may visit: under a second


@dataclass(frozen=True)
class History:
    columns: dict[str, NDArray[Any]]
    thinned: bool


def history(run: Run, pulse: Pulse = no_pulse) -> History:
    """From step 0 to the current one. Parameters are in the units that were shown at each step."""
    last = run.position
    problems = [segment.problem for segment, _, _ in run.spans(0, last)]
    affordable = max(VISITS // max(max(problem.step_rows.size for problem in problems), 1), 16)
    parts: list[tuple[Segment, Trace]]
    if last <= min(WHOLE, affordable):
        parts = list(run.chunks(0, last, pulse))
    else:
        parts = [(s, t if s.exact else t[:: -(-len(t) // affordable)]) for s, t in run.marks(last - 1)]
        parts += run.chunks(last, last, pulse)
    scores = [name for name in ("mse", "accuracy") if name in map(score_name, problems)]
    symbols = max((problem.symbols for problem in problems), key=len)
    readings = [Readings(run, segment, trace, pulse) for segment, trace in parts]
    names = ["step", "epoch", "alpha", "cost", *scores, *symbols, *(f"d{symbol}" for symbol in symbols)]
    columns: dict[str, NDArray[Any]] = {name: np.concatenate([part[name] for part in readings]) for name in names}
    columns |= {name: columns[name].astype(np.int64) for name in ("step", "epoch")}
    columns["scaled"] = np.concatenate([np.full(len(trace), segment.settings.scale) for segment, trace in parts])
    return History(columns, thinned=len(columns["step"]) <= last)
