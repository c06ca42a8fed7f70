"""What pyarrow reads for us: Parquet, and the regular blocks of a large text file."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, BinaryIO, cast

import numpy as np
import pyarrow as pa
from pyarrow import csv

from gdtui.errors import InputError, printable
from gdtui.tables import limits
from gdtui.tables.cells import NUMBER_GAPS, spell
from gdtui.tables.grid import HEAD_ROWS, Batch, Cells, Grid, Wanted, head_rows, numbered_from
from gdtui.tables.layout import Layout
from gdtui.tables.progress import paced, slices, wait_for

_NULLS = sorted({case(gap) for gap in NUMBER_GAPS for case in (str.lower, str.upper, str.title)})


def parse_block(
    text: str, separator: str, layout: Layout, wanted: Wanted, missing: Sequence[str]
) -> tuple[dict[int, Cells], int, int] | None:
    """The wanted columns, and the counts of rows and of lines; None if the block needs a closer look."""
    data = text.encode()
    lines = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
    nulls = [pad + gap for gap in (*_NULLS, *missing) for pad in ("", " ")]
    mark = "," if "," in wanted.values() else "."
    types = {"empty": pa.null(), "whole": pa.int64(), mark: pa.float64()}
    schema = {str(index): types.get(held, pa.string()) for index, held in wanted.items()}
    schema |= {str(index): pa.null() for index in range(layout.width, layout.length)}
    try:
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(column_names=list(map(str, range(layout.length))), block_size=len(data) // 2 + 1024),
            csv.ParseOptions(delimiter=separator, newlines_in_values='"' in text),
            csv.ConvertOptions(
                column_types=schema, include_columns=list(schema), null_values=nulls, decimal_point=mark
            ),
        )
    except pa.ArrowException:
        return None
    rows = lines if text.endswith("\n") else lines + 1
    if '"' in text and (table.num_rows != rows or f'{separator} "' in text):
        return None  # a quote that runs over a line end, or that pyarrow would not see behind its space
    columns = {index: _cells(column.chunks, None) for index, column in paced(zip(wanted, table.columns, strict=False))}
    numbers = [cells for cells in columns.values() if isinstance(cells, np.ndarray)]
    if any(np.isinf(cells).any() for cells in numbers):
        return None  # for the message to quote what was written
    if all(np.isnan(cells).any() for cells in numbers) and re.search(rf'\n[ "{separator}]+(\n|$)', f"\n{text}"):
        return None  # an empty row is not a row with gaps
    return columns, table.num_rows, lines


def open_parquet(file: BinaryIO, mark: str | None) -> Grid:
    from pyarrow import parquet

    def parts() -> Iterator[Any]:
        try:
            reader = parquet.ParquetFile(file)
            yield reader
            yield from reader.iter_batches(batch_size=max(HEAD_ROWS, 1_000_000 // max(1, len(reader.schema_arrow))))
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"this Parquet file cannot be read: {printable(str(error))[:100]}") from None

    stream = parts()

    def next_part() -> Any:
        return wait_for(lambda: next(stream, None))

    reader = next_part()
    names, total = reader.schema_arrow.names, reader.metadata.num_rows
    limits.check_columns(len(names))
    if (first := next_part()) is None:
        raise InputError("the file has no data rows")
    top = first.slice(0, head_rows(len(names)))

    def rest(wanted: Callable[[], Wanted]) -> Iterator[Batch]:
        start, part = top.num_rows, first.slice(top.num_rows)
        while part is not None:
            columns = {
                index: _cells([part.column(index)], mark, held == "empty") for index, held in paced(wanted().items())
            }
            yield Batch(columns, part.num_rows, numbered_from(start + 1), (start + part.num_rows) / total)
            start, part = start + part.num_rows, next_part()

    head = {index: _cells([column], mark, as_text=True) for index, column in paced(enumerate(top.columns))}
    return Grid(
        names, Batch(head, top.num_rows, numbered_from(1)), rest, [], labels=_index_columns(reader.schema_arrow)
    )


def _index_columns(schema: Any) -> tuple[int, ...]:
    """Where pandas stored the levels of its index. A plain range is only described, and has no column."""
    try:
        stored = (schema.pandas_metadata or {}).get("index_columns", [])
        return tuple(position for position, name in enumerate(schema.names) if name in stored)
    except (ValueError, TypeError, AttributeError):
        raise InputError("this Parquet file cannot be read: what pandas noted in it is damaged") from None


def _texts(array: Any, mark: str | None) -> list[str]:
    kind = array.type
    may_import_pandas = pa.types.is_temporal(kind) or pa.types.is_nested(kind)  # as pyarrow does for nanoseconds
    values = wait_for(array.to_pylist) if may_import_pandas else array.to_pylist()
    if (pa.types.is_string(kind) or pa.types.is_large_string(kind)) and not array.null_count:
        return cast(list[str], values)
    if pa.types.is_decimal(kind):
        values = [value if value is None else float(value) for value in values]
    return [spell(value, mark) for value in values]


def _cells(chunks: list[Any], mark: str | None, as_text: bool = False) -> Cells:
    kind = chunks[0].type if chunks else pa.null()
    if pa.types.is_null(kind):
        return np.full(sum(map(len, chunks)), np.nan)
    if as_text or not (pa.types.is_floating(kind) or pa.types.is_integer(kind)):
        cells: list[str] = []
        for chunk in chunks:
            for span in slices(len(chunk)):
                cells += _texts(chunk[span], mark)
        return cells
    # Straight from the buffers, since pyarrow's own conversion imports pandas, which takes longer than the reading.
    if pa.types.is_floating(kind):
        letter = "f"
    elif pa.types.is_signed_integer(kind):
        letter = "i"
    else:
        letter = "u"
    numbers, at = np.empty(sum(map(len, chunks))), 0
    for chunk in filter(len, chunks):
        valid, data = chunk.buffers()
        part, span = numbers[at : at + len(chunk)], slice(chunk.offset, chunk.offset + len(chunk))
        part[:] = np.frombuffer(data, f"{letter}{kind.byte_width}", span.stop)[span]
        if chunk.null_count:
            part[np.unpackbits(np.frombuffer(valid, np.uint8), bitorder="little")[span] == 0] = np.nan
        at += len(chunk)
    return numbers
