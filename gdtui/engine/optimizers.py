"""How each optimizer turns a gradient g into new parameters w, with PyTorch's formulas.

Some textbooks put alpha inside the velocity, or eps under the root; PyTorch does neither.

A rule reads its memory from `before` and writes it to `after`. It takes single numbers or arrays, and numba compiles
it. It uses no powers, since compiled and interpreted ones differ in their last bit.
"""

import math
from collections import namedtuple
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

FRACTIONS = (0, 0.5, 0.8, 0.9, 0.95, 0.99, 0.999)


def option(default: float | None, about: str, below: float = 1.0, menu: tuple[object, ...] = FRACTIONS) -> Any:
    """A number from 0 up to `below`, which becomes an option of every interface. With no default, it is above 0."""
    return field(default=default, metadata={"about": about, "below": below, "menu": menu})


@dataclass(frozen=True)
class Hyperparameters:
    alpha: float = 1.0  # replaced by one that suits the problem, unless the user gives one
    momentum: float = option(0.9, "For momentum and nesterov")
    rho: float = option(0.99, "RMSProp's smoothing")
    beta1: float = option(0.9, "Adam's smoothing of gradients")
    beta2: float = option(0.999, "Adam's smoothing of their squares")
    eps: float | None = option(
        None, "What adaptive optimizers add before dividing", math.inf, ("default", 1e-12, 1e-8, 1e-4)
    )


OPTIONS = {each.name: each for each in fields(Hyperparameters) if each.metadata}
Rates = namedtuple("Rates", ["alpha", *OPTIONS])  # type: ignore[misc]
"""The hyperparameters as plain numbers, which compiled code can take."""


def with_alpha(rates: Any, alpha: float) -> Any:
    """For one step of a schedule."""
    return Rates(alpha, *rates[1:])  # type: ignore[call-arg]


@dataclass(frozen=True)
class Optimizer:
    rule: Callable[[Any, Any, Any, Any, Any], Any]
    formula: tuple[str, ...]  # the rule as expressions, for the screen, exported scripts and the manual
    memory: Mapping[str, str] = field(default_factory=dict)
    """What it keeps for each parameter, and what that is. A thing with no words is the same for all parameters."""
    options: tuple[str, ...] = ()
    limit: Callable[[Any], float] | None = None  # its largest stable alpha on a bowl, over plain descent's
    eps: float = 0.0  # the default
    step_size: str = ""  # for an adaptive optimizer: what takes the place of alpha
    crossing: tuple[int, int] = (100, 100)
    """An adaptive optimizer's default alpha reaches the optimum in about this many steps: on all rows, on batches."""

    @property
    def adaptive(self) -> bool:
        """Whether it divides by the gradient's size, so that each parameter moves by about alpha."""
        return bool(self.step_size)

    @property
    def plain(self) -> bool:
        return not self.memory


def gradient_descent(w: Any, g: Any, before: Any, after: Any, rates: Any) -> Any:
    return w - rates.alpha * g


def momentum(w: Any, g: Any, before: Any, after: Any, rates: Any) -> Any:
    after[0] = velocity = rates.momentum * before[0] + g
    return w - rates.alpha * velocity


def nesterov(w: Any, g: Any, before: Any, after: Any, rates: Any) -> Any:
    after[0] = velocity = rates.momentum * before[0] + g
    return w - rates.alpha * (g + rates.momentum * velocity)


def adagrad(w: Any, g: Any, before: Any, after: Any, rates: Any) -> Any:
    after[0] = squares = before[0] + g * g
    return w - rates.alpha * g / (np.sqrt(squares) + rates.eps)


def rmsprop(w: Any, g: Any, before: Any, after: Any, rates: Any) -> Any:
    after[0] = squares = rates.rho * before[0] + (1.0 - rates.rho) * g * g
    return w - rates.alpha * g / (np.sqrt(squares) + rates.eps)


def adam(w: Any, g: Any, before: Any, after: Any, rates: Any) -> Any:
    after[0] = mean = rates.beta1 * before[0] + (1.0 - rates.beta1) * g
    after[1] = squares = rates.beta2 * before[1] + (1.0 - rates.beta2) * g * g
    # Both averages start at 0. The same averages of a constant 1, which are 1 - beta**step, correct for that.
    after[2] = c1 = rates.beta1 * before[2] + (1.0 - rates.beta1)
    after[3] = c2 = rates.beta2 * before[3] + (1.0 - rates.beta2)
    return w - rates.alpha / c1 * mean / (np.sqrt(squares / c2) + rates.eps)


def shrink(w: Any, amount: float) -> Any:
    """Lasso's proximal step: move each weight towards 0, and stop there."""
    return np.sign(w) * np.maximum(abs(w) - amount, 0.0) + 0.0  # adding 0 turns -0 into 0


OPTIMIZERS = {
    "gd": Optimizer(gradient_descent, ("w = w - alpha * g",), limit=lambda rates: 1.0),
    "momentum": Optimizer(
        momentum,
        ("v = momentum * v + g", "w = w - alpha * v"),
        memory={"v": "velocity"},
        options=("momentum",),
        limit=lambda rates: 1 + rates.momentum,
    ),
    "nesterov": Optimizer(
        nesterov,
        ("v = momentum * v + g", "w = w - alpha * (g + momentum * v)"),
        memory={"v": "velocity"},
        options=("momentum",),
        limit=lambda rates: (1 + rates.momentum) / (1 + 2 * rates.momentum),
    ),
    "adagrad": Optimizer(
        adagrad,
        ("s = s + g**2", "w = w - alpha * g / (sqrt(s) + eps)"),
        memory={"s": "squares"},
        options=("eps",),
        eps=1e-10,
        step_size="alpha / (sqrt(s) + eps)",
        crossing=(2, 2),  # its steps shrink of themselves
    ),
    "rmsprop": Optimizer(
        rmsprop,
        ("s = rho * s + (1 - rho) * g**2", "w = w - alpha * g / (sqrt(s) + eps)"),
        memory={"s": "squares"},
        options=("rho", "eps"),
        eps=1e-8,
        step_size="alpha / (sqrt(s) + eps)",
        crossing=(1000, 100),  # on all rows, it ends by bouncing about alpha to and fro
    ),
    "adam": Optimizer(
        adam,
        (
            "m = beta1 * m + (1 - beta1) * g",
            "s = beta2 * s + (1 - beta2) * g**2",
            "c1 = beta1 * c1 + (1 - beta1)",
            "c2 = beta2 * c2 + (1 - beta2)",
            "m_hat = m / c1",
            "s_hat = s / c2",
            "w = w - alpha * m_hat / (sqrt(s_hat) + eps)",
        ),
        memory={"m": "mean", "s": "squares", "c1": "", "c2": ""},
        options=("beta1", "beta2", "eps"),
        eps=1e-8,
        step_size="alpha / (sqrt(s_hat) + eps)",
    ),
}
