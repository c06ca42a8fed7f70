"""From a name to an open grid, in whichever format the file turns out to be."""

import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, BinaryIO

from gdtui.errors import InputError, printable, quote
from gdtui.tables import limits
from gdtui.tables.choice import unique_names
from gdtui.tables.examples import EXAMPLES, example_path
from gdtui.tables.grid import Grid, Share
from gdtui.tables.progress import check_for_cancel, import_patiently, read_paced, slices, wait_for
from gdtui.tables.table import Source
from gdtui.tables.text import open_text

_SIGNATURES = {
    "zip": rb"PK(\x03\x04|\x05\x06)",
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh\d(1AY&SY|\x17rE8P)",
    "xz": rb"\xfd7zXZ",
    "other archive": rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a",
    "workbook": rb"\xd0\xcf\x11\xe0",
    "parquet": rb"PAR1",
    "npy": rb"\x93NUMPY",
    "pickle": rb"\x80[\x02-\x05]",
}
_PACKED = ("zip", "gzip", "bzip2", "xz")


@contextmanager
def open_grid(source: Source) -> Iterator[Grid]:
    """Open a source. Every refusal, until it is closed again, starts with the name of the file."""
    path = example_path(source.name) if source.name in EXAMPLES else os.path.expanduser(source.name)
    if path != "-" and not os.path.exists(path):
        raise _not_found(path)
    label = "standard input" if path == "-" else printable(os.path.basename(source.name) or source.name)
    try:
        with _seekable(path) as file:
            size = max(1, file.seek(0, io.SEEK_END))

            def share() -> float:
                return file.tell() / size

            kind = _find_format(file)
            if kind in _PACKED:
                from gdtui.tables.compression import unpack

                with unpack(file, kind, share) as (content, content_share):
                    yield _open_unpacked(content, content_share, source)
            else:
                yield _open(file, kind, share, source)
    except InputError as error:
        raise InputError(f"{label}: {error}") from None
    except OSError as error:
        if os.path.isdir(path):
            raise InputError(f"{label}: this is a folder, not a table") from None
        raise InputError(f"{label}: {(error.strerror or 'cannot be read').lower()}") from None


@contextmanager
def open_frame(frame: Any, source: Source) -> Iterator[Grid]:
    """By way of Parquet, so that a DataFrame gives the same table as its file would."""
    limits.check_columns(len(frame.columns))
    yield _open_parquet(wait_for(lambda: _as_parquet(frame)), source)


def _as_parquet(frame: Any) -> BinaryIO:
    import pandas

    frame = frame.set_axis(unique_names([str(name) for name in frame.columns]), axis=1).reset_index(drop=True)
    for name, kind in frame.dtypes.items():
        if kind.kind in "Oc" and len(frame):  # in pieces, since spelling out objects holds the GIL
            pieces = [frame[name].iloc[span].astype("string[pyarrow]") for span in slices(len(frame), 20_000)]
            frame[name] = pandas.concat(pieces)
    frame.to_parquet(file := io.BytesIO(), compression=None, use_dictionary=False)
    return file


def _seekable(path: str) -> BinaryIO:
    if os.path.isfile(path) and path != "-":
        return open(path, "rb")
    if path == "-" and (sys.stdin is None or sys.stdin.isatty()):
        raise InputError("nothing is piped in; try: cat my.csv | gdtui run -")
    return wait_for(lambda: _copy_of_pipe(path), daemon=True)  # the other end may stay silent for ever


def _copy_of_pipe(path: str) -> BinaryIO:
    copy = io.BytesIO()
    with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as pipe:
        # Python aborts at exit if a thread that still waits for input holds the lock of a buffer.
        unbuffered = getattr(pipe, "raw", pipe)
        while copy.write(unbuffered.read(1 << 20)):
            limits.check(copy.tell(), limits.PIPE, "bytes from a pipe", "save them to a file first")
            check_for_cancel()
    return copy


def _signature(file: BinaryIO) -> str:
    file.seek(0)
    start = file.read(10)
    file.seek(0)
    return next((kind for kind, pattern in _SIGNATURES.items() if re.match(pattern, start)), "text")


def _find_format(file: BinaryIO) -> str:
    kind = _signature(file)
    if kind == "zip":
        from gdtui.tables.compression import is_workbook

        if is_workbook(file):
            return "workbook"
    return kind


def _open_unpacked(content: BinaryIO, share: Share, source: Source) -> Grid:
    if _signature(content) in ("zip", "workbook", "parquet"):  # their readers jump about, which unpacking cannot
        copy = io.BytesIO()
        while copy.write(read_paced(content, 1 << 22)):
            share()
        content = copy
    return _open(content, _find_format(content), share, source)


def _open(file: BinaryIO, kind: str, share: Share, source: Source) -> Grid:
    """Each reader is imported only for its own format, to keep the start quick."""
    if kind == "workbook":
        from gdtui.tables.workbook import open_workbook

        return open_workbook(file, source.sheet, source.decimal)
    if source.sheet is not None:
        raise InputError("--sheet is for spreadsheets, and this file has no sheets")
    if kind == "text":
        return open_text(file, share, source)
    if kind == "parquet":
        return _open_parquet(file, source)
    if kind == "npy":
        from gdtui.tables.npy import open_npy

        return open_npy(file, source.decimal)
    if kind == "pickle":
        raise InputError("this is a pickle, which is never loaded; save the table as CSV or Parquet")
    raise InputError("this file is compressed twice, or in a way that is not read; unpack it first")


def _open_parquet(file: BinaryIO, source: Source) -> Grid:
    import_patiently("pyarrow.parquet")
    from gdtui.tables.arrow import open_parquet

    return open_parquet(file, source.decimal)


def _not_found(path: str) -> InputError:
    from difflib import get_close_matches

    folder, base = os.path.split(path)
    try:
        files = os.listdir(folder or ".")[:5000]
    except (OSError, ValueError):
        files = []
    choices = {file.casefold(): file for file in files}
    if not folder:
        choices |= {example: example for example in EXAMPLES}
    near = get_close_matches(base[:100].casefold(), choices, n=1)
    hint = f"did you mean {quote(choices[near[0]])}?" if near else f"the built-ins are {', '.join(EXAMPLES)}"
    what = f"file {quote(base)} in {quote(folder)}" if folder else f"file or built-in example {quote(base)}"
    return InputError(f"no {what}; {hint}")
