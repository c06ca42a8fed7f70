"""Text with a separator between its cells, read block by block."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import BinaryIO

from gdtui.errors import InputError, quote
from gdtui.tables import limits
from gdtui.tables.cells import is_number
from gdtui.tables.grid import Batch, Grid, Row, Wanted
from gdtui.tables.layout import find_layout, total_label, usual_length

WIDE_GAP = "\x1f"  # stands for two or more spaces, in aligned text whose cells hold single ones
SEPARATORS = "\t;|, " + WIDE_GAP  # of those that fit equally well, the first is taken
HEAD = 1 << 17  # characters
BLOCK = 1 << 21
WORTH_ARROW = 1 << 19  # a shorter block takes less time to read than pyarrow takes to import

_OTHER_FORMATS = ('{"', "[[", "[{", "<?", "<!", "<html", "<table", "%PDF")
_DIGITS_TO_SPACES = bytes.maketrans(b"0123456789,;", b" " * 12)
_NOT_A_TABLE = "this is not a table; save it as CSV, .xlsx or Parquet"


def open_delimited(file: BinaryIO, size: int, missing: Sequence[str]) -> Grid:
    stream = io.TextIOWrapper(file, _find_encoding(file), errors="backslashreplace")
    top = _read_block(stream, HEAD, lines=50).removeprefix("\ufeff")
    if top.count("\0") > 1 + len(top) // 200 or "".join(top[:100].split()).startswith(_OTHER_FORMATS):
        raise InputError(_NOT_A_TABLE)
    separator = max(SEPARATORS, key=lambda candidate: _rank(top, candidate))
    rows = list(_split(top, separator, 1))
    layout = find_layout(rows)
    following = _read_block(stream, 1)

    def read_batch(text: str, line: int, wanted: Wanted, *, last: bool) -> tuple[Batch, int]:
        """A block as a batch, and the number of its lines. pyarrow takes the blocks that hold no surprise."""
        done = file.tell() / size
        final_line = text.rstrip().rpartition("\n")[2] if last else ""
        if len(text) >= WORTH_ARROW and not total_label(_squeeze(final_line, separator).split(separator)):
            from gdtui.tables.arrow import parse_block

            if parsed := parse_block(_squeeze(text, separator), separator, layout, wanted, missing):
                columns, count, lines = parsed
                return Batch(columns, count, lambda row: list(_split(text, separator, line))[row][0], done), lines
        return layout.batch(list(_split(text, separator, line)), done, last=last), text.count("\n")

    def rest(wanted: Callable[[], Wanted]) -> Iterator[Batch]:
        line, ahead = 1 + top.count("\n"), following
        while ahead:
            text = _read_block(stream, BLOCK, start=ahead)
            ahead = _read_block(stream, 1)
            batch, lines = read_batch(text, line, wanted(), last=not ahead)
            yield batch
            line += lines

    head = layout.batch(rows[layout.start :], 0.0, last=not following)
    return Grid(layout.header, head, rest, layout.notes, separator)


def _find_encoding(file: BinaryIO) -> str:
    sample = file.read(1 << 20)
    file.seek(0)
    if sample.count(0) < 10:  # one byte for each digit, so not UTF-16
        # A table is nearly all digits, which drown the few words that tell the encodings apart.
        words = [] if sample.isascii() else sample.translate(_DIGITS_TO_SPACES).split()
        sample = b" ".join(word for word in dict.fromkeys(words) if not word.isascii())
    if not sample:
        return "utf_8"
    from chardet import EncodingEra, detect

    if not (encoding := detect(sample, encoding_era=EncodingEra.MODERN_WEB, prefer_superset=True)["encoding"]):
        raise InputError(_NOT_A_TABLE)
    return encoding


def _read_block(stream: io.TextIOWrapper, size: int, lines: int = 1, start: str = "") -> str:
    """At least `size` characters and then `lines` lines, going on to the end of a quoted cell."""
    parts = [start, stream.read(size)]
    quotes = sum(part.count('"') for part in parts if '"' in part)
    while parts[-1] and (len(parts) < lines + 2 or (quotes % 2 and len(parts) < 500)):
        parts.append(stream.readline(limits.LINE + 1))
        limits.check(len(parts[-1]), limits.LINE, "characters in a line", "is this a table?")
        quotes += parts[-1].count('"')
    return "".join(parts)


def _squeeze(text: str, separator: str) -> str:
    """Where spaces separate the cells, leave exactly one separator between each two."""
    if separator == WIDE_GAP:
        return "\n".join(re.sub(r"\s\s+|\t", WIDE_GAP, line.strip()) for line in text.split("\n"))
    if separator != " ":
        return text
    text = text.replace("\t", " ")
    while "  " in text:
        text = text.replace("    ", " ").replace("  ", " ")
    return text.replace("\n ", "\n").replace(" \n", "\n").strip(" ")


def _split(text: str, separator: str, first_line: int) -> Iterator[Row]:
    """The rows that are not empty."""
    lines = io.StringIO(_squeeze(text, separator)).readlines()
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    at = 0
    try:
        for cells in reader:
            if reader.line_num > at + 1:  # a quote that was never closed would swallow the rows below it
                next(csv.reader(lines[at : reader.line_num], reader.dialect, strict=True))
            if any(map(str.strip, cells)):
                yield first_line + at, cells
            at = reader.line_num
    except csv.Error:
        problem = "a quote that is not closed" if '"' in lines[at] else "a cell that is too long"
        raise InputError(f"line {first_line + at} has {problem}: {quote(lines[at].strip())}") from None


def _rank(top: str, separator: str) -> tuple[bool, bool, float]:
    """The right separator cuts the lines evenly, and cuts numbers out of them."""
    lines = [line for line in top.split("\n", 150)[:150] if line.strip()]
    sample = "\n".join(lines[:20] + lines[20:][-10:])
    rows: list[list[str]] = []
    if separator.replace(WIDE_GAP, "  ") in sample:
        with suppress(InputError):  # the sample may end within a quoted cell
            rows.extend(cells for _, cells in _split(sample, separator, 1))
    if not (cut := [cells for cells in rows if len(cells) > 1]):
        return False, False, 0.0 if separator == "," else -1.0
    length = usual_length(cut)
    even = [cells for cells in cut if len(cells) == length]
    numbers = [[is_number(cell) for cell in cells[:12] + cells[12:][-4:] if cell] for cells in even[-5:]]
    common = 3 * len(even) >= len(rows) or len(even) > 5
    all_numbers = 2 * sum(len(row) > 1 and all(row) for row in numbers) >= len(numbers)
    return common and all_numbers, common and any(map(any, numbers)), len(even) / len(rows)
