"""How each optimizer turns a gradient into a move, with PyTorch's formulas.

    gd        w -= α g                     then, with l1, w is shrunk towards 0 by α l1
    momentum  v = μ v + g                  w -= α v
    nesterov  v = μ v + g                  w -= α (g + μ v)
    adagrad   s = s + g²                   w -= α g / (√s + ε)
    rmsprop   s = ρ s + (1 - ρ) g²         w -= α g / (√s + ε)
    adam      m = β₁ m + (1 - β₁) g        w -= α m̂ / (√ŝ + ε)
              s = β₂ s + (1 - β₂) g²       where m̂ = m / (1 - β₁ᵗ) and ŝ = s / (1 - β₂ᵗ)

Some textbooks put α inside the velocity, or ε under the root; PyTorch does neither.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
GD, MOMENTUM, NESTEROV, ADAGRAD, RMSPROP, ADAM = range(6)


@dataclass(frozen=True)
class Optimizer:
    code: int
    memory: tuple[str, ...] = ()  # what it remembers for each parameter
    settings: tuple[str, ...] = ()
    eps: float = 0.0  # the default; only the adaptive optimizers have one

    @property
    def adaptive(self) -> bool:
        """Whether it divides by the gradient's size, so that no step can grow without bound."""
        return self.eps > 0

    def memory_size(self, parameters: int) -> int:
        return len(self.memory) * parameters + 2 * (self.code == ADAM)


OPTIMIZERS = {
    "gd": Optimizer(GD),
    "momentum": Optimizer(MOMENTUM, ("v",), ("momentum",)),
    "nesterov": Optimizer(NESTEROV, ("v",), ("momentum",)),
    "adagrad": Optimizer(ADAGRAD, ("s",), ("eps",), eps=1e-10),
    "rmsprop": Optimizer(RMSPROP, ("s",), ("rho", "eps"), eps=1e-8),
    "adam": Optimizer(ADAM, ("m", "s"), ("beta1", "beta2", "eps"), eps=1e-8),
}


class Rule(NamedTuple):
    """An optimizer with its settings, as plain numbers that compiled code can take."""

    optimizer: int
    alpha: float
    momentum: float
    rho: float
    beta1: float
    beta2: float
    eps: float


def update(rule: Rule, size: int, theta: Floats, gradient: Floats, memory: Floats, moved: Floats, kept: Floats) -> None:
    """Write the next parameters into `moved`, and the next memory into `kept`."""
    alpha = rule.alpha
    if rule.optimizer == GD:
        for j in range(size):
            moved[j] = theta[j] - alpha * gradient[j]
    elif rule.optimizer == MOMENTUM or rule.optimizer == NESTEROV:
        for j in range(size):
            kept[j] = velocity = rule.momentum * memory[j] + gradient[j]
            move = velocity if rule.optimizer == MOMENTUM else gradient[j] + rule.momentum * velocity
            moved[j] = theta[j] - alpha * move
    elif rule.optimizer == ADAGRAD or rule.optimizer == RMSPROP:
        old, new = (1.0, 1.0) if rule.optimizer == ADAGRAD else (rule.rho, 1.0 - rule.rho)
        for j in range(size):
            kept[j] = squares = old * memory[j] + new * gradient[j] * gradient[j]
            moved[j] = theta[j] - alpha * gradient[j] / (math.sqrt(squares) + rule.eps)
    else:
        # 1 - βᵗ as a running value, since compiled and interpreted powers differ in their last bit.
        kept[2 * size] = first = rule.beta1 * memory[2 * size] + (1.0 - rule.beta1)
        kept[2 * size + 1] = second = rule.beta2 * memory[2 * size + 1] + (1.0 - rule.beta2)
        for j in range(size):
            kept[j] = mean = rule.beta1 * memory[j] + (1.0 - rule.beta1) * gradient[j]
            squares = rule.beta2 * memory[size + j] + (1.0 - rule.beta2) * gradient[j] * gradient[j]
            kept[size + j] = squares
            moved[j] = theta[j] - alpha / first * mean / (math.sqrt(squares / second) + rule.eps)


def shrink(weights: Floats, amount: float) -> None:
    """Lasso's proximal step: move each weight towards 0, and stop there."""
    for j in range(len(weights)):
        weights[j] = 0.0 if abs(weights[j]) <= amount else weights[j] - math.copysign(amount, weights[j])


def widening(rule: Rule) -> float | None:
    """The largest stable alpha on a bowl, as a multiple of plain descent's. Adaptive optimizers have none."""
    mu = rule.momentum
    return {GD: 1.0, MOMENTUM: 1 + mu, NESTEROV: (1 + mu) / (1 + 2 * mu)}.get(rule.optimizer)
