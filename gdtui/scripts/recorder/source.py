"""A script or a notebook as one text and its syntax tree. Nothing here runs it."""

from __future__ import annotations

import ast
import json
import os
import re
import warnings
from bisect import bisect_left
from importlib.util import decode_source

from . import magics

PYTHON_2 = re.compile(
    r"""(^|[:;])\s*(print|exec)(\s+[\w"'\[{]|["'])|^\s*print\s*>>"""
    r"""|^\s*(except\s+[\w.]+|raise\s+\w+)\s*,|^[^#"']*(<>|`.+`|\b\d+L\b|\bur["'])"""
)


class Unreadable(Exception):
    """The file cannot be run. The text is one line for the user."""


class Source:
    """`text` is what a source panel shows, and the line numbers in `tree` refer to it."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text
        self.tree = ast.Module(body=[], type_ignores=[])
        self.skipped: list[str] = []
        """One line for each cell that is not run."""
        self.cells: dict[int, int] = {}
        """For a notebook, each cell's number, by the line of its heading."""

    def where(self, line: int) -> str:
        name = _printable(os.path.basename(self.path))
        headings = list(self.cells)
        if not headings:
            return f"{name}, line {line}"
        heading = headings[max(bisect_left(headings, line) - 1, 0)]
        return f"{name}, cell {self.cells[heading]}, line {max(line - heading, 1)}"


def read(path: str) -> Source:
    name = _printable(os.path.basename(path))
    try:
        with open(path, "rb") as file:
            content = file.read()
    except OSError as error:
        raise Unreadable(f"cannot read {_printable(path)}: {error.strerror}") from None
    if path.lower().endswith(".ipynb"):
        return _notebook(path, name, content)
    try:
        source = Source(path, decode_source(content))
    except (SyntaxError, UnicodeError, LookupError) as error:
        raise Unreadable(f"cannot read {name} as text: {_printable(str(error))}") from None
    try:
        source.tree = _parse(source.text, path)
    except SyntaxError as error:
        raise Unreadable(f"{source.where(error.lineno or 1)}: {_complaint(error, source.text)}") from None
    return source


def _notebook(path: str, name: str, content: bytes) -> Source:
    cells, language, version = _cells(name, content)
    if not language.lower().startswith(("python", "ipython")):
        raise Unreadable(f"{name} is a notebook in {_printable(language)}, not Python")
    source = Source(path, "")
    lines: list[str] = []
    python_2: list[str] = []
    prints_as_python_3 = False
    for number, text in cells:
        lines.append(f"# cell {number}")
        before = len(lines)
        source.cells[before] = number
        lines += text.split("\n")
        magic = magics.foreign(text)
        if magic:
            source.skipped.append(f"{name}, cell {number}: skipped: {_printable(magic)} is not run")
            continue
        try:
            tree = _parse_cell(text, path)
        except SyntaxError as error:
            place = source.where(before + (error.lineno or 1))
            source.skipped.append(f"{place}: skipped the cell: {_complaint(error, text)}")
            if _is_python_2(error, text):
                python_2.append(f"{place}: {_complaint(error, text)}")
            continue
        if re.search(r"^\s*print\(", text, re.MULTILINE):
            prints_as_python_3 = True
        source.tree.body += ast.increment_lineno(tree, before).body
    # One pasted cell does not make a notebook Python 2. Its metadata says, or else its other cells.
    if python_2 and (version.startswith("2") or not source.tree.body or not (version or prints_as_python_3)):
        raise Unreadable(python_2[0])
    source.tree.body.sort(key=lambda statement: not _is_future(statement))
    source.text = "\n".join(lines) + "\n"
    return source


def _cells(name: str, content: bytes) -> tuple[list[tuple[int, str]], str, str]:
    """The code cells with their places among all cells, the language, and its version if that is stated."""
    try:
        book = json.loads(content)
        if "worksheets" in book:
            cells = [cell for sheet in book["worksheets"] for cell in sheet["cells"]]
        else:
            cells = book["cells"]
        code = []
        for number, cell in enumerate(cells, 1):
            if cell["cell_type"] == "code":
                text = "".join(cell.get("source") or cell.get("input") or "")
                code.append((number, re.sub(r"\r\n?", "\n", text).rstrip("\n")))
        metadata = book.get("metadata") or {}
        about = metadata.get("language_info") or {}
        kernel = metadata.get("kernelspec") or {}
        language = about.get("name") or kernel.get("language") or "python"
        version = about.get("version") or "".join(re.findall(r"^python([23])$", kernel.get("name", "")))
        return code, str(language), str(version)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise Unreadable(f"{name} is not a Jupyter notebook") from None


def _parse_cell(text: str, path: str) -> ast.Module:
    python, shifts = magics.to_python(text)
    tree = _parse(python, path)
    for node in ast.walk(tree):  # so that columns, too, refer to the text on view
        for line, column in (("lineno", "col_offset"), ("end_lineno", "end_col_offset")):
            if getattr(node, line, None) in shifts:
                setattr(node, column, getattr(node, column) + shifts[getattr(node, line)])
    return tree


def _parse(text: str, path: str) -> ast.Module:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(text, path)
            compile(tree, path, "exec", dont_inherit=True)  # a misplaced `return` gets past the parser
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(str(error) or "too deeply nested") from None
    return tree


def _is_future(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__"


def _is_python_2(error: SyntaxError, text: str) -> bool:
    if "Missing parentheses in call to" in error.msg:
        return True
    line = (error.lineno or 1) - 1
    return any(PYTHON_2.search(wrong) for wrong in text.split("\n")[line : line + 1])


def _complaint(error: SyntaxError, text: str) -> str:
    if _is_python_2(error, text):
        return "this looks like Python 2, and gdtui runs only Python 3"
    return f"syntax error: {_printable(error.msg)}"


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in text)
