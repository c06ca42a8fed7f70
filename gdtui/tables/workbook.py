"""A sheet of a spreadsheet file."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import BinaryIO

from python_calamine import CalamineError, CalamineWorkbook

from gdtui.errors import InputError, quote
from gdtui.tables.cells import is_number, spell
from gdtui.tables.choice import find_name
from gdtui.tables.grid import HEAD_ROWS, Batch, Grid, Row, Wanted
from gdtui.tables.layout import find_layout


def open_workbook(file: BinaryIO, sheet: str | None, mark: str | None) -> Grid:
    """The named sheet, or else the first one with rows of numbers: a cover page is passed over."""
    try:
        book = CalamineWorkbook.from_filelike(file)
        names = tuple(book.sheet_names)
        opened = []
        for name in names if sheet is None else [names[find_name("sheet", sheet, names)]]:
            page = book.get_sheet_by_name(name, load_merged_cells=False)
            rows = _rows(page.iter_rows() if page.end else iter(()), mark)
            top = list(islice(rows, HEAD_ROWS))
            is_table = sum(sum(map(is_number, cells)) > 1 for _, cells in top[:50]) > 1
            opened.append(((is_table, len(top)), name, page.total_height + 1, top, rows))
            if is_table:
                break
    except CalamineError:
        raise InputError("this is not a spreadsheet that can be read; is it damaged, locked or an archive?") from None
    _, name, height, top, rows = max(opened, key=lambda found: found[0])
    layout = find_layout(top)
    if len(names) > 1 and sheet is None:
        layout.notes.insert(0, f"Read sheet {quote(name)}, one of {len(names)}; --sheet chooses another.")
    following = list(islice(rows, HEAD_ROWS))

    def rest(_: Callable[[], Wanted]) -> Iterator[Batch]:
        ahead = following
        while part := ahead:
            ahead = list(islice(rows, HEAD_ROWS))
            yield layout.batch(part, part[-1][0] / height, last=not ahead)

    head = layout.batch(top[layout.start :], 0.0, last=not following)
    return Grid(layout.header, head, rest, layout.notes, sheets=names)


def _rows(values: Iterator[Sequence[object]], mark: str | None) -> Iterator[Row]:
    for line, row in enumerate(values, 1):
        cells = [spell(value, mark) for value in row]
        if any(map(str.strip, cells)):
            yield line, cells
