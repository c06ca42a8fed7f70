"""A table inside a gzip, bzip2, xz or zip file, unpacked as it is read."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, cast

from gdtui.errors import InputError
from gdtui.tables import limits
from gdtui.tables.grid import Share
from gdtui.tables.wording import listed

_DAMAGED = "this compressed file cannot be unpacked; is it damaged or cut short?"


@contextmanager
def unpack(file: BinaryIO, kind: str, packed_share: Share) -> Iterator[tuple[BinaryIO, Share]]:
    """The content, and how much of it has been read. Asking for that also enforces the limit on its size."""

    def share() -> float:
        done = packed_share()
        limits.check_unpacked(limits.forecast(content.tell(), done))
        return done

    try:
        with _open(file, kind) as content:
            yield content, share
    except (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile):
        raise InputError(_DAMAGED) from None


def is_workbook(file: BinaryIO) -> bool:
    """Whether a zip file is a spreadsheet, as .xlsx and .ods files are, and not an archive."""
    try:
        with zipfile.ZipFile(file) as archive:
            limits.check_unpacked(sum(member.file_size for member in archive.infolist()))
            return not {"[Content_Types].xml", "xl/workbook.xml", "mimetype"}.isdisjoint(archive.namelist())
    except (zipfile.BadZipFile, NotImplementedError, UnicodeError):
        raise InputError("this is not a spreadsheet or a zip file that can be read; is it damaged?") from None
    finally:
        file.seek(0)


def _open(file: BinaryIO, kind: str) -> BinaryIO:
    if kind == "gzip":
        return cast(BinaryIO, gzip.open(file))
    if kind == "bzip2":
        return cast(BinaryIO, bz2.open(file))
    if kind == "xz":
        return cast(BinaryIO, lzma.open(file))
    return _open_only_member(zipfile.ZipFile(file))


def _open_only_member(archive: zipfile.ZipFile) -> BinaryIO:
    names = [name for name in archive.namelist() if not _is_clutter(name)]
    if not names:
        raise InputError("this zip file holds no table")
    if len(names) > 1:
        raise InputError(f"this zip file holds {len(names):,} files, {listed(names, 4)}; unpack the one to read")
    try:
        return cast(BinaryIO, archive.open(names[0]))
    except (RuntimeError, ValueError):
        raise InputError("this zip file is locked, or packed in an unusual way; unpack it first") from None


def _is_clutter(name: str) -> bool:
    """A folder, a hidden file such as macOS adds, or the words that come with a download."""
    base = name.rpartition("/")[2].casefold()
    return not base or base.startswith(".") or base.partition(".")[0] in ("readme", "license", "licence")
