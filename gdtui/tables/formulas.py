"""Formulas that were saved without their values, which the spreadsheet reader shows as empty cells or as 0."""

import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, BinaryIO
from xml.etree import ElementTree

from gdtui.errors import InputError
from gdtui.tables.progress import LOADED, check_for_cancel, paced

Place = tuple[int, int]
"""A row and a column, from 0."""

PIECE = 1 << 19  # bytes

_FORMULA_END = rb"(?:</(?:\w+:)?f>|<(?:\w+:)?f [^>]*/>)\s*"
_NO_VALUE = rb"(?!\s*<(?:\w+:)?v(?: [^>]*)?>[^<])"


def unsaved_formulas(file: BinaryIO, sheet: str) -> list[Place]:
    """Where they are in a sheet of an .xlsx file. Other kinds of spreadsheet are not looked into."""
    if not zipfile.is_zipfile(file):
        return []
    try:
        with zipfile.ZipFile(file) as archive:
            if "xl/workbook.xml" not in archive.namelist():
                return []
            book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
            sheet_file = archive.getinfo(_sheet_path(archive, book, sheet))
            is_stale = any(item.get("fullCalcOnLoad") in ("1", "true") for item in book.iterfind("{*}calcPr"))
            with archive.open(sheet_file) as xml:
                placeholders = _placeholders(_pieces(xml, sheet_file.file_size), is_stale=is_stale)
            with archive.open(sheet_file) as xml:
                return list(_formulas(xml, placeholders)) if placeholders else []
    except (KeyError, ValueError, ElementTree.ParseError, zipfile.BadZipFile, zlib.error):
        raise InputError("this is not a spreadsheet that can be read; is it damaged?") from None


def _pieces(xml: IO[bytes], size: int) -> Iterator[bytes]:
    """A sheet's text, cut between rows, since a search through all of it would hold the GIL."""
    rest = b""
    while more := xml.read(PIECE):
        rows, end, rest = (rest + more).rpartition(b"row>")
        yield rows + end
        check_for_cancel(LOADED * xml.tell() / size)
    yield rest


def _placeholders(pieces: Iterator[bytes], *, is_stale: bool) -> tuple[str, ...]:
    """What this sheet's formulas have in place of a value; nothing if they all have one."""
    has_formulas = has_values = has_blanks = False
    for piece in pieces:
        if re.search(rb"f[> ]", piece):  # much quicker than the searches below, which stop at every tag
            has_formulas = has_formulas or bool(re.search(_FORMULA_END, piece))
            has_values = has_values or bool(re.search(_FORMULA_END + rb"<v>(?!0?<)", piece))
            has_blanks = has_blanks or bool(re.search(_FORMULA_END + _NO_VALUE, piece))
    # XlsxWriter saves 0 for every formula, and asks the program that opens the file to work them out.
    if is_stale and has_formulas and not has_values:
        return "", "0"
    return ("",) if has_blanks else ()


def _sheet_path(archive: zipfile.ZipFile, book: ElementTree.Element, sheet: str) -> str:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    entry = {item.get("name"): item for item in book.iterfind("{*}sheets/{*}sheet")}[sheet]
    attributes = {key.rpartition("}")[2]: value for key, value in entry.items()}
    return posixpath.normpath(posixpath.join("/xl", targets[attributes["id"]])).lstrip("/")


def _formulas(xml: IO[bytes], placeholders: tuple[str, ...]) -> Iterator[Place]:
    row = -1
    for _, element in paced(ElementTree.iterparse(xml)):
        if element.tag.rpartition("}")[2] != "row":
            continue
        row = int(element.get("r", row + 2)) - 1
        column = -1
        for cell in element:
            column = _column_of(cell.attrib["r"]) if "r" in cell.attrib else column + 1
            value = cell.findtext("{*}v")
            is_empty_text = cell.get("t") == "str" and value == ""  # the saved value of =""
            if cell.find("{*}f") is not None and (value or "") in placeholders and not is_empty_text:
                yield row, column
        element.clear()


def _column_of(reference: str) -> int:
    """2 for C7."""
    number = 0
    for letter in reference.rstrip("0123456789").upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1
