"""Steps that differ from plain descent on purpose: a penalty on the weights, or a rate that shrinks."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from gdtui.analysis.code.explain import ROWS, Account, Scale, Track, sums
from gdtui.engine.arrays import Floats

STRONGEST = 4  # a mistyped update, such as `w = -alpha * dw`, looks like a penalty of 1 / alpha
PENALTY = "The gradient also has a ridge or lasso penalty, which pulls the weights towards 0."
DECAY = "The learning rate shrinks from step to step."


def _same(seen: Floats, expected: Floats) -> bool:
    return bool(abs(seen - expected).max() < 1e-5 * abs(seen).max())


def _penalised(track: Track, plain: Floats) -> bool:
    extra = (track.seen - plain).ravel()
    for pull, on_bias in product((track.at, np.sign(track.at)), (0, 1)):
        pull = (pull * np.append(np.ones(track.probe.width), on_bias)).ravel()
        strength = extra @ pull / (pull @ pull)
        if 0 < strength <= STRONGEST and _same(extra, strength * pull):
            return True
    return False


def _decays(track: Track, plain: Floats) -> bool:
    rates = (track.seen * plain).sum(axis=1) / (plain * plain).sum(axis=1)
    falling = track.after is not None and 0.4 < rates[0] < 1.001 and rates[-1] > 0 and (np.diff(rates) < 0).all()
    return bool(falling and len(rates) > 2 and _same(track.seen, rates[:, None] * plain))


def variant(tracks: Sequence[Track], costs: Sequence[str]) -> tuple[Account, str] | None:
    """The plain gradient behind the steps, and a note on what was done to it."""
    for cost, factor, (fits, note) in product(costs, (1, 2), ((_penalised, PENALTY), (_decays, DECAY))):
        if all(fits(track, factor * sums(track, cost) / track.probe.rows) for track in tracks):
            return Account(cost, "", "", False, Scale(ROWS, factor, 0.0)), note
    return None
