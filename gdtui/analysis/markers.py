"""Numbers such as -200 or 9999 that stand for missing values."""

import re
from dataclasses import dataclass

import numpy as np

from gdtui.engine.arrays import Floats
from gdtui.engine.data import Data
from gdtui.errors import quote
from gdtui.figures import counted, figure, listed

SAMPLED = 200_000  # values that are looked through


@dataclass(frozen=True)
class Marker:
    value: float
    columns: tuple[str, ...]
    rows: int
    others: tuple[float, float]  # the range of the first column's other values

    @property
    def text(self) -> str:
        return f"{self.value:.15g}"

    @property
    def message(self) -> str:
        low, high = map(figure, self.others)
        others = "the other values" if len(self.columns) == 1 else f"the other values of {quote(self.columns[0])}"
        return (
            f"{self.text} looks like a mark for a missing value, in {counted(self.rows, 'row')} of "
            f"{listed([quote(name) for name in self.columns])}: {others} lie between {low} and {high}. "
            f"It is being fitted as a real number; --missing={self.text} drops those rows."
        )


def find_markers(data: Data) -> list[Marker]:
    step = data.rows // max(SAMPLED // (data.width + 1), 1000) + 1
    found: dict[float, list[tuple[str, Floats]]] = {}
    for name, column in zip((data.target, *data.features), (data.y, *data.x.T), strict=True):
        sample = column[::step]
        for value in {float(sample.min()), float(sample.max())}:
            if _stands_apart(value, sample):
                found.setdefault(value, []).append((name, column))
    markers = []
    for value, columns in found.items():
        rows = int(np.any([column == value for _, column in columns], axis=0).sum())
        others = columns[0][1][columns[0][1] != value]
        markers.append(Marker(value, tuple(name for name, _ in columns), rows, (others.min(), others.max())))
    return markers


def _stands_apart(value: float, column: Floats) -> bool:
    """A marker is a number that someone made up: all nines, or round and negative. It lies far from the rest."""
    text = f"{value:.15g}"
    all_nines = re.fullmatch(r"-?9[9.]*9", text) is not None
    if not (all_nines or re.fullmatch(r"-(\d)(0*|\1*)", text)):
        return False
    others = column[column != value]
    distinct = np.unique(others)
    if len(distinct) < 5 or (len(column) - len(others) < 2 and not all_nines):
        return False
    distance, spacing = abs(distinct - value).min(), np.diff(distinct).max()
    if value < 0 <= distinct[0]:  # the only negative value
        return bool(distance > max(others.std(), 3 * spacing))
    return bool(distance > max(np.ptp(distinct), 3 * spacing))


def without(data: Data, marker: Marker) -> Data:
    kept = (data.x != marker.value).all(axis=1) & (data.y != marker.value)
    return Data(data.x[kept], data.y[kept], data.features, data.target, data.labels)
