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
from gdtui.tables.comments import SIGNS, is_comment, names_in_comment
from gdtui.tables.grid import Batch, Row, column_of
from gdtui.tables.progress import paced

TOTALS = ("total", "totals", "grand total", "sum", "average", "mean", "summe", "gesamt", "итого", "всего", "jami")
_AMONG_ROWS = "Skipped comments among the rows"
_UNIT = r"[(\[].*[)\]]|[^\w\s]*|°?[^\W\d]{1,3}[23²³]?(/\w+)?|units?|count|years?|days?|hours?|text|number"


class Layout(NamedTuple):
    header: list[str] | None
    start: int  # how many rows come before the data
    width: int  # columns
    length: int  # cells in a usual row, which may end in empty ones
    notes: list[str]  # lines that were skipped
    labels: tuple[int, ...] = ()  # the column of row labels, if the header has no name for it
    spaced: bool = False  # whether spaces separate the cells
    starts_with_numbers: bool = False  # whether the first column is numeric

    def batch(self, rows: Sequence[Row], done: float, *, last: bool) -> Batch:
        """Turn data rows into columns, refusing a row of the wrong length."""
        has_rows_above = len(rows) > 1 or done > 0  # a total may be alone in the last batch
        if last and rows and has_rows_above and _ends_in_total(rows):
            self.notes.append(f"Skipped line {rows[-1][0]}, which sums up the others.")
            rows = rows[:-1]
        kept = [row for row in paced(rows) if self._is_data(*row)]
        if kept and len(kept) < len(rows):
            self._note_comments(rows, kept)
        table = [cells for _, cells in kept]
        by_index = {index: column_of(table, index) for index in range(self.width)}
        return Batch(by_index, len(kept), lambda row: kept[row][0], done)

    def is_regular(self, cells: Sequence[object]) -> bool:
        """Whether a row is data beyond doubt: it has the usual length, and cannot be a comment."""
        first = cells[0]
        return len(cells) == self.width == self.length and not (isinstance(first, str) and first.startswith(SIGNS))

    def _note_comments(self, rows: Sequence[Row], kept: Sequence[Row]) -> None:
        """A comment among the rows may be the title of a second table, so the first one is pointed out."""
        line = min({line for line, _ in rows} - {line for line, _ in kept})
        if line < kept[-1][0] and not any(note.startswith(_AMONG_ROWS) for note in self.notes):
            self.notes.append(f"{_AMONG_ROWS}, first on line {line}, and read the rows around them as one table.")

    def _is_comment(self, cells: list[str]) -> bool:
        """For a row that is as long as the others, and so may be data that starts with a sign."""
        first = cells[0]
        if not first.strip("#%"):
            return self.spaced and (self.starts_with_numbers or not any(map(is_number, cells)))
        if first.lstrip("#%").startswith(" "):
            return self.starts_with_numbers or not any(map(is_number, cells))
        return is_comment(first) and self.starts_with_numbers and not any(map(is_number, cells))

    def _is_data(self, line: int, cells: list[str]) -> bool:
        if self.is_regular(cells):
            return True
        if cells[0].startswith(SIGNS) and self._is_comment(cells):
            return False
        if len(cells) == self.width == self.length:
            return True
        if (extent := _extent(cells)) == self.width or (extent < self.width and len(cells) >= self.length):
            return True
        if is_comment(cells[0]):
            return False
        found, expected = (extent, self.width) if extent > self.width else (len(cells), self.length)
        count = counted(found, "cell")
        raise InputError(f"line {line} has {count} where {expected} are expected: {quote(' | '.join(cells))}")


def total_label(cells: Sequence[str]) -> str | None:
    label = next(filter(str.strip, cells), "")
    return label if label.strip(" :").casefold() in TOTALS else None


def _ends_in_total(rows: Sequence[Row]) -> bool:
    label = total_label(rows[-1][1])
    return label is not None and all(label not in cells for _, cells in rows[:-1])


def usual_length(rows: Sequence[Sequence[str]]) -> int:
    """The commonest number of cells; of equally common ones, the latest, since titles come first."""
    return Counter(map(len, reversed(rows))).most_common(1)[0][0]


