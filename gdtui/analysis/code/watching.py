"""Calling a function in one form, and recording what it gives."""

import random
import re
import tracemalloc
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from gdtui.analysis.code.explain import Track, errors
from gdtui.analysis.code.forms import Form
from gdtui.analysis.code.functions import Function
from gdtui.analysis.code.guard import Failure
from gdtui.analysis.code.probes import Probe, built_in
from gdtui.analysis.code.program import Program
from gdtui.analysis.code.results import Reading
from gdtui.engine.arrays import Floats

# First count of steps, and alpha. Later counts serve loops that report every `steps // 10` steps.
SCHEDULES = ((1, 0.05), (10, 0.02), (100, 0.002))
WATCHED = 4


@dataclass(frozen=True)
class Record:
    probe: Probe
    results: list[Any]
    """Of a gradient or a cost at each point; of a loop, after one more step each."""
    alpha: float | None = None

    def track(self, reading: Reading) -> Track | None:
        read = [reading.of(result, self.probe.width) for result in self.results]
        if self.alpha and read[0] is None:
            del read[0]  # a history of no steps is empty
        if any(row is None for row in read):
            return None
        rows = np.array(read)
        if not self.alpha:
            return Track(self.probe, self.probe.points, rows)
        moved = (rows[:-1] != rows[1:]).any(axis=1)  # a loop may stop early
        moved |= not moved.any()
        return Track(self.probe, rows[:-1][moved], -np.diff(rows, axis=0)[moved] / self.alpha, rows[1:][moved])


@dataclass(frozen=True)
class Caller:
    program: Program
    function: Function
    form: Form

    @property
    def binary(self) -> bool:
        """Whether the code may be logistic, and so needs a target of 0 and 1."""
        helpers = [f.text for f in self.program.cast.members if self.function.takes(f.kind)]
        return bool(re.search(r"exp\(|expit|sigmoid|tanh|\blog|\be \*\*", " ".join([self.function.text, *helpers])))

    def __call__(self, x: Floats, y: Floats, at: Floats, **settings: Any) -> Any:
        values = self.form.values(self.function, x, y, at) | settings
        if self.function.takes("prediction"):
            z = x @ at[:-1] + at[-1]
            values["prediction"] = (errors("logistic", z, 0 * z) if self.binary else z).reshape(np.shape(values["y"]))
        if self.function.kind != "loop":
            return self.program.call(self.function, values)
        cast = self.program.cast
        for role, helper in (("cost", cast.cost), ("gradient", cast.gradient)):
            if self.function.takes(role):
                values[role] = self.program.get(helper.name) if helper else lambda *_: 0.0
        np.random.seed(0)
        random.seed(0)
        start = np.array(values["w"])
        result = self.program.call(self.function, values)
        return (result,) if np.array_equal(start, values["w"]) else (result, values["w"])  # moved in place

    def run(self, probe: Probe, alpha: float, steps: float, start: Floats | None = None, **settings: int) -> Any:
        self.program.reset()
        return self(probe.x, probe.y, probe.points[0] if start is None else start, alpha=alpha, steps=steps, **settings)

    def record(self, probe: Probe) -> Record:
        if self.function.kind != "loop" or not self.function.takes("steps"):
            self.program.reset()
            return Record(probe, [self(probe.x, probe.y, at, alpha=SCHEDULES[0][1]) for at in probe.points])
        for first, alpha in SCHEDULES:
            try:
                results = [self.run(probe, alpha, first + count) for count in range(WATCHED)]
                break
            except Failure as failure:
                if failure.kind is not ZeroDivisionError or first == SCHEDULES[-1][0]:
                    raise
        with suppress(Failure):
            results.insert(0, self.run(probe, alpha, first - 1))
        return Record(probe, results, alpha)

    def tracks(self, records: Sequence[Record], reading: Reading) -> list[Track]:
        """Empty if the results cannot be read in this way."""
        tracks = []
        for record in records:
            if (track := record.track(reading)) is None:
                return []
            if self.function.kind == "loop" and not record.alpha:  # a single step, from each point
                track = Track(track.probe, track.at, (track.at - track.seen) / SCHEDULES[0][1], track.seen)
            tracks.append(track)
        return tracks

    def makes_table(self) -> bool:
        """Whether an n by n array is built. Memory shows it even when the call then fails."""
        probe = built_in(300, self.form.width or 2, self.binary)
        tracemalloc.start()
        with suppress(Failure):
            self(probe.x, probe.y, probe.points[0], alpha=0.01, steps=1)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak >= probe.rows * probe.y.nbytes
