"""From bytes to text, and on to the reader for its format."""

import io
import re
from typing import BinaryIO

from gdtui.errors import InputError
from gdtui.tables import limits
from gdtui.tables.delimited import open_delimited
from gdtui.tables.grid import Grid, Share
from gdtui.tables.progress import read_paced, wait_for
from gdtui.tables.table import Source
from gdtui.tables.wording import NOT_A_TABLE

_JSON = r'\s*(\{\s*["}]|\[\s*([\[\]{"]|(-?[\d.]+|null|true|false)\s*,))'  # but not a name such as [kg]
_JSON_BELOW_COMMENT = r'\s*((```|//|/\*|#).*\n\s*)++[\[{\s]*\{\s*"'  # which the JSON reader refuses, with its line
_ARFF = r"(?i)(\s*%.*\n)*+\s*@(relation|attribute)\s"
_OTHER_FORMATS = ("<?", "<!", "<html", "<table", "%PDF")
_DIGITS_TO_SPACES = bytes.maketrans(b"0123456789,;", b" " * 12)


def open_text(file: BinaryIO, share: Share, source: Source) -> Grid:
    stream = io.TextIOWrapper(file, _find_encoding(file), errors="backslashreplace")
    start = stream.read(1 << 16).removeprefix("\ufeff")
    if start.count("\0") > 1 + len(start) // 200 or "".join(start[:100].split()).startswith(_OTHER_FORMATS):
        raise InputError(NOT_A_TABLE)
    if ("[" in start or "{" in start) and (re.match(_JSON, start) or re.match(_JSON_BELOW_COMMENT, start)):
        from gdtui.tables.json_table import open_json

        return open_json(_read_whole(start, stream, share), source.decimal)
    if "@" in start and re.match(_ARFF, start):
        from gdtui.tables.arff import open_arff

        return open_arff(_read_whole(start, stream, share))
    stream.seek(0)
    return open_delimited(stream, share, source.missing)


def _find_encoding(file: BinaryIO) -> str:
    sample = read_paced(file, 1 << 20)
    file.seek(0)
    if sample.count(0) < 10:  # one byte for each digit, so not UTF-16
        # A table is nearly all digits, which drown the few words that tell the encodings apart.
        words = [] if sample.isascii() else sample.translate(_DIGITS_TO_SPACES).split()
        sample = b" ".join(word for word in dict.fromkeys(words) if not word.isascii())
    if not sample:
        return "utf_8"
    if not (encoding := wait_for(lambda: _detect(sample))):
        raise InputError(NOT_A_TABLE)
    return encoding


def _detect(sample: bytes) -> str | None:
    from chardet import EncodingEra, detect

    return detect(sample, encoding_era=EncodingEra.MODERN_WEB, prefer_superset=True)["encoding"]


def _read_whole(start: str, stream: io.TextIOWrapper, share: Share) -> str:
    parts, size = [start], len(start)
    with stream:
        while part := read_paced(stream, 1 << 22):
            parts.append(part)
            size += len(part)
            expected = limits.forecast(size, share())
            limits.check(expected, limits.WHOLE_TEXT, "characters of JSON or ARFF", "save it as CSV or Parquet")
    return "".join(parts)
