"""One column on its way from cells to numbers."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence, Set
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from gdtui.errors import quote
from gdtui.tables import limits
from gdtui.tables.cells import (
    FLAG_VALUES,
    GAPS,
    NUMBER_GAPS,
    UNSAVED_FORMULA,
    fold,
    has_mark,
    is_plain,
    is_sign,
    number,
)
from gdtui.tables.grid import Batch, Cells, Held
from gdtui.tables.kinds import FEW_LEVELS, Kind, find_kind, is_category
from gdtui.tables.progress import paced, slices
from gdtui.tables.shapes import read_by_shape

_FIRST_CELLS = 100  # of a batch; fewer than this are as quickly read one by one as by their shapes
_UNSAVED = (
    "is a formula with no saved value; open the file in a spreadsheet program, recalculate and save it, "
    "or leave the column out with -y and -x"
)


class Column:
    """Learns what it holds from its first values, then holds every later one to that."""

    def __init__(self, name: str, missing: Sequence[str], mark: str | None, *, named: bool) -> None:
        self.name = name
        self.named = named  # by the user, so it is used whatever it holds
        self.kind: Kind = "empty"
        self.mark = mark  # decimal
        self.unit = ""
        self.points_taken_for_groups = False  # although other columns have decimal points
        self.levels: dict[str, tuple[int, str]] = {}  # of text: the code and the first spelling, by folded value
        self.fault: tuple[int, str] | None = None  # the line and the message of the first cell that cannot be read
        self._missing = {fold(text) for text in missing}
        self._missing_outlines = {_outline(text) for text in missing}
        self._missing_numbers = [found for text in missing if (found := number(text))]
        self._bare = True
        self._spellings: dict[float, str] = {}  # of the first few values, should they prove to be categories
        self._doubt: str | None = None  # a cell that reads differently under each mark
        self._data = bytearray()  # grows in place; many small arrays would not be given back to the system

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("number", "flag")

    @property
    def in_doubt(self) -> bool:
        """Whether a value like 1,234 was seen, and nothing that shows the decimal mark."""
        return self._doubt is not None and self.mark is None

    @property
    def held(self) -> Held:
        """What a fast reader may expect of the next cells."""
        if self.kind == "empty":
            return "empty"
        if self.kind != "number" or not self._bare:
            return "text"
        if self.mark is None:
            return "whole"
        return "," if self.mark == "," else "."

    def study(self, cells: Cells) -> None:
        """Settle the kind and the decimal mark, as far as these cells show them."""
        if isinstance(cells, np.ndarray) or not (self.kind == "empty" or (self.kind == "number" and not self.mark)):
            return
        joined = "".join(cells)
        if not self._missing and is_plain(joined) and _bare_numbers(cells[:20], ".") is not None:  # the usual case
            self.kind = "number"
            decimals = (len(cell.partition(".")[2].rstrip()) for cell in paced(cells) if "." in cell)
            if any(count != 3 for count in decimals):
                self.mark = self.mark or "."
            if self.mark or "." not in joined:
                return
        if self.kind == "number" and not has_mark(joined):
            return
        filled = self._filled(cells)
        numbers = {cell: found for cell in paced(dict.fromkeys(filled)) if (found := number(cell))}
        if self.kind == "empty" and filled:
            self.kind, self.unit = find_kind(filled, numbers, named=self.named)
        elif self.kind == "empty" and UNSAVED_FORMULA in cells:
            self.kind = "number"  # so that it is refused, and not passed over
        if self.kind == "number" and not self.mark:
            differing = {
                cell: found
                for cell, found in paced(numbers.items())
                if found.point != found.comma and not self._is_gap(cell, GAPS)
            }
            votes = Counter(found.mark for found in differing.values() if found.mark)
            self.mark = votes.most_common(1)[0][0] if votes else None
            self._doubt = next(iter(differing), None)

    def add(self, cells: Cells, batch: Batch, marks: Set[str], separator: str | None) -> None:
        """Keep these cells as numbers. `marks` has the decimal marks that the file's columns have shown."""
        if self.kind == "text" and not self.named:
            return
        if not self.mark and len(marks) == 1:
            (self.mark,) = marks
        if isinstance(cells, np.ndarray):
            values = cells
            if (infinite := np.isinf(values)).any():
                self._refuse(batch, int(infinite.argmax()), "inf", "is not a finite number")
        else:
            if self._doubt and not self.mark:
                self._resolve_doubt(self._doubt, cells, batch, separator, has_both_marks=len(marks) > 1)
            was_sound = self.fault is None
            values = self._convert(cells, batch)
            if was_sound and self.fault and self.is_numeric and self._turn_to_text(cells):
                values = self._convert(cells, batch)
        if self.kind == "number":
            for found in self._missing_numbers:
                values[values == found.read(found.mark or self.mark)] = np.nan
        self._data += values.data

    def values(self) -> NDArray[np.float64]:
        """All rows so far, with NaN for gaps and codes for text."""
        return np.frombuffer(self._data)

    def release(self) -> None:
        self._data = bytearray()

    def _is_gap(self, cell: str, gaps: frozenset[str]) -> bool:
        return cell.strip().casefold() in gaps or (bool(self._missing) and fold(cell) in self._missing)

    def _filled(self, cells: Sequence[str]) -> list[str]:
        return [cell for cell in paced(cells) if cell != UNSAVED_FORMULA and not self._is_gap(cell, NUMBER_GAPS)]

    def _turn_to_text(self, cells: Sequence[str]) -> bool:
        """Recode the rows so far, if these cells show them to be categories: a first P after many Y and N."""
        earlier = self.values()
        is_filled = ~np.isnan(earlier)
        levels, codes, counts = np.unique(earlier[is_filled], return_inverse=True, return_counts=True)
        if not 0 < len(levels) <= FEW_LEVELS:
            return False
        spellings = [self._spellings.get(level, f"{level:.15g}") for level in levels.tolist()]
        sample = Counter(dict(zip(spellings, np.minimum(counts, 100_000).tolist(), strict=True)))
        sample.update(self._filled(cells))
        if not is_category(list(sample.elements())):
            return False
        self.kind, self.unit, self.fault = "text", "", None
        earlier[is_filled] = np.array([self._code(spelling) for spelling in spellings])[codes]
        return True

    def _resolve_doubt(
        self, cell: str, cells: Sequence[str], batch: Batch, separator: str | None, *, has_both_marks: bool
    ) -> None:
        """1.234 is taken as programs write it, unless the file has the looks of one that groups thousands."""
        among_whole = any(other.strip().isdecimal() and other.strip(" 0") for other in cells)
        # What writes 12.500 for twelve and a half would also write 950.000.
        if has_both_marks and among_whole and any("." in other and other.rstrip().endswith("0") for other in cells):
            self.mark, self.points_taken_for_groups = ",", True
            return
        if has_both_marks or "," in cell or separator == ";" or (separator == "\t" and among_whole):
            found = number(cell)
            assert found is not None
            problem = f"could be {found.point:.15g} or {found.comma:.15g}; settle it with --decimal . or --decimal ,"
            if has_both_marks:
                problem += " and use only the columns that are written that way"
            self._refuse(batch, cells.index(cell), cell, problem)
        self.mark = "."

    def _convert(self, cells: Sequence[str], batch: Batch) -> NDArray[np.float64]:
        if self.kind == "number" and (values := _bare_numbers(cells, self.mark or ".")) is not None:
            return values
        is_long = self.kind == "number" and len(cells) > _FIRST_CELLS
        if is_long and len(self._spellings) < FEW_LEVELS:  # shapes would not note them
            self._read_each(cells[:_FIRST_CELLS], cells, batch)
        if is_long and len(self._spellings) >= FEW_LEVELS and not self.fault:
            values = read_by_shape(cells, self._shape)
            odd = np.flatnonzero(np.isnan(values))
            values[odd] = self._read_each([cells[row] for row in odd.tolist()], cells, batch)
            if not self.fault:  # or else again, so that no value below the fault is kept
                return values
        return self._read_each(cells, cells, batch)

    def _read_each(self, chosen: Sequence[str], cells: Sequence[str], batch: Batch) -> NDArray[np.float64]:
        """The values of those that are `chosen` from a batch's `cells`, up to the first that cannot be read."""
        read: Callable[[str], float] = {"text": self._code, "flag": self._flag}.get(self.kind, self._number)
        gaps = GAPS if self.kind == "text" else NUMBER_GAPS
        known = dict.fromkeys(chosen, math.nan)
        for cell in paced(known):
            try:
                if cell == UNSAVED_FORMULA:
                    raise _Unreadable(_UNSAVED)
                if not self._is_gap(cell, gaps):
                    known[cell] = read(cell)
                    if len(self._spellings) < FEW_LEVELS:
                        self._spellings.setdefault(known[cell], cell)
            except _Unreadable as problem:
                self._refuse(batch, cells.index(cell), cell, str(problem))
                break
        return np.fromiter(map(known.__getitem__, chosen), np.float64, len(chosen))

    def _shape(self, shape: str) -> float | None:
        """None where the cells of this shape may be gaps or faults, or bring a unit, so that each needs a look."""
        found = number(shape)
        if found is None or found.unit not in ("", self.unit) or _outline(shape) in self._missing_outlines:
            return None
        try:
            return self._number(shape)
        except _Unreadable:
            return None

    def _number(self, cell: str) -> float:
        found = number(cell)
        if found is None and fold(cell).lstrip("+-−") not in ("inf", "infinity", "∞"):
            raise _Unreadable("is not a number; correct it, or name it with --missing")
        if found and (value := found.read(self.mark)) is None:
            raise _Unreadable(f"is not a number where the decimal mark is '{self.mark}'")
        if found is None or value is None or math.isinf(value):
            raise _Unreadable("is not a finite number")
        if not self.unit and is_sign(found.unit) and found.unit != "%":
            self.unit = found.unit
        # A bare 0.12 among percentages may or may not mean 12%.
        if found.unit != self.unit and (found.unit or (self.unit == "%" and value)):
            raise _Unreadable(f"is not in {quote(self.unit)}, as the others are" if self.unit else "is not a number")
        self._bare = self._bare and is_plain(cell, self.mark or ".")
        return value

    def _flag(self, cell: str) -> float:
        if (value := FLAG_VALUES.get(cell.strip().casefold())) is None:
            raise _Unreadable("is neither yes nor no; correct it, or name it with --missing")
        return value

    def _code(self, cell: str) -> float:
        code, _ = self.levels.setdefault(fold(cell), (len(self.levels), cell.strip()))
        if code >= limits.LEVELS:
            raise _Unreadable(f"takes this text column past the limit of {limits.LEVELS} different values")
        return code

    def _refuse(self, batch: Batch, row: int, cell: str, problem: str) -> None:
        if self.fault is None:
            line = batch.line(row)
            self.fault = line, f"line {line}, column {quote(self.name)}: {quote(cell.strip())} {problem}"


class _Unreadable(Exception):
    """What is wrong with a cell, worded to follow its text."""


def _outline(text: str) -> str:
    """What a cell has in common with its shape."""
    return re.sub(r"\d", "1", fold(text))


def _bare_numbers(cells: Sequence[str], mark: str) -> NDArray[np.float64] | None:
    """All cells at once, if each is a finite number with nothing around it."""
    if cells and is_plain("".join(cells), mark):
        with suppress(ValueError):
            values = np.empty(len(cells))
            for span in slices(len(cells)):
                part = cells[span] if mark == "." else [cell.replace(",", ".") for cell in cells[span]]
                values[span] = np.array(part, np.float64)
            return values if np.isfinite(values).all() else None
    return None
