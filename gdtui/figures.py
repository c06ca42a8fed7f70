"""Numbers and lists as they are written in sentences and tables."""

import math
from collections.abc import Sequence


def figure(value: float | None, digits: int = 4, scientific: bool = False, zeros: bool = False) -> str:
    """At least `digits` significant digits, with thousands separators where that stays short.

    With `zeros`, a rounded value keeps its trailing zeros, so that a column of them holds still.
    """
    if value is None or math.isnan(value):
        return "none"
    if math.isinf(value):
        return "too large"
    if value and (scientific or not 1e-4 <= abs(value) < 10.0 ** max(digits, 9)):
        mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
        return f"{mantissa.rstrip('0').rstrip('.') if '.' in mantissa else mantissa}e{int(exponent)}"
    places = max(digits - 1 - math.floor(math.log10(abs(value))), 0) if value else 0
    text = f"{value + 0.0:,.{places}f}"
    rounded = zeros and not math.isclose(float(text.replace(",", "")), value, rel_tol=1e-14)
    return text.rstrip("0").rstrip(".") if places and not rounded else text


def signed(value: float, digits: int = 4) -> str:
    """In brackets if negative, to follow an operator."""
    return f"({figure(value, digits)})" if value < 0 else figure(value, digits)


def counted(count: int, noun: str = "step") -> str:
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}s" if count < 10**15 else f"{figure(count, 2)} {noun}s"


def listed(names: Sequence[str], most: int = 4) -> str:
    names = [*names[: most - 1], f"{len(names) - most + 1} more"] if len(names) > most else names
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _ladder(value: float) -> list[float]:
    """The numbers of the form 1, 2 or 5 times a power of ten that lie around `value`."""
    power = math.floor(math.log10(value))
    rungs = (float(f"{digit}e{exponent}") for exponent in range(power - 1, power + 2) for digit in (1, 2, 5))
    return [rung for rung in rungs if 0 < rung < math.inf]


def round_down(value: float) -> float:
    """Along 1, 2, 5. A value that misses one of these only by rounding counts as on it."""
    value = 1.0 if math.isnan(value) else min(max(value, 1e-307), 1e300)
    return max(rung for rung in _ladder(value) if rung <= value * (1 + 1e-9))


def next_rung(value: float, up: bool) -> float:
    """The next number along 1, 2, 5."""
    if up:
        return min((rung for rung in _ladder(value) if rung > value), default=value)
    return max((rung for rung in _ladder(value) if rung < value), default=value)
