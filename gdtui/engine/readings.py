"""The names that expressions know, for a whole chunk of steps at once."""

from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np

from gdtui.engine.compiler import Pulse, no_pulse
from gdtui.engine.optimizers import Floats
from gdtui.engine.problem import Problem
from gdtui.engine.regression import Regression
from gdtui.engine.run import Run
from gdtui.engine.segment import Segment
from gdtui.engine.trace import Trace


def score_name(problem: Problem) -> str | None:
    return None if not isinstance(problem, Regression) else "accuracy" if problem.classes else "mse"


def names(problem: Problem) -> list[str]:
    parameters = ["w", *(f"w[{j}]" for j in range(problem.weights)), *["b"] * problem.bias]
    scores = [name] if (name := score_name(problem)) else []
    return [
        "step",
        "epoch",
        "alpha",
        "cost",
        "prev_cost",
        "grad_norm",
        *scores,
        *parameters,
        *(f"d{p}" for p in parameters),
    ]


class Readings(Mapping[str, Floats]):
    """Each is computed when it is asked for, and is NaN where this run has no such thing."""

    def __init__(self, run: Run, segment: Segment, trace: Trace, pulse: Pulse = no_pulse) -> None:
        self._run, self._segment, self._trace, self._pulse = run, segment, trace, pulse

    @cached_property
    def _full(self) -> Trace:
        return self._segment.on_all_rows(self._trace, self._pulse)

    @cached_property
    def _slopes(self) -> Floats:
        return self._segment.problem.slopes(self._full.theta, self._full.gradient)

    def __getitem__(self, name: str) -> Floats:
        segment, trace, problem = self._segment, self._trace, self._segment.problem
        match name:
            case "step":
                return trace.steps.astype(float)
            case "epoch":
                return np.asarray(segment.schedule.epoch_at(trace.steps), dtype=float)
            case "alpha":
                return np.full(len(trace), segment.settings.alpha)
            case "cost":
                return self._full.cost
            case "prev_cost":
                return np.append(self._run.cost_at(trace.first - 1, self._pulse), self._full.cost[:-1])
            case "grad_norm":
                with np.errstate(all="ignore"):
                    norm = np.sqrt(np.einsum("ij,ij->i", self._slopes, self._slopes))
                    extreme = ~((norm > 1e-150) & (norm < 1e150))  # the squares left the range of floats
                    norm[extreme] = np.hypot.reduce(self._slopes[extreme], axis=1, initial=0.0)
                return np.asarray(norm)
            case _ if name == score_name(problem):
                return self._full.score
        symbol = name.removeprefix("d")
        index = -1 if symbol == "b" else int(symbol[2:-1] or 0) if symbol[0] == "w" else problem.weights
        if index >= problem.weights or (index < 0 and not problem.bias):
            return np.full(len(trace), np.nan)
        return (self._slopes if name[0] == "d" else trace.theta)[:, index]

    def __iter__(self) -> Iterator[str]:
        return iter(names(self._segment.problem))

    def __len__(self) -> int:
        return len(names(self._segment.problem))
