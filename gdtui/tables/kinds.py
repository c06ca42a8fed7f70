"""Whether a column holds numbers, yes and no, or text. A few odd cells are typos, unless they look like categories."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal

from gdtui.tables.cells import FLAG_VALUES, FLAGS, Number, fold, is_sign, number
from gdtui.tables.progress import paced

Kind = Literal["empty", "number", "flag", "text"]

FEW_LEVELS = 15  # more different numbers than this are measurements

_OPEN_ABOVE = r"(\d+) ?(?:\+|plus|(?:or|and|&)? ?(?:more|over|above|up))|(?:>=?|≥|over|more than) ?(\d+)|more"
_OPEN_BELOW = r"(\d+) ?(?:or|and|&) ?(?:less|fewer|under|below)|(?:<=?|≤|under|less than) ?(\d+)"


def find_kind(filled: Sequence[str], numbers: Mapping[str, Number], *, named: bool) -> tuple[Kind, str]:
    """The kind and the unit, from the cells that are not gaps and the numbers among them."""
    if is_category(filled):
        return "text", ""
    units = Counter(numbers[cell].unit for cell in paced(filled) if cell in numbers)
    signed = sum(count for unit, count in units.items() if not unit or is_sign(unit))
    unit, count = next(((unit, count) for unit, count in units.most_common() if unit), ("", 0))
    in_other_units = units.total() - units[""] - count
    if not is_sign(unit) and in_other_units > _typos_allowed(count):
        count = 0  # 1st, 2nd, 3rd: no unit, but text
    if 2 * count <= units.total():  # the cells with a unit are the odd ones
        unit = ""
    readable = max(signed, count + units[""])
    words = {cell for cell in paced(filled) if cell not in numbers}
    is_mixed = len(words) > 10 and 5 * readable < 4 * len(filled) and not named  # such as ticket codes
    has_own_gap_word = len(words) == 1 and min(signed, len(numbers)) > 5
    if (2 * readable >= len(filled) and not is_mixed) or has_own_gap_word:
        return "number", unit
    flags = [FLAGS[word] for cell in paced(filled) if (word := cell.strip().casefold()) in FLAGS]
    odd = len(filled) - len(flags)
    if not odd or (len(set(flags)) == 2 and odd <= _typos_allowed(len(flags))):
        return "flag", ""
    return "text", ""


def is_category(filled: Sequence[str]) -> bool:
    """Whether cells that are partly numbers, or partly yes and no, are the levels of a category."""
    if len(set(filled)) > 3 * FEW_LEVELS:
        return False
    counts = Counter(cell.strip() for cell in paced(filled))
    numbers = {cell: found for cell in counts if (found := number(cell))}
    if len(numbers) > FEW_LEVELS:
        return False
    return _has_third_answer(counts) or _is_coded(counts, numbers) or _is_scale(counts, numbers)


def _typos_allowed(count: int) -> int:
    """How many odd cells may stand beside `count` regular ones."""
    return max(1, count // 20) if count > 4 else 0


def _has_third_answer(counts: Counter[str]) -> bool:
    """Y, N and P, or yes, no and maybe; but not yes, no and yse."""
    words = {fold(cell) for cell in counts}
    flags = words & FLAGS.keys()
    others = words - FLAG_VALUES.keys()
    in_flags = sum(count for cell, count in counts.items() if fold(cell) in flags)
    if 2 * in_flags <= counts.total():
        return False
    return any(not _is_misspelt(word, flags) for word in others)


def _is_misspelt(word: str, spellings: set[str]) -> bool:
    from difflib import get_close_matches

    as_long = [spelling for spelling in spellings if abs(len(spelling) - len(word)) <= 1]
    return bool(get_close_matches(word, as_long, cutoff=0.5))


def _is_coded(counts: Counter[str], numbers: Mapping[str, Number]) -> bool:
    """1Fam, 2fmCon and Duplex: the same few digits joined to letters, beside other words. 2kg and 5OOkg are not."""
    codes = [cell for cell, found in numbers.items() if found.unit.isalpha() and " " not in cell]
    if not codes or any(not found.unit for found in numbers.values()):
        return False
    unit = numbers[max(codes, key=counts.__getitem__)].unit
    alike = [cell for cell in codes if numbers[cell].unit == unit]
    repeats = len(alike) <= 4 and sum(counts[cell] for cell in alike) >= 2 * len(alike)
    return repeats and any(unit.casefold() not in cell.casefold() for cell in counts)


def _is_scale(counts: Counter[str], numbers: Mapping[str, Number]) -> bool:
    """A few whole numbers that go on in words: 0, 1, 2 and 3+, or 9, 10, J and Q."""
    steps = [int(cell) for cell in numbers if cell.isdecimal() and len(cell) < 4]
    others = [cell for cell in counts if not cell.isdecimal()]
    if not steps or not others or len(counts) == counts.total():
        return False
    if all(_extends(fold(cell), steps) for cell in others):
        return True
    # A single word may be the file's own way to write a gap, and one that occurs once may be a typo.
    repeated = {fold(cell) for cell in others if cell.isalpha() and counts[cell] > 1}
    return len(repeated) > 1 and len(steps) == len(numbers)


def _extends(cell: str, steps: list[int]) -> bool:
    """Whether a cell stands for values that the steps leave out, as 3+, <1 and 5-9 do."""
    if match := re.fullmatch(_OPEN_ABOVE, cell):
        return float(match[1] or match[2] or "inf") >= max(steps)
    if match := re.fullmatch(_OPEN_BELOW, cell):
        return float(match[1] or match[2]) <= min(steps)
    if match := re.fullmatch(r"(\d+) ?(?:-|–|to) ?(\d+)", cell):
        return max(steps) < float(match[1]) < float(match[2])
    return False
