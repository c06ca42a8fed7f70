"""Text with a separator between its cells, read block by block."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import filterfalse, islice

from gdtui.errors import InputError, quote
from gdtui.tables import limits
from gdtui.tables.cells import is_number
from gdtui.tables.comments import check_octave_variables, has_comments, is_comment
from gdtui.tables.grid import Batch, Grid, Row, Share, Wanted
from gdtui.tables.layout import find_layout, total_label, usual_length
from gdtui.tables.progress import import_patiently, paced, read_paced
from gdtui.tables.quotes import ends_in_quotes, swallows_rows

WIDE_GAP = "\x1f"  # stands for two or more spaces, in aligned text whose cells hold single ones
SEPARATORS = "\t;|, " + WIDE_GAP  # of those that fit equally well, the first is taken
HEAD = 1 << 17  # characters
BLOCK = 1 << 21
WORTH_ARROW = 1 << 19  # a shorter block takes less time to read than pyarrow takes to import
QUOTED_LINES = 10_000  # a cell that runs over more has a quote that was never closed


def open_delimited(stream: io.TextIOWrapper, share: Share, missing: Sequence[str]) -> Grid:
    top = _read_block(stream, HEAD, lines=50).removeprefix("\ufeff")
    variables: list[str] = []
    sample = _sample(top)
    separator = max(SEPARATORS, key=lambda candidate: _rank(sample, candidate))
    top += _rest_of_cell(stream, top, separator)
    check_octave_variables(top, variables)
    rows = list(_split(top, separator, 1))
    last_row = top.split("\n")[rows[-1][0] - 1] if rows else ""
    layout = find_layout(rows, separator, quoted_labels=last_row.startswith('"'))
    following = _read_block(stream, 1)

    def read_batch(text: str, line: int, wanted: Wanted, *, last: bool) -> tuple[Batch, int]:
        """A block as a batch, and the number of its lines. pyarrow takes the blocks that hold no surprise."""
        done = share()
        final_line = text.rstrip().rpartition("\n")[2] if last else ""
        has_total = total_label(_squeeze(final_line, separator).split(separator))
        if len(text) >= WORTH_ARROW and not has_total and not has_comments(text):
            import_patiently("pyarrow.csv")
            from gdtui.tables.arrow import parse_block

            if parsed := parse_block(_squeeze(text, separator), separator, layout, wanted, missing):
                columns, count, lines = parsed
                return Batch(columns, count, lambda row: list(_split(text, separator, line))[row][0], done), lines
        return layout.batch(list(_split(text, separator, line)), done, last=last), text.count("\n")

    def rest(wanted: Callable[[], Wanted]) -> Iterator[Batch]:
        line, ahead = 1 + top.count("\n"), following
        while ahead:
            text = _read_block(stream, BLOCK, start=ahead)
            text += _rest_of_cell(stream, text, separator)
            check_octave_variables(text, variables)
            ahead = _read_block(stream, 1)
            batch, lines = read_batch(text, line, wanted(), last=not ahead)
            yield batch
            line += lines

    head = layout.batch(rows[layout.start :], 0.0, last=not following)
    return Grid(layout.header, head, rest, layout.notes, separator, labels=layout.labels)


def _read_block(stream: io.TextIOWrapper, size: int, lines: int = 1, start: str = "") -> str:
    """At least `size` characters, and then `lines` lines."""
    return "".join([start, read_paced(stream, size), *(_read_line(stream) for _ in paced(range(lines)))])


def _read_line(stream: io.TextIOWrapper) -> str:
    line = stream.readline(limits.LINE + 1)
    limits.check(len(line), limits.LINE, "characters in a line", "is this a table?")
    return line


def _rest_of_cell(stream: io.TextIOWrapper, block: str, separator: str) -> str:
    """The lines that finish a quoted cell in which the block stops."""
    boundary = {" ": r"\s", WIDE_GAP: r"\s\s|\t"}.get(separator, re.escape(separator))
    lines: list[str] = []
    is_open = ends_in_quotes(block, boundary)
    while is_open and len(lines) < QUOTED_LINES and (line := _read_line(stream)):
        lines.append(line)
        is_open = ends_in_quotes(line, boundary, starts_in_quotes=True)
    return "".join(lines)


def _squeeze(text: str, separator: str) -> str:
    """Where spaces separate the cells, leave exactly one separator between each two."""
    if separator == WIDE_GAP:
        return "\n".join(re.sub(r"\s\s+|\t", WIDE_GAP, line.strip()) for line in paced(text.split("\n")))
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
        for cells in paced(reader):
            if reader.line_num > at + 1:  # a quote that was never closed would swallow the rows below it
                next(csv.reader(lines[at : reader.line_num], reader.dialect, strict=True))
                if swallows_rows(cells, separator):
                    raise InputError(
                        f"line {first_line + at} has a stray quote, which joins it to line "
                        f"{first_line + reader.line_num - 1}; remove or close it: {quote(lines[at].strip())}"
                    )
            if any(map(str.strip, cells)):
                yield first_line + at, cells
            at = reader.line_num
    except csv.Error:
        problem = "a quote that is not closed" if '"' in lines[at] else "a cell that is too long"
        raise InputError(f"line {first_line + at} has {problem}: {quote(lines[at].strip())}") from None


def _sample(top: str) -> str:
    """A few lines that are not comments, from the start and from further down."""
    filled = [line for line in top.split("\n", 1000)[:1000] if line.strip()]
    lines = list(islice(filterfalse(is_comment, filled), 150)) or filled
    return "\n".join(lines[:20] + lines[20:][-10:])


def _rank(sample: str, separator: str) -> tuple[bool, bool, float]:
    """The right separator cuts the lines evenly, and cuts numbers out of them."""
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
