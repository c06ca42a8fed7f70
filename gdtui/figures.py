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


def counted(count: int, noun: str = "step") -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}" if count < 10**15 else f"{figure(count, 2)} {noun}s"


def listed(names: Sequence[str], most: int = 4) -> str:
    names = [*names[: most - 1], f"{len(names) - most + 1} more"] if len(names) > most else names
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
