"""Which factor of each update is its learning rate."""

from __future__ import annotations

from typing import Any

from .values import as_number


def choose_rates(candidates: list[list[int]], values: dict[int, Any]) -> list[int]:
    """For each update, the likeliest factor that has turned out to be a single number."""
    numbers = {node: value for node, value in values.items() if as_number(value) is not None}
    chosen = []
    for ranked in candidates:
        likely = [node for node in ranked if node in numbers]
        fractions = [node for node in likely if not isinstance(numbers[node], int)]
        chosen += (fractions or [node for node in likely if numbers[node] == 1])[:1]
    return chosen
