"""Named blocks of numbers, such as w and b or W1 and b1, laid end to end in one flat array called theta.

Only this module knows where in theta a parameter lies. An array of many points has one theta in each row.
"""

import math
import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gdtui.engine.arrays import Flags, Floats
from gdtui.errors import InputError

LISTED = 10_000  # numbers in a block, above which a state gives only their norm


@dataclass(frozen=True)
class Block:
    name: str
    shape: tuple[int, ...]
    start: int
    whole: tuple[int, ...] | None = None  # the shape of the tensor, if these numbers are only its leading corner

    @cached_property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def full_shape(self) -> tuple[int, ...]:
        return self.whole or self.shape

    @property
    def span(self) -> slice:
        return slice(self.start, self.start + self.size)

    def of(self, theta: Floats) -> Floats:
        return theta[..., self.span].reshape((*theta.shape[:-1], *self.shape))


@dataclass(frozen=True)
class Parameters:
    blocks: tuple[Block, ...]
    numbered: bool = True
    """Whether commands and histories call them w[0], w[1] and so on, whatever their blocks are."""

    @classmethod
    def named(
        cls, shapes: Mapping[str, Sequence[int]], numbered: bool = False, wholes: Mapping[str, Sequence[int]] = {}
    ) -> "Parameters":
        blocks: list[Block] = []
        for name, shape in shapes.items():
            sides, whole = tuple(map(int, shape)), tuple(map(int, wholes.get(name, shape)))
            blocks.append(Block(name, sides, sum(block.size for block in blocks), None if whole == sides else whole))
        return cls(tuple(blocks), numbered)

    @classmethod
    def linear(cls, weights: int, bias: bool) -> "Parameters":
        return cls.named({"w": (weights,), "b": ()} if bias else {"w": (weights,)}, numbered=True)

    @cached_property
    def size(self) -> int:
        return sum(block.size for block in self.blocks)

    @cached_property
    def is_sampled(self) -> bool:
        """Whether theta holds only a corner of some block."""
        return any(block.whole for block in self.blocks)

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        return {block.name: block.shape for block in self.blocks}

    def split(self, theta: Floats) -> dict[str, Floats]:
        return {block.name: block.of(theta) for block in self.blocks}

    def describe(self, theta: Floats, gradient: Floats) -> dict[str, dict[str, Any]]:
        """Each block as plain data, for a state."""
        described = {}
        for block in self.blocks:
            value, slope = block.of(theta), block.of(gradient)
            listed = block.size <= LISTED and block.whole is None
            described[block.name] = {
                "shape": list(block.full_shape),
                "value": value.tolist() if listed else None,
                "gradient": slope.tolist() if listed else None,
                "norm": math.nan if block.whole else norm(value),
                "gradient_norm": math.nan if block.whole else norm(slope),
            }
        return described

    # Any parameters can also be seen as weights w, and perhaps one bias b after them.

    @cached_property
    def has_bias(self) -> bool:
        last = self.blocks[-1]
        return len(self.blocks) > 1 and (last.name, last.shape) == ("b", ())

    @cached_property
    def weights(self) -> int:
        return self.size - 1 if self.has_bias else self.size

    @cached_property
    def penalised(self) -> Flags:
        """All but the biases, which our models call b, b1, b2 and so on."""
        return np.concatenate([np.full(block.size, not block.name.startswith("b")) for block in self.blocks])

    def is_weight(self, j: int) -> bool:
        return j < self.weights

    def weights_of(self, theta: Floats) -> Floats:
        return theta[..., : self.weights]

    def bias_of(self, theta: Floats) -> Any:
        """0 where there is none."""
        return theta[..., -1] if self.has_bias else np.zeros(theta.shape[:-1])

    def join(self, w: Any, b: Any) -> Floats:
        """b is left out where there is none."""
        theta = np.empty((*np.shape(w)[:-1], self.size))
        self.weights_of(theta)[:] = w
        if self.has_bias:
            theta[..., -1] = b
        return theta

    def w_and_b(self, theta: Floats) -> tuple[tuple[float, ...], float | None]:
        return tuple(self.weights_of(theta).tolist()), float(theta[-1]) if self.has_bias else None

    def placed(self, theta: Floats, w: Sequence[float] | None, b: float | None) -> Floats:
        """A copy with the w and b that are given. One number sets every weight."""
        if w is not None and len(w) not in (1, self.weights):
            raise InputError(f"{len(w)} values were given for w, but there are {self.weights} weights")
        if b is not None and not self.has_bias:
            raise InputError("a value was given for b, but this descent has no b")
        return self.join(self.weights_of(theta) if w is None else w, self.bias_of(theta) if b is None else b)

    # The names of single numbers.

    def block_at(self, j: int) -> Block:
        return self.blocks[bisect_right(self.blocks, j, key=lambda block: block.start) - 1]

    def block_beside(self, j: int, way: int) -> Block:
        """The next (1) or the previous (-1), round the ends."""
        return self.blocks[(self.blocks.index(self.block_at(j)) + way) % len(self.blocks)]

    def row_beside(self, j: int, way: int) -> int:
        """The same place in the next or previous row of its block, or else the nearest row of the block beside it."""
        block = self.block_at(j)
        moved = j + way * math.prod(block.shape[1:])
        if block.start <= moved < block.start + block.size:
            return moved
        other = self.block_beside(j, way)
        return other.start if way > 0 else other.start + other.size - math.prod(other.shape[1:])

    def full_name(self, j: int) -> str:
        """Such as b or W1[0,2]."""
        block = self.block_at(j)
        if block.size == 1:
            return block.name
        return f"{block.name}[{','.join(map(str, np.unravel_index(j - block.start, block.shape)))}]"

    def symbol(self, j: int) -> str:
        """As commands and histories spell it."""
        if not (self.numbered and self.is_weight(j)):
            return self.full_name(j)
        return "w" if self.weights == 1 else f"w[{j}]"

    def label(self, j: int) -> str:
        """As the screen spells it."""
        if self.numbered and self.block_at(j).name == "w":
            return "W" if self.weights == 1 else f"W{j}"
        return self.full_name(j)

    @cached_property
    def symbols(self) -> tuple[str, ...]:
        """Of the first parameters, or of all if that is not too many to list."""
        return tuple(map(self.symbol, range(min(self.size, LISTED))))

    def find(self, name: str) -> int | None:
        """The place of a parameter, by its full name or its symbol. A block's name alone means its first number."""
        match = re.fullmatch(r"(.+?)(?:\[(\d{1,9}(?:,\d{1,9})*)\])?", name.replace(", ", ","))
        if match is None:
            return None
        blocks = [*self.blocks, Block("w", (self.weights,), 0)] if self.numbered else self.blocks
        for block in blocks:
            if block.name == name:
                return block.start
            if block.name == match[1] and match[2]:
                index = tuple(map(int, match[2].split(",")))
                if len(index) == len(block.shape) and all(i < n for i, n in zip(index, block.shape, strict=True)):
                    return block.start + int(np.ravel_multi_index(index, block.shape))
        return None


def norm(values: Floats) -> float:
    """The Euclidean length, also of numbers whose squares would overflow."""
    if values.size <= 100:
        return math.hypot(*values.ravel().tolist())
    largest = float(abs(values).max())
    if not 0 < largest < math.inf:
        return largest
    return largest * float(np.linalg.norm(values / largest))
