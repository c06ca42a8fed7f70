"""Where quoted cells end, in text that may also have inch marks and stray quotes."""

import re
from collections.abc import Sequence

from gdtui.tables.cells import is_number, is_word


def ends_in_quotes(text: str, boundary: str, *, starts_in_quotes: bool = False) -> bool:
    """Whether `text` stops within a quoted cell. `boundary` is a pattern for what separates cells.

    Doubled quotes change nothing. A quote at the start of a cell opens one, or closes the one that is open.
    After any other quote no cell is open: it closed one, or is an inch mark. So only the end needs a look.
    """
    if '"' not in text:
        return starts_in_quotes
    pattern = rf'"(?<!"")(?:"")*+(?!")(?P<cell_start> *(?:{boundary}|\n|\Z))?'
    last_line = text.rfind("\n", 0, text.rfind('"')) + 1  # of those with a quote
    switches = False
    for start, stop in (last_line, len(text)), (0, last_line):  # the last line nearly always settles it
        for match in re.finditer(pattern, text[start:stop][::-1]):
            if match["cell_start"] is None:
                return switches
            switches = not switches
    return starts_in_quotes != switches


def swallows_rows(cells: Sequence[str], separator: str) -> bool:
    """Whether a cell of several lines begins and ends in what would be two like rows, were its quotes plain text."""
    for position, cell in enumerate(cells):
        first, *others = cell.split("\n")
        if not others:
            continue
        upper = [*cells[:position], *first.split(separator)]
        lower = [*others[-1].split(separator), *cells[position + 1 :]]
        if len(upper) == len(lower) == len(cells) > 1 and _are_alike(upper, lower, position):
            return True
    return False


def _are_alike(upper: Sequence[str], lower: Sequence[str], quoted: int) -> bool:
    """Whether two rows have numbers in more of the same columns than they have a number against a word."""
    pairs = [pair for position, pair in enumerate(zip(upper, lower, strict=True)) if position != quoted]
    matches = sum(all(map(is_number, pair)) for pair in pairs)
    clashes = sum(any(map(is_number, pair)) and any(map(is_word, pair)) for pair in pairs)
    return matches > clashes
