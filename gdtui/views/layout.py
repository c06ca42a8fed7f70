"""Numbers and tables that fit the room they are given."""

import textwrap
from collections.abc import Sequence

from gdtui.errors import printable
from gdtui.figures import figure
from gdtui.views.canvas import width_of


def fitted(value: float | None, width: int, digits: int = 6) -> str:
    """With as many of the digits as fit."""
    for fewer in range(digits, 0, -1):
        if len(text := figure(value, fewer, zeros=True)) <= width and (fewer > 2 or "e" in text or fewer == digits):
            return text
    for fewer in range(min(digits, width), 0, -1):
        if len(text := figure(value, fewer, scientific=True)) <= width:
            return text
    return text


def shortened(text: str, width: int) -> str:
    """Cut in the middle, since similar names tend to differ at their ends."""
    head, tail = text[: max(width - 3, 0)], text[-2:]
    while head and width_of(f"{head}…{tail}") > width:
        head = head[:-1]
    return text if width_of(text) <= width else f"{head}…{tail}"


def table(
    header: Sequence[str], rows: Sequence[Sequence[str]], left: Sequence[int] = (0,), room: int = 10_000
) -> list[str]:
    """Aligned lines. Columns that do not fit are left out, from the right."""
    cells = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(width_of, column)) for column in zip(*cells, strict=True)]
    while len(widths) > 2 and sum(widths) + 2 * len(widths) - 2 > room:
        widths.pop()

    def padded(k: int, cell: str) -> str:
        space = " " * (widths[k] - width_of(cell))
        return cell + space if k in left else space + cell

    return ["  ".join(padded(k, cell) for k, cell in enumerate(row[: len(widths)])).rstrip() for row in cells]


def wrapped(text: str, width: int, first: str = "", rest: str = "") -> list[str]:
    return textwrap.wrap(
        printable(text), max(width, 8), initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )


def as_many_as_fit(parts: Sequence[str], room: int) -> str:
    """Side by side, from the first, which is always kept."""
    kept = list(parts)
    while len("  ".join(kept)) > room and len(kept) > 1:
        kept.pop()
    return "  ".join(kept)
