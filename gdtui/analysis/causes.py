"""What can be wrong with a table's columns, with the ones responsible and the evidence."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdtui.engine.arrays import Floats
from gdtui.engine.models.linear import Linear
from gdtui.engine.settings import Settings
from gdtui.errors import quote
from gdtui.figures import figure, listed

STRETCHED = 100  # from this condition number on, columns count as nearly repeating each other
FAR = 2.5  # standard deviations from zero
UNEVEN = 10  # times another column's spread


@dataclass(frozen=True)
class Cause:
    id: str
    columns: tuple[str, ...]
    message: str


def _named(model: Linear, scores: NDArray[Any], least: float) -> tuple[tuple[str, ...], str]:
    """The columns that score at least so much, highest first, and their names for a sentence."""
    columns = tuple(model.data.features[j] for j in np.argsort(-scores, kind="stable") if scores[j] >= least)
    return columns, listed([quote(name) for name in columns])


def ties(model: Linear) -> list[Cause]:
    """Columns that add nothing. They matter however fast the descent is, since no one answer is the right one."""
    if not len(model.bowl.flat):
        return []
    causes, constant = [], model.data.std[:-1] == 0
    if not model.parameters.has_bias:  # then a constant column does the bias's work
        constant &= model.data.mean[:-1] == 0
    if constant.any():
        columns, names = _named(model, np.where(constant, 1.0, 0.0), 1.0)
        message = f"The value of {names} is the same in every row, so it says nothing and its weight means nothing."
        causes.append(Cause("constant-feature", columns, message))
    if len(model.bowl.flat) > np.count_nonzero(constant):
        involved = np.where(constant, 0.0, abs(model.parameters.weights_of(model.bowl.flat)).max(axis=0))
        columns, names = _named(model, np.where(involved > 1e-6 * involved.max(), 1.0, 0.0), 1.0)
        message = (
            f"{names} repeat each other: one can be worked out from the rest. Many sets of weights share the "
            "lowest cost, and the start decides which is reached. Scaling cannot cure this."
        )
        causes.append(Cause("collinear", columns, message))
    return causes


def cured_by_scaling(model: Linear) -> list[Cause]:
    """Which columns are to blame, once an experiment has shown that scaling helps."""
    mean, std = model.data.mean[:-1], model.data.std[:-1]
    if not (std > 0).any():
        return []
    has_bias = model.parameters.has_bias
    sizes = np.where(std > 0, std if has_bias else np.hypot(mean, std), np.nan)
    offsets = np.nan_to_num(abs(mean) / sizes) if has_bias else np.zeros(len(mean))
    all_sizes = model.parameters.join(sizes, 1.0)  # the bias has a column of ones
    uneven, far = np.nanmax(all_sizes) / np.nanmin(all_sizes), offsets.max()
    causes = []
    if uneven >= UNEVEN or uneven >= max(far, 1.5):
        causes.append(_uneven(model, all_sizes, uneven))
    if far >= FAR or far > uneven or (far > 0.5 and not causes):
        causes.append(_offset(model, offsets))
    return causes


def _uneven(model: Linear, sizes: Floats, ratio: float) -> Cause:
    def spread_of(j: int) -> str:
        feature = model.feature(j)
        return f"{quote(feature)} varies by about {figure(sizes[j], 2)}" if feature else "the bias counts in ones"

    usual = 1.0 if model.parameters.has_bias else np.nanmin(sizes)
    apart = abs(np.log(np.nan_to_num(model.parameters.weights_of(sizes) / usual, nan=1.0)))
    message = (
        f"The sizes differ {figure(ratio, 2)} times: {spread_of(int(np.nanargmax(sizes)))}, while "
        f"{spread_of(int(np.nanargmin(sizes)))}. An alpha that is small enough for the one barely moves the other."
    )
    return Cause("feature-scale", _named(model, apart, min(np.log(UNEVEN), apart.max()))[0], message)


def _offset(model: Linear, offsets: Floats) -> Cause:
    data, j = model.data, int(offsets.argmax())
    columns, names = _named(model, offsets, min(FAR, offsets[j]))
    which = f"{quote(data.features[j])} " if len(columns) > 1 else ""
    message = (
        f"The values of {names} lie far from zero: {which}around {figure(data.mean[j])}, give or "
        f"take {figure(data.std[j], 2)}. Its weight can nearly stand in for the bias, "
        "so the cost soon looks flat while the bias crawls."
    )
    return Cause("feature-offset", columns, message)


def nearly_collinear(model: Linear) -> list[Cause]:
    """For a run that even scaling leaves slow."""
    standard = Linear(model.data, Settings(scale=True, bias=model.parameters.has_bias)).curvature
    if (standard.condition or 1) < STRETCHED:
        return []
    share = abs(model.parameters.weights_of(standard.directions[-1]))
    columns, names = _named(model, share, 0.2 * share.max())
    message = (
        f"{names} nearly repeat each other, so their weights can trade places at almost no cost. Scaling cannot "
        f"cure this: even scaled, the bowl is stretched {figure(standard.condition, 2)} to 1."
    )
    return [Cause("collinear", columns, message)]


def collapsed(alpha: float, step: int, without: str) -> Cause:
    message = f"The schedule takes alpha down to {figure(alpha, 2)} by step {step:,}, too soon. Without it: {without}."
    return Cause("alpha-collapsed", (), message)
