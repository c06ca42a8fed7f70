"""From a name to an open grid, in whichever format the file turns out to be."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import BinaryIO

from gdtui.errors import InputError, printable, quote
from gdtui.tables import limits
from gdtui.tables.delimited import open_delimited
from gdtui.tables.examples import EXAMPLES, example_path
from gdtui.tables.grid import Grid
from gdtui.tables.table import Source

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_COMPRESSED = (b"\x1f\x8b", b"BZh9", b"\xfd7zX", b"\x28\xb5\x2f\xfd")


@contextmanager
def open_grid(source: Source) -> Iterator[Grid]:
    """Open a source. Every refusal, until it is closed again, starts with the name of the file."""
    path = example_path(source.name) if source.name in EXAMPLES else os.path.expanduser(source.name)
    if path != "-" and not os.path.exists(path):
        raise _not_found(path)
    label = "standard input" if path == "-" else printable(os.path.basename(source.name) or source.name)
    try:
        with _seekable(path) as file:
            yield _open(file, source)
    except InputError as error:
        raise InputError(f"{label}: {error}") from None
    except OSError as error:
        reason = (
            "this is a folder, not a table" if os.path.isdir(path) else (error.strerror or "cannot be read").lower()
        )
        raise InputError(f"{label}: {reason}") from None


def _seekable(path: str) -> BinaryIO:
    if os.path.isfile(path) and path != "-":
        return open(path, "rb")
    if path == "-" and (sys.stdin is None or sys.stdin.isatty()):
        raise InputError("nothing is piped in; try: cat my.csv | gdtui run -")
    copy = io.BytesIO()
    with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as pipe:
        while copy.write(pipe.read(1 << 20)):
            limits.check(copy.tell(), limits.PIPE, "bytes from a pipe", "save them to a file first")
    return copy


def _open(file: BinaryIO, source: Source) -> Grid:
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    magic = file.read(4)
    file.seek(0)
    if magic in _WORKBOOKS:
        from gdtui.tables.workbook import open_workbook

        return open_workbook(file, source.sheet, source.decimal)
    if source.sheet is not None:
        raise InputError("--sheet is for spreadsheets, and this file has no sheets")
    if magic == b"PAR1":
        from gdtui.tables.arrow import open_parquet

        return open_parquet(file, source.decimal)
    if magic.startswith(_COMPRESSED):
        raise InputError("this file is compressed; unpack it first")
    return open_delimited(file, size, source.missing)


def _not_found(path: str) -> InputError:
    from difflib import get_close_matches

    folder, base = os.path.split(path)
    try:
        files = os.listdir(folder or ".")[:5000]
    except (OSError, ValueError):
        files = []
    choices = {file.casefold(): file for file in files}
    choices |= {} if folder else {example: example for example in EXAMPLES}
    near = get_close_matches(base[:100].casefold(), choices, n=1)
    hint = f"did you mean {quote(choices[near[0]])}?" if near else f"the built-ins are {', '.join(EXAMPLES)}"
    what = f"file {quote(base)} in {quote(folder)}" if folder else f"file or built-in example {quote(base)}"
    return InputError(f"no {what}; {hint}")
