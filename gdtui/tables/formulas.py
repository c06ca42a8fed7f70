"""Formulas that were saved without their values, which the spreadsheet reader shows as empty cells or as 0."""

import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import BinaryIO
from xml.etree import ElementTree

from gdtui.errors import InputError

Place = tuple[int, int]
"""A row and a column, from 0."""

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
            xml = archive.read(_sheet_path(archive, book, sheet))
        # XlsxWriter saves 0 for every formula, and asks the program that opens the file to work them out.
        is_stale = any(item.get("fullCalcOnLoad") in ("1", "true") for item in book.iterfind("{*}calcPr"))
        if is_stale and not re.search(_FORMULA_END + rb"<v>(?!0?<)", xml):
            return list(_formulas(xml, ("", "0"))) if re.search(_FORMULA_END, xml) else []
        return list(_formulas(xml, ("",))) if re.search(_FORMULA_END + _NO_VALUE, xml) else []
    except (KeyError, ValueError, ElementTree.ParseError, zipfile.BadZipFile, zlib.error):
        raise InputError("this is not a spreadsheet that can be read; is it damaged?") from None


def _sheet_path(archive: zipfile.ZipFile, book: ElementTree.Element, sheet: str) -> str:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    entry = {item.get("name"): item for item in book.iterfind("{*}sheets/{*}sheet")}[sheet]
    attributes = {key.rpartition("}")[2]: value for key, value in entry.items()}
    return posixpath.normpath(posixpath.join("/xl", targets[attributes["id"]])).lstrip("/")


def _formulas(xml: bytes, placeholders: tuple[str, ...]) -> Iterator[Place]:
    row = -1
    for _, element in ElementTree.iterparse(io.BytesIO(xml)):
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
