"""A notebook's cell without IPython's own syntax, line for line."""

from __future__ import annotations

import re

CELLS_OF_PYTHON = ("%%time", "%%timeit", "%%capture", "%%prun", "%%memit", "%%debug")
TIMED = re.compile(r"%(?:time|timeit|prun|memit)\s+(?:-[nrpsl]\s*\w+\s+|--?[a-z][a-z-]*\s+)*(?=\S)")
ASSIGNED = re.compile(r"([\w.,()\[\] ]+=\s*)(!|%[a-zA-Z])")
HELP = re.compile(r"[\w.*\[\]()]+\?\??\s*$")
BARE_MAGIC = re.compile(r"(?:(?:pip|conda) install|matplotlib inline|(?:cd|ls|mkdir|cat) +[\w/~\"'])|(?:ls|pwd)\s*$")
PYLAB = "import numpy, matplotlib, pylab, numpy as np, matplotlib.pyplot as plt; from pylab import *"
TOKEN = re.compile(r"""\\.|\\$|\"\"\"|'''|["'#()\[\]{}]""")


def foreign(cell: str) -> str | None:
    """The magic, such as `%%bash`, that makes this cell something other than Python to run."""
    magic = re.match(r"\s*(%%\S+)", cell)
    if magic and magic[1] not in CELLS_OF_PYTHON:
        return magic[1]
    return None


def to_python(cell: str) -> tuple[str, dict[int, int]]:
    """The Python, and for each line that moved left, by how many columns."""
    lines = cell.split("\n")
    first = next((line for line in lines if line.strip()), "")
    margin = first[: len(first) - len(first.lstrip(" \t"))]  # IPython forgives an indented cell
    python, shifts = [], {}
    statement = _OpenStatement()
    magic_goes_on = False
    for number, shown in enumerate(lines, 1):
        line = shown.removeprefix(margin)
        shift = len(shown) - len(line)
        if magic_goes_on:
            magic_goes_on = line.endswith("\\")
            line = ""
        elif not statement.is_open():
            code = line.lstrip()
            indent = line[: len(line) - len(code)]
            timed = TIMED.match(code)
            if timed:
                code = code[timed.end() :]
                shift += timed.end()
            plain = _plain(code)
            magic_goes_on = plain != code and code.endswith("\\") and not TIMED.search(code)
            line = indent + plain
        statement.take(line)
        python.append(line)
        if shift:
            shifts[number] = shift
    return "\n".join(python), shifts


def _plain(code: str) -> str:
    """What to run for the first line of a statement."""
    if code.startswith("%%"):
        output = re.fullmatch(r"%%capture(?:\s+--\S+)*\s+(\w+)\s*", code)
        return f"{output[1]} = get_ipython()" if output else ""  # a stand-in, so that `.show()` works
    if code.startswith("%pylab"):
        return PYLAB
    if code.startswith(("%", "!", "?")) or HELP.match(code) or BARE_MAGIC.match(code):
        return "pass"
    assigned = ASSIGNED.match(code)
    if not assigned:
        return code
    target, value = assigned[1], code[assigned.end(1) :]
    timed = TIMED.match(value)
    if timed and value.startswith("%time "):
        return target + " " * timed.end() + value[timed.end() :]
    return target + "get_ipython()"


class _OpenStatement:
    """Follows strings and brackets, since a `%` or `!=` that starts a line within them is no magic."""

    def __init__(self) -> None:
        self.quote = ""
        self.depth = 0
        self.continued = False

    def is_open(self) -> bool:
        return bool(self.quote) or self.depth > 0 or self.continued

    def take(self, line: str) -> None:
        self.continued = False
        for token in TOKEN.findall(line):
            if token == "\\":
                self.continued = True
            elif self.quote:
                if token.startswith(self.quote):
                    self.quote = ""
            elif token == "#":
                break
            elif token[0] in "\"'":
                self.quote = token
            elif token in "([{":
                self.depth += 1
            elif token in ")]}":
                self.depth -= 1
        if len(self.quote) == 1 and not self.continued:
            self.quote = ""
