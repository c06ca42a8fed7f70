"""A sheet of a spreadsheet file."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import BinaryIO, NamedTuple

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from gdtui.errors import InputError, quote
from gdtui.tables import limits
from gdtui.tables.batches import grid_of_rows
from gdtui.tables.cells import UNSAVED_FORMULA, is_number, spell
from gdtui.tables.choice import find_name
from gdtui.tables.formulas import Place, unsaved_formulas
from gdtui.tables.grid import HEAD_ROWS, Grid, Row
from gdtui.tables.layout import find_layout
from gdtui.tables.wording import listed


class _Sheet(NamedTuple):
    name: str
    top: list[Row]
    others: Iterator[Row]
    last_line: int

    @property
    def is_table(self) -> bool:
        return sum(sum(map(is_number, cells)) > 1 for _, cells in self.top[:50]) > 1


def open_workbook(file: BinaryIO, sheet: str | None, mark: str | None) -> Grid:
    try:
        book = CalamineWorkbook.from_filelike(file)
        names = tuple(book.sheet_names)
        if sheet is None:
            chosen = _default_sheet(file, book, mark)
        else:
            chosen = _load(file, book, names[find_name("sheet", sheet, names)], mark)
    except CalamineError:
        raise InputError("this is not a spreadsheet that can be read; is it damaged or locked?") from None
    layout = find_layout(chosen.top)
    if len(names) > 1 and sheet is None:
        layout.notes.insert(0, f"Read sheet {quote(chosen.name)}, one of {len(names)}; --sheet chooses another.")
    return grid_of_rows(layout, chosen.top, chosen.others, chosen.last_line)._replace(sheets=names)


def _default_sheet(file: BinaryIO, book: CalamineWorkbook, mark: str | None) -> _Sheet:
    """The first visible sheet with rows of numbers, so that a cover page is passed over; or else the longest."""
    hidden, passed = [], []
    for entry in book.sheets_metadata:
        if entry.visible != SheetVisibleEnum.Visible:
            hidden.append(entry.name)
        elif entry.typ == SheetTypeEnum.WorkSheet:
            sheet = _load(file, book, entry.name, mark)
            if sheet.is_table:
                return sheet
            passed.append(sheet)
    longest = max(passed, key=lambda sheet: len(sheet.top), default=None)
    if hidden and (longest is None or len(longest.top) < 3):
        raise InputError(f"no visible sheet has a table; --sheet reads a hidden one: {listed(hidden)}")
    if longest is None:
        raise InputError("the file is empty")
    return longest


def _load(file: BinaryIO, book: CalamineWorkbook, name: str, mark: str | None) -> _Sheet:
    page = book.get_sheet_by_name(name, load_merged_cells=False)
    values: Iterable[Sequence[object]] = page.iter_rows() if page.end else ()
    last_line = page.total_height + 1
    if unsaved := unsaved_formulas(file, name):
        values = _with_formulas(page, unsaved)
        last_line = len(values)
    rows = _rows(values, mark)
    return _Sheet(name, list(islice(rows, HEAD_ROWS)), rows, last_line)


def _with_formulas(page: CalamineSheet, unsaved: list[Place]) -> list[list[object]]:
    """The sheet with a marker for each formula that has no value. Those may lie outside its filled area."""
    rows: list[list[object]] = [list(row) for row in page.to_python(skip_empty_area=False)]
    height = max(len(rows), *(row + 1 for row, _ in unsaved))
    width = max(*map(len, rows), *(column + 1 for _, column in unsaved), 0)
    limits.check(height * width, limits.VALUES, "values", "delete the cells far from the table")
    rows += [[] for _ in range(height - len(rows))]
    for cells in rows:
        cells += [None] * (width - len(cells))
    for row, column in unsaved:
        rows[row][column] = UNSAVED_FORMULA
    return rows


def _rows(values: Iterable[Sequence[object]], mark: str | None) -> Iterator[Row]:
    for line, row in enumerate(values, 1):
        cells = [spell(value, mark) for value in row]
        if any(map(str.strip, cells)):
            yield line, cells
