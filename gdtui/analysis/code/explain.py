"""Which formula, right or wrong, gives the numbers that the code gave.

A loop's steps divided by alpha are gradients too, so one search serves gradients and loops.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from gdtui.analysis.code.probes import Probe
from gdtui.engine.arrays import Floats
from gdtui.engine.costs import COSTS

TOLERANCE = 1e-3  # wide enough for float32, finite differences and an epsilon inside a logarithm
EXACT = 1e-9
WEIGHTS, BIAS = slice(0, -1), slice(-1, None)

ROWS, NOTHING = "the number of rows", "nothing"
DIVISORS: dict[str, Callable[[int, int], float]] = {
    ROWS: lambda n, d: n,
    NOTHING: lambda n, d: 1,
    "the number of columns": lambda n, d: d,
    "the number of columns, counting the ones": lambda n, d: d + 1,
    "one less than the number of rows": lambda n, d: n - 1,
    "one more than the number of rows": lambda n, d: n + 1,
    "the number of rows twice over": lambda n, d: n * n,
    "rows times columns": lambda n, d: n * d,
    "rows times columns, counting the ones": lambda n, d: n * (d + 1),
    "one over the number of rows, which multiplies by it": lambda n, d: 1 / n,
}
CARRIES: tuple[Callable[[int], float], ...] = (lambda n: 0, lambda n: 1, lambda n: 1 / n, lambda n: 2 / n)
"""How much of the last gradient stays in a sum that is not reset: all, or what dividing it in place leaves."""


@dataclass(frozen=True)
class Track:
    """What the code did on one table. Each array has a row for each call or step, of weights and then the bias."""

    probe: Probe
    at: Floats
    seen: Floats
    after: Floats | None = None


@dataclass(frozen=True)
class Scale:
    """The code gives `factor` times the sum over the rows, divided by `divisor`."""

    divisor: str
    factor: float
    misfit: float


@dataclass(frozen=True)
class Account:
    """How the code arrives at the gradient of the weights, or of the bias."""

    cost: str
    formula: str
    order: str
    piles_up: bool
    scale: Scale

    @property
    def doubt(self) -> float:
        """A further mistake has to earn its place by a much closer fit."""
        return max(self.scale.misfit, EXACT) * 10.0 ** (bool(self.formula) + bool(self.order) + self.piles_up)


def near(value: float, *targets: float) -> bool:
    return any(abs(value - target) <= 3 * TOLERANCE * abs(target) for target in targets)


def fit(pairs: Iterator[tuple[Probe, Floats, Floats]]) -> Scale | None:
    """The scale that turns each table's expected sums into the numbers seen, if there is one."""
    ratios, misfit = [], 0.0
    for probe, seen, expected in pairs:
        size = np.vdot(expected, expected)
        if size < 1e-20 and not (abs(seen) > 1e-9).any():
            continue  # a table on which both are zero says nothing
        ratio = np.vdot(seen, expected) / size
        misfit = max(float(abs(seen - ratio * expected).max() / abs(seen).max()), misfit)
        if not misfit < TOLERANCE:
            return None
        ratios.append((ratio, probe.rows, probe.width))
    scales = []
    for name, divisor in DIVISORS.items() if len(ratios) > 1 else ():
        factors = [float(ratio * divisor(n, d)) for ratio, n, d in ratios]
        if near(factors[0], factors[-1]) and (spread := float(np.ptp(factors)) / abs(factors[0])) < TOLERANCE:
            scales.append(Scale(name, factors[0], max(misfit, spread)))
    return scales[0] if scales else None


def row_losses(cost: str, predictions: Floats, y: Any) -> tuple[Floats, Floats]:
    """The engine's cost and slope for each row."""
    return COSTS[cost].loss(predictions, y), COSTS[cost].slope(predictions, y)


def errors(cost: str, predictions: Floats, y: Floats) -> Floats:
    """Prediction minus target. The engine's logistic slope needs a target of 0 or 1, so it is taken at 0."""
    return np.asarray(row_losses(cost, predictions, 0.0)[1] - y)


def _newer(order: str, size: int) -> Floats:
    """Row j marks the parameters that have already moved when parameter j's gradient is taken."""
    marks = np.tri(size, k=-1) * ("one by one" in order)
    marks[-1, :-1], marks[:-1, -1] = "w first" in order, "b first" in order
    return marks


def sums(track: Track, cost: str, formula: str = "", order: str = "") -> Floats:
    """The gradient before any division, with the given mistakes."""
    design, y = track.probe.design.T, track.probe.y
    at = track.at[:, None]
    if order and track.after is not None:
        at = at + _newer(order, len(design)) * (track.after - track.at)[:, None]
    error = errors(cost, at @ design - (formula == "no b") * at[..., -1:], y)
    if formula == "mean y":  # the n by n table, summed along y
        error = error + y - y.mean()
    elif formula == "mean prediction":  # the same table, summed the other way
        error = (error + y).mean(axis=2, keepdims=True) - y
    return np.asarray((error * (np.ones_like(design) if formula == "no x" else design)).sum(axis=2))


def explain(tracks: Sequence[Track], part: slice, costs: Sequence[str]) -> Account | None:
    formulas = ("", "no x", "mean y", "mean prediction", "no b") if part == WEIGHTS else ("", "no b")
    orders = ["", "b first", "one by one", "b first, one by one"] if part == WEIGHTS else ["", "w first"]
    ways = product(costs, formulas, orders if tracks[0].after is not None else [""])
    best = None
    for cost, formula, order in ways:
        expected: dict[int, Floats] = {}
        for carry in CARRIES:
            scale = fit(_pairs(tracks, part, carry, expected, (cost, formula, order)))
            account = scale and Account(cost, formula, order, carry is not CARRIES[0], scale)
            if account and account.scale.misfit <= EXACT:
                return account
            if account and (not best or account.doubt < best.doubt):
                best = account
    return best


def _pairs(
    tracks: Sequence[Track],
    part: slice,
    carry: Callable[[int], float],
    expected: dict[int, Floats],
    way: tuple[str, str, str],
) -> Iterator[tuple[Probe, Floats, Floats]]:
    """Lazily, because most explanations already fail on the first table."""
    for index, track in enumerate(tracks):
        if index not in expected:
            expected[index] = sums(track, *way)
        seen, kept = track.seen[:, part], carry(track.probe.rows)
        if kept:
            yield track.probe, seen[1:] - kept * seen[:-1], expected[index][1:, part]
        else:
            yield track.probe, seen, expected[index][:, part]
