"""Where the table is among the rows of a file: below titles, under its names, above a total."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from gdtui.errors import InputError, quote
from gdtui.figures import counted
from gdtui.tables import limits
from gdtui.tables.cells import is_number, is_word
from gdtui.tables.grid import Batch, Row

TOTALS = ("total", "totals", "grand total", "sum", "average", "mean", "summe", "gesamt", "итого", "всего", "jami")
_UNIT = r"[(\[].*[)\]]|[^\w\s]*|°?[^\W\d]{1,3}[23²³]?(/\w+)?|units?|count|years?|days?|hours?|text|number"


class Layout(NamedTuple):
    header: list[str] | None
    start: int  # how many rows come before the data
    width: int  # columns
    length: int  # cells in a usual row, which may end in empty ones
    notes: list[str]  # lines that were skipped

    def batch(self, rows: Sequence[Row], done: float, *, last: bool) -> Batch:
        """Turn data rows into columns, refusing a row of the wrong length."""
        if (
            last
            and len(rows) > 1
            and (label := total_label(rows[-1][1]))
            and all(label not in row[1] for row in rows[:-1])
        ):
            self.notes.append(f"Skipped line {rows[-1][0]}, which sums up the others.")
            rows = rows[:-1]
        kept = [row for row in rows if len(row[1]) == self.width == self.length or self._fits(*row)]
        columns = list(zip(*(cells for _, cells in kept), strict=False))
        by_index = {index: columns[index] if kept else () for index in range(self.width)}
        return Batch(by_index, len(kept), lambda row: kept[row][0], done)

    def _fits(self, line: int, cells: list[str]) -> bool:
        if (extent := _extent(cells)) == self.width or (extent < self.width and len(cells) >= self.length):
            return True
        if _is_remark(cells):
            return False
        found, expected = (extent, self.width) if extent > self.width else (len(cells), self.length)
        count = counted(found, "cell")
        raise InputError(f"line {line} has {count} where {expected} are expected: {quote(' | '.join(cells))}")


def total_label(cells: Sequence[str]) -> str | None:
    label = next(filter(str.strip, cells), "")
    return label if label.strip(" :").casefold() in TOTALS else None


def usual_length(rows: Sequence[Sequence[str]]) -> int:
    """The commonest number of cells; of equally common ones, the latest, since titles come first."""
    return Counter(map(len, reversed(rows))).most_common(1)[0][0]


def find_layout(rows: Sequence[Row]) -> Layout:
    """Find the names and the first data row among the non-empty rows at the top of a file."""
    if not rows:
        raise InputError("the file is empty")
    top = [cells for _, cells in rows[:200]]
    length = usual_length([cells for cells in top if any(map(is_number, cells[:50]))] or top)
    limits.check(length, limits.COLUMNS, "columns", "is each row one example?")
    body = [cells for cells in top if len(cells) == length]
    body = body[len(body) // 2 :][-7:]
    numeric = [i for i in range(length) if sum(is_number(c[i]) for c in body) > sum(is_word(c[i]) for c in body)]

    def numbers(cells: list[str]) -> int:
        return sum(is_number(cells[i]) for i in numeric if i < len(cells))

    solid = (i for i, cells in enumerate(top) if 2 * numbers(cells) > len(numeric) and not _is_remark(cells))
    first = next(solid, 1)
    at = _find_names(rows[:first], length, numeric)
    if at is None and _has_numeric_names(top[first:], numeric):
        at = first
    if at is None:
        start = next((i for i in range(first) if numbers(top[i]) and not _is_remark(top[i])), first)
    else:  # rows of units may follow the names; a row with any number in it is data, and is checked as such
        below = (i for i in range(at + 1, first) if numbers(top[i]) or not _is_below_names(top[i], numeric))
        start = next(below, max(first, at + 1))

    extents = (_extent(cells) for _, cells in rows[start:] if len(cells) == length)
    filled = length if start < len(top) and _extent(top[start]) == length else max(extents, default=0)
    header = None if at is None else _align(top[at], top[start:], filled)
    skipped = [str(line) for i, (line, _) in enumerate(rows[:start]) if i != at]
    notes = []
    if skipped:
        which = f"line {skipped[0]}" if len(skipped) == 1 else f"{len(skipped)} lines"
        notes.append(f"Skipped {which} above the data, which starts on line {rows[min(start, len(rows) - 1)][0]}.")
    if at is None:
        notes.append("There is no header, so the columns go by their numbers.")
    elif any(map(is_number, top[at])):
        notes.append(f"Took line {rows[at][0]} for the names of the columns.")
    width = filled if header is None else max(_extent(header), min(len(header), filled))
    return Layout(header and header[:width], start, width, max(width, length) if filled <= width else width, notes)


def _extent(cells: Sequence[str]) -> int:
    """The number of cells, without the empty ones at the end."""
    count = len(cells)
    while count and not cells[count - 1].strip():
        count -= 1
    return count


def _is_remark(cells: Sequence[str]) -> bool:
    """A comment, a code fence, or the mark that DOS put at the end of a file."""
    return cells[0].startswith(("#", "```", "\x1a")) and not cells[0][1:2].isalnum()


def _labels(cells: list[str], numeric: list[int]) -> list[str]:
    """The text that a row has above numeric columns."""
    return [cells[i].strip() for i in numeric if i < len(cells) and is_word(cells[i])]


def _is_below_names(cells: list[str], numeric: list[int]) -> bool:
    """A row of units, a ruled line or a comment. Other text is a typo in the first row, and is reported."""
    labels = _labels(cells, numeric)
    if _is_remark(cells) or not "".join(cells).strip("-–— "):
        return True
    return 2 * sum(bool(re.fullmatch(_UNIT, label)) for label in labels) >= len(labels) > 0


def _find_names(above: Sequence[Row], length: int, numeric: list[int]) -> int | None:
    """Which of the rows above the data names the columns: the fullest, and of equals the last."""
    best, best_rank = None, (False, 0)
    for at, (line, cells) in enumerate(above):
        if cells[0] == "#" and len(cells) == length + 1:  # as numpy.savetxt writes names
            cells = cells[1:]
        words, labels = list(filter(is_word, cells)), _labels(cells, numeric)
        fits = _extent(cells) <= length <= len(cells) + 1
        is_title = len(words) < 2 and bool(cells[0].strip()) and length > 1
        is_data = len(words) <= sum(map(is_number, cells)) or (len(cells) == length and bool(numeric) and not labels)
        if is_title or is_data or (_is_remark(cells) and not fits):
            continue
        rank = (fits, len(set(words)))
        if rank == best_rank and above[at - 1][0] + 1 == line and best == at - 1:
            all_short = all(re.fullmatch(_UNIT, label) for label in labels)
            if all_short or len(labels) < 2 or any(label[0].isdigit() for label in labels):
                continue  # units, or a first row with typos
        if rank >= best_rank:
            best, best_rank = at, rank
    return best


def _has_numeric_names(rows: list[list[str]], numeric: list[int]) -> bool:
    """Whether the first row is a header although it is mostly numbers, as `0,1,2,target` or `city,2023,2024` are."""
    if len(rows) < 2 or len(rows[0]) != len(rows[1]):
        return False
    cells = [rows[0][i].strip() for i in numeric if i < len(rows[0])]
    whole = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 9]
    others = [cell for cell in cells if cell and not cell.isdecimal()]
    if not whole or not all(is_word(cell) and cell[0].isalpha() and cell.casefold() != "inf" for cell in others):
        return False
    counts_up = all(b == a + 1 for a, b in pairwise(whole))
    if others:
        return counts_up or all(1900 <= value <= 2100 for value in whole)
    if not counts_up or len(whole) < 2:
        return False
    # pandas numbers unnamed columns from 0, and writes every float with a point
    floats = [all("." in "".join(row[i : i + 1]) for row in rows[1:]) for i in numeric]
    above_floats = all(floats) or (any(floats) and len(whole) > 2)
    return 1900 <= whole[0] <= 2100 or (whole[0] == 0 and (not rows[0][0] or above_floats))


def _align(names: list[str], data: list[list[str]], filled: int) -> list[str]:
    """Put each name above its column, where a program wrote one cell more or less in the header."""
    if names[0] == "#" and len(names) == filled + 1:
        return names[1:]
    labels = [cells[0].strip() for cells in data]
    counted = labels in ([str(i) for i in range(first, first + len(data))] for first in (0, 1))
    if len(names) == filled - 1 and (counted or (all(map(is_word, labels)) and len(set(labels)) == len(labels))):
        return ["", *names]  # R and pandas print no name above the row labels
    return names
