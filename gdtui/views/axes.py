"""Axis ranges that hold still, and their labels."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from gdtui.engine.arrays import Floats
from gdtui.figures import figure, next_rung, round_down

LABEL = 6  # cells
HUGE = 1e307  # so that the difference of two limits stays finite


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    log: bool = False  # then the limits are powers of ten
    whole: bool = False  # ticks only at whole numbers

    @classmethod
    def over(cls, low: float, high: float) -> "Axis":
        """From any two numbers, even equal or infinite ones."""
        low, high = (float(np.clip(np.nan_to_num(x), -HUGE, HUGE)) for x in (low, high))
        least = max(1e-13 * max(abs(low), abs(high)), 1e-300)
        if high - low > least:
            return cls(low, high)
        margin = abs(low) / 10 or 1
        return cls(low - margin - least, low + margin + least)

    @classmethod
    def around(cls, middle: float, half: float) -> "Axis":
        return cls.over(middle - half, middle + half)

    @classmethod
    def rounded(cls, low: float, high: float) -> "Axis":
        """Out to round numbers, so that it changes seldom while its contents do."""
        exact = cls.over(low, high)
        step = round_down(exact.span / 2)
        return cls.over(math.floor(exact.low / step) * step, math.ceil(exact.high / step) * step)

    @property
    def span(self) -> float:
        return self.high - self.low

    @property
    def middle(self) -> float:
        return self.low + self.span / 2

    @property
    def end(self) -> float:
        return float(10.0**self.high if self.log else self.high)

    def holds(self, value: float, margin: float = 0.0) -> bool:
        return self.low + margin * self.span <= value <= self.high - margin * self.span

    def share(self, values: Floats) -> Floats:
        """How far along the axis each value lies, from 0 to 1."""
        return ((np.log10(values) if self.log else values) - self.low) / self.span

    def ticks(self, most: int) -> tuple[tuple[float, str], ...]:
        """Each with its share of the axis."""
        return _ticks(self, most)


@lru_cache(maxsize=64)  # axes hold still, so most frames ask for the same again
def _ticks(axis: Axis, most: int) -> tuple[tuple[float, str], ...]:
    step = next_rung(max(axis.span / max(most, 1), 1e-305) * (1 - 1e-9), up=True)
    if axis.whole or (axis.log and axis.span >= 1):
        step = max(step, 1.0)
    first, last = math.ceil(axis.low / step - 1e-9), math.floor(axis.high / step + 1e-9)
    values = [k * step for k in range(first, last + 1)] or [axis.middle]
    return tuple(((v - axis.low) / axis.span, _power(v) if axis.log else _label(v, step)) for v in values)


def _label(value: float, step: float) -> str:
    digits = max(math.floor(math.log10(abs(value)) - math.log10(step) + 1e-9) + 2, 2) if value else 1
    for unit, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if unit <= abs(value) < 1e3 * unit and step >= unit / 100:
            return figure(value / unit, digits) + suffix
    return figure(value, digits).replace(",", "") if abs(value) < 1e9 else f"{value:.{digits}g}".replace("e+", "e")


def _power(exponent: float) -> str:
    return _label(10.0**exponent, 10.0**exponent) if -4 <= exponent < 12 else f"1e{exponent:.0f}"
