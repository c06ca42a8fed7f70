"""What a model has learned by some step, put to use: predictions and errors, in the table's own units."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdtui.engine.arrays import Floats, Steps
from gdtui.engine.interrupt import CheckCancel, never_cancel
from gdtui.engine.models.table import TableModel
from gdtui.engine.replay.segment import Segment
from gdtui.engine.timelines.timeline import Timeline
from gdtui.engine.training import powers
from gdtui.errors import InputError

PIECE = 10_000  # rows that are predicted at a time


@dataclass(frozen=True, eq=False)
class Fit:
    model: TableModel
    segment: Segment
    step: int

    @classmethod
    def at(cls, timeline: Timeline, step: int) -> "Fit":
        segment, model = timeline.segment_at(step), timeline.model_at(step).table
        if not (segment and model):
            raise InputError("that needs a model of a table, and this run has no table")
        return cls(model, segment, step)

    def outputs(self, x: Floats, check_cancel: CheckCancel = never_cancel) -> Floats:
        """Each row's z. x has the table's own columns."""
        parts = []
        for first in range(0, max(len(x), 1), PIECE):
            check_cancel()
            parts.append(self.segment.outputs(self.step, powers(x[first : first + PIECE], self.model.data.degree)))
        return np.concatenate(parts)

    def predict(self, x: Floats) -> NDArray[Any]:
        z = self.outputs(x)
        return np.array(self.class_names)[self.model.likeliest(z)] if self.model.classes else z

    def probabilities(self, x: Floats) -> Floats:
        if not self.model.classes:
            raise InputError(f"only a classifier gives probabilities, and the cost is {self.model.cost_name}")
        return self.model.probabilities(self.outputs(x))

    @property
    def class_names(self) -> list[str | float]:
        return [self.model.data.whole.class_name(k) for k in range(len(self.model.classes or ()))]

    def on_rows(self, places: Steps, check_cancel: CheckCancel = never_cancel) -> tuple[Floats, Floats]:
        """z and y for some rows of the whole table, with classes counted from 0."""
        whole = self.model.data.whole
        return self.outputs(whole.x[places], check_cancel), self.model.coded(whole.y[places])

    def residuals(self, z: Floats, y: Floats) -> Floats:
        """What each row still lacks: y less the prediction or, among many classes, 1 less its own one's probability."""
        if not self.model.classes:
            return y - z
        chances = self.model.probabilities(z)
        return 1 - chances[np.arange(len(y)), y.astype(np.intp)] if self.model.cost.multiclass else y - chances[:, 1]

    def confusion(self, places: Steps, check_cancel: CheckCancel = never_cancel) -> Steps:
        """How many of these rows of each true class (down) are taken for each class (across)."""
        (z, y), count = self.on_rows(places, check_cancel), len(self.model.classes or ())
        pairs = y.astype(np.intp) * count + self.model.likeliest(z)
        return np.bincount(pairs, minlength=count * count).reshape(count, count)
