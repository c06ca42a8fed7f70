"""A sheet of a spreadsheet file."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import BinaryIO, NamedTuple

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from gdtui.errors import InputError, quote
from gdtui.tables import limits
from gdtui.tables.batches import ValueRow, grid_of_rows, spelled
from gdtui.tables.cells import UNSAVED_FORMULA, is_number, spell
from gdtui.tables.choice import find_name
from gdtui.tables.formulas import Place, unsaved_formulas
from gdtui.tables.grid import HEAD_ROWS, Grid, Row
from gdtui.tables.layout import find_layout
from gdtui.tables.progress import Background, paced, wait_for
from gdtui.tables.wording import listed


class _Sheet(NamedTuple):
    name: str
    top: list[Row]
    others: Iterator[ValueRow]
    last_line: int

    @property
    def is_table(self) -> bool:
        return sum(sum(map(is_number, cells)) > 1 for _, cells in self.top[:50]) > 1


def open_workbook(file: BinaryIO, sheet: str | None, mark: str | None) -> Grid:
    try:
        book = wait_for(lambda: CalamineWorkbook.from_filelike(file), daemon=True)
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
    return grid_of_rows(layout, chosen.top, chosen.others, chosen.last_line, mark)._replace(sheets=names)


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
    # calamine says nothing until it is done, so the share shown is that of the search beside it.
    with Background(lambda: book.get_sheet_by_name(name, load_merged_cells=False), daemon=True) as loading:
        try:
            unsaved = unsaved_formulas(file, name)
        except InputError:
            loading.result()  # its own refusal comes first
            raise
        page = loading.result()
    values: Iterable[Sequence[object]] = page.iter_rows() if page.end else ()
    last_line = page.total_height + 1
    if unsaved:
        values, last_line = _with_formulas(page, values, unsaved)
    rows = _filled_rows(values)
    return _Sheet(name, spelled(islice(rows, HEAD_ROWS), mark), rows, last_line)


def _with_formulas(
    page: CalamineSheet, values: Iterable[Sequence[object]], unsaved: list[Place]
) -> tuple[Iterator[list[object]], int]:
    """The rows with a marker for each formula that has no value, and their count. Markers may lie outside the page."""
    _, left = page.start or (0, 0)
    bottom, right = page.end or (0, 0)
    marked: dict[int, tuple[int, ...]] = {}
    for row, column in paced(unsaved):
        marked[row] = (*marked.get(row, ()), column)
        bottom, right = max(bottom, row), max(right, column)
    limits.check((bottom + 1) * (right + 1), limits.VALUES, "values", "delete the cells far from the table")

    def rows() -> Iterator[list[object]]:
        remaining = iter(values)
        for row in range(bottom + 1):
            filled = next(remaining, ())
            cells: list[object] = [None] * (right + 1)
            cells[left : left + len(filled)] = filled
            for column in marked.get(row, ()):
                cells[column] = UNSAVED_FORMULA
            yield cells

    return rows(), bottom + 1


def _filled_rows(values: Iterable[Sequence[object]]) -> Iterator[ValueRow]:
    for line, row in enumerate(paced(values), 1):
        if any(isinstance(value, float) or spell(value, None).strip() for value in row):
            yield line, row