def find_layout(rows: Sequence[Row], separator: str | None = None, *, quoted_labels: bool = False) -> Layout:
    """Find the names and the first data row among the non-empty rows at the top of a file."""
    if not rows:
        raise InputError("the file is empty")
    spaced = separator == " "
    comments = next((i for i, (_, cells) in enumerate(rows) if not is_comment(cells[0])), 0)
    top = [cells for _, cells in rows[: comments + 200]]
    uncommented = [cells for cells in top if not _is_remark(cells)] or top
    length = usual_length([cells for cells in uncommented if any(map(is_number, cells[:50]))] or uncommented)
    limits.check_columns(length)
    body = [cells for cells in uncommented if len(cells) == length]
    body = body[len(body) // 2 :][-7:]
    numeric = [i for i in paced(range(length)) if sum(is_number(c[i]) for c in body) > sum(is_word(c[i]) for c in body)]

    def numbers(cells: list[str]) -> int:
        return sum(is_number(cells[i]) for i in paced(numeric) if i < len(cells))

    solid = (i for i, cells in enumerate(top) if 2 * numbers(cells) > len(numeric) and not _is_remark(cells))
    first = next(solid, 1)
    is_numbered = [cells[0].strip() for cells in top[first : first + 3]] in (["0", "1", "2"], ["1", "2", "3"])
    candidates = _name_candidates(rows[:first], max(map(_extent, body)), spaced=spaced, is_numbered=is_numbered)
    at = _find_names(rows, candidates, length, numeric)
    if at is None and _has_numeric_names(top[first:], numeric):
        at = first
    if at is None:
        start = next((i for i in range(first) if numbers(top[i]) and not _is_remark(top[i])), first)
    else:  # rows of units may follow the names; a row with any number in it is data, and is checked as such
        below = (i for i in range(at + 1, first) if numbers(top[i]) or not _is_below_names(top[i], numeric))
        start = next(below, max(first, at + 1))

    extents = (_extent(cells) for _, cells in paced(rows[start:]) if len(cells) == length)
    filled = length if start < len(top) and _extent(top[start]) == length else max(extents, default=0)
    notes = _notes_on_top(rows, at, start)
    header, labels, width = None, tuple[int, ...](), filled
    if at is not None:
        header = candidates.get(at, top[at])
        data = [cells for cells in top[start:] if not _is_remark(cells)]
        if len(header) == filled - 1 and _has_row_labels(data, separator, quoted=quoted_labels):
            header, labels = ["", *header], (0,)  # R and pandas print no name above the row labels
            notes.append("The header is one name short, so the first column was taken for row labels.")
        width = max(_extent(header), min(len(header), filled))
        header = header[:width]
    length = max(width, length) if filled <= width else width
    return Layout(header, start, width, length, notes, labels, spaced, starts_with_numbers=0 in numeric)


def _notes_on_top(rows: Sequence[Row], names_at: int | None, start: int) -> list[str]:
    notes = []
    if skipped := [line for i, (line, _) in enumerate(rows[:start]) if i != names_at]:
        which = f"line {skipped[0]}" if len(skipped) == 1 else f"{len(skipped)} lines"
        notes.append(f"Skipped {which} above the data, which starts on line {rows[min(start, len(rows) - 1)][0]}.")
    if names_at is None:
        notes.append("There is no header, so the columns go by their numbers.")
    else:
        line, cells = rows[names_at]
        if any(map(is_number, cells)) or _is_remark(cells):
            notes.append(f"Took line {line} for the names of the columns.")
    return notes


def _extent(cells: Sequence[str]) -> int:
    """The number of cells, without the empty ones at the end."""
    count = len(cells)
    while count and not cells[count - 1].strip():
        count -= 1
    return count


def _is_remark(cells: Sequence[str]) -> bool:
    """A row that is surely a comment. One that starts with #red or %fat may also be data or names."""
    return is_comment(cells[0]) and not cells[0][1:2].isalnum()


def _labels(cells: list[str], numeric: list[int]) -> list[str]:
    """The text that a row has above numeric columns."""
    return [cells[i].strip() for i in numeric if i < len(cells) and is_word(cells[i])]


def _is_below_names(cells: list[str], numeric: list[int]) -> bool:
    """A row of units, a ruled line or a comment. Other text is a typo in the first row, and is reported."""
    labels = _labels(cells, numeric)
    if _is_remark(cells) or not "".join(cells).strip("-–— "):
        return True
    return 2 * sum(bool(re.fullmatch(_UNIT, label)) for label in labels) >= len(labels) > 0


def _name_candidates(above: Sequence[Row], length: int, *, spaced: bool, is_numbered: bool) -> dict[int, list[str]]:
    """The names that each row above the data would give. Of a text in % comments, only the last line may."""
    plain: dict[int, list[str]] = {}
    commented: dict[int, list[str]] = {}
    for at, (_, cells) in enumerate(above):
        if not is_comment(cells[0]) or (cells[0] == "#" and len(cells) == length and is_numbered):
            plain[at] = cells
            continue
        words = " ".join(cells).lstrip("#% ").split()
        is_rule = not any(map(str.isalnum, "".join(words)))
        is_units = len(words) == length and all(re.fullmatch(_UNIT, word) for word in words)
        if cells[0].startswith("%") and not is_rule and not is_units:
            commented.clear()
        has_header = any(_extent(names) == length for names in plain.values())
        if not has_header and (names := names_in_comment(cells, length, spaced=spaced)):
            commented[at] = names
    return dict(sorted((plain | commented).items()))


def _find_names(rows: Sequence[Row], candidates: dict[int, list[str]], length: int, numeric: list[int]) -> int | None:
    """Which of the rows above the data names the columns: the fullest, and of equals the last."""
    best, best_rank = None, (False, 0)
    for at, cells in paced(candidates.items()):
        words, labels = list(filter(is_word, cells)), _labels(cells, numeric)
        fits = _extent(cells) <= length <= len(cells) + 1
        is_title = len(words) < 2 and bool(cells[0].strip()) and length > 1
        is_data = len(words) <= sum(map(is_number, cells)) or (len(cells) == length and bool(numeric) and not labels)
        if is_title or is_data:
            continue
        rank = (fits, len(set(words)))
        if rank == best_rank and best == at - 1 and rows[at - 1][0] + 1 == rows[at][0]:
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


def _has_row_labels(data: list[list[str]], separator: str | None, *, quoted: bool) -> bool:
    """Whether the first column labels the rows, where the header is one name short."""
    labels = [cells[0].strip() for cells in data]
    if len(set(labels)) < len(labels):
        return False
    if all(map(is_word, labels)):
        return True
    if quoted and all(re.fullmatch(r"\d+(\.\d+)?", label) for label in labels) and any(map(str.isdecimal, labels)):
        return True  # R quotes them, in any order, and calls the copy of a row 2.1
    if not all(label.isdecimal() and len(label) < 10 for label in labels):
        return False
    numbers = [int(label) for label in labels]
    if separator == ",":  # the extra cell may come from a decimal comma, so only a plain count will do
        return numbers in (list(range(len(numbers))), list(range(1, len(numbers) + 1)))
    return numbers == sorted(numbers)
