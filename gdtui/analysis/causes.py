"""What is wrong with a descent, with the columns responsible and the evidence."""

from dataclasses import dataclass

import numpy as np

from gdtui.engine.arrays import Floats
from gdtui.engine.models.linear import Linear
from gdtui.engine.models.model import Model
from gdtui.engine.settings import Settings
from gdtui.errors import quote
from gdtui.figures import figure, listed

STRETCHED = 1000  # beyond this condition number, even the best alpha needs about 10,000 steps
FAR = 2.5  # standard deviations from zero
UNEVEN = 10  # times another column's spread


@dataclass(frozen=True)
class Cause:
    id: str
    columns: tuple[str, ...]
    message: str


def _named(problem: Linear, chosen: Floats) -> tuple[tuple[str, ...], str]:
    """The columns with a score above 0, highest first, and their names for a sentence."""
    columns = tuple(problem.data.features[j] for j in np.argsort(-chosen, kind="stable") if chosen[j] > 0)
    return columns, listed([quote(name) for name in columns])


def _standardised(problem: Linear) -> Linear:
    return Linear(problem.data, Settings(scale=True, bias=problem.parameters.has_bias))


def ties(problem: Linear) -> list[Cause]:
    """Columns that add nothing. They matter however fast the descent is, since no one answer is the right one."""
    if not len(problem.bowl.flat):
        return []
    causes, std = [], problem.data.std[:-1]
    constant = (std == 0) & (problem.parameters.has_bias | (problem.data.mean[:-1] == 0))
    if constant.any():
        columns, names = _named(problem, constant * 1.0)
        message = f"The value of {names} is the same in every row, so it says nothing and its weight means nothing."
        causes.append(Cause("constant-feature", columns, message))
    flat = abs(problem.bowl.flat[:, : problem.parameters.weights]) * ~constant
    if len(problem.bowl.flat) > constant.sum():
        columns, names = _named(problem, (flat.max(axis=0) > 1e-6 * flat.max()) * 1.0)
        message = (
            f"{names} repeat each other: one can be worked out from the rest. Many sets of weights share the "
            "lowest cost, and the start decides which is reached. Scaling cannot cure this."
        )
        causes.append(Cause("collinear", columns, message))
    return causes


def stretches(problem: Linear) -> list[Cause]:
    """Why the bowl is a long narrow valley, in which no alpha is fast."""
    standard = _standardised(problem).curvature
    mean, std = problem.data.mean[:-1], problem.data.std[:-1]
    varies = std > 0
    causes = []
    if not problem.scaled and varies.any():
        size = np.where(varies, std if problem.parameters.has_bias else np.hypot(mean, std), np.nan)
        distance = np.nan_to_num(abs(mean) / size) * problem.parameters.has_bias
        sizes = np.append(size, [1.0] * problem.parameters.has_bias)  # the bias has a column of ones
        uneven, far = np.nanmax(sizes) / np.nanmin(sizes), distance.max()
        only = (standard.condition or 1) < STRETCHED  # then the blame lies here, even if neither stands out
        if uneven >= UNEVEN or (only and uneven >= far and uneven > 2):
            apart = abs(
                np.log(np.nan_to_num(size / (1.0 if problem.parameters.has_bias else np.nanmin(size)), nan=1.0))
            )
            columns, names = _named(problem, apart * (apart >= min(np.log(UNEVEN), apart.max())))
            ends = [int(np.nanargmax(sizes)), int(np.nanargmin(sizes))]
            wide, narrow = (
                f"{quote(problem.data.features[j])} varies by about {figure(sizes[j], 2)}"
                if j < len(size)
                else "the bias counts in ones"
                for j in ends
            )
            message = (
                f"The sizes differ {figure(uneven, 2)} times: {wide}, while {narrow}. "
                "An alpha that is small enough for the one barely moves the other."
            )
            causes.append(Cause("feature-scale", columns, message))
        if far >= FAR or (only and far > uneven and far > 1):
            columns, names = _named(problem, distance * (distance >= min(FAR, far)))
            j = int(distance.argmax())
            which = f"{quote(problem.data.features[j])} " * (len(columns) > 1)
            message = (
                f"The values of {names} lie far from zero: {which}around {figure(mean[j])}, give or "
                f"take {figure(std[j], 2)}. Its weight can nearly stand in for the bias, "
                "so the cost soon looks flat while the bias crawls."
            )
            causes.append(Cause("feature-offset", columns, message))
    if (standard.condition or 1) >= STRETCHED or (problem.scaled and (standard.condition or 1) >= STRETCHED / 10):
        share = abs(standard.directions[-1][: problem.parameters.weights])
        columns, names = _named(problem, share * (share >= 0.2 * share.max()))
        message = (
            f"{names} nearly repeat each other, so their weights can trade places at almost no cost. Scaling cannot "
            f"cure this: even scaled, the bowl is stretched {figure(standard.condition, 2)} to 1."
        )
        causes.append(Cause("collinear", columns, message))
    return causes


def resting_place(surface: Model, theta: Floats) -> tuple[Cause, Floats] | None:
    """If the flat point `theta` is not the lowest: why not, and a better place to go on from."""
    cost, reach = float(surface.costs(theta[None])[0]), max(float(abs(theta).max()), 1.0)
    here = ", ".join(
        f"{name} = {figure(round(x, 7))}" for name, x in zip(surface.parameters.symbols[:4], theta, strict=False)
    )
    hessian = surface.hessian(theta)
    if hessian is not None:
        flattest = np.linalg.eigh(hessian).eigenvectors[:, 0]
        beside = theta + np.outer([0.01, -0.01], flattest * np.sign(flattest[abs(flattest).argmax()])) * reach
        falls = cost - surface.costs(beside)
        if (lower := falls > 1e-12 * abs(cost) + 1e-6 * abs(falls).max()).any():
            message = (
                f"At {here} the slope is 0, but the cost falls away to one side: a saddle or a hilltop, not a minimum."
            )
            return Cause("saddle", (), message), beside[lower.argmax()]
    rng = np.random.default_rng(0)
    tries = 20_000 if surface.formula else 500
    around = theta + rng.uniform(-1, 1, (tries, surface.size)) * reach * rng.choice([1, 3, 10], (tries, 1))
    costs = np.nan_to_num(surface.costs(around), nan=np.inf, posinf=np.inf, neginf=np.inf)
    if costs.min() < cost - 1e-6 * (abs(cost) + np.median(abs(costs[np.isfinite(costs)] - cost)) * 1e-3):
        message = (
            f"The minimum at {here} is only local: its cost is {figure(cost)}, and {figure(costs.min())} can be had "
            "elsewhere. Descent only goes downhill, so the start decides where it ends."
        )
        return Cause("local-minimum", (), message), around[costs.argmin()]
    return None
