"""Python source as lines of coloured spans."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from threading import Lock

from gdtui.views.canvas import Span
from gdtui.views.theme import Ink

# By the start of pygments' name for a token. The first that matches counts.
INKS = {
    "Token.Comment": Ink.DIM,
    "Token.Keyword": Ink.OTHER,
    "Token.Operator.Word": Ink.OTHER,
    "Token.Literal.String": Ink.GOOD,
    "Token.Literal.Number": Ink.SECOND,
    "Token.Name.Builtin": Ink.THIRD,
    "Token.Name.Function": Ink.CURVE,
    "Token.Name.Class": Ink.CURVE,
    "Token.Name.Decorator": Ink.CURVE,
}
LONGEST = 2000  # characters of a line that are kept


class Highlighted:
    """Each line is coloured once, and only when it or a later one is first shown."""

    def __init__(self, text: str) -> None:
        # Not `splitlines`, which also breaks at characters that Python's line numbers ignore.
        lines = text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n").split("\n")
        self.count = len(lines)
        self._cells = [0, *(k for k, line in enumerate(lines, 1) if re.fullmatch(r"# cell \d+", line))]
        self._rest = _coloured("".join(line.expandtabs(4) + "\n" for line in lines))
        self._lines: list[list[Span]] = []
        self._lock = Lock()

    def within_cell(self, number: int) -> int:
        """A notebook's line as its cell counts it. The cell's heading is 0."""
        return number - self._cells[bisect_right(self._cells, number) - 1]

    def line(self, number: int) -> list[Span]:
        """Counted from 1."""
        with self._lock:
            while len(self._lines) < number:
                self._lines.append(next(self._rest, []))
        return self._lines[number - 1]


@lru_cache(maxsize=16)
def highlighted(text: str) -> Highlighted:
    return Highlighted(text)


def _coloured(text: str) -> Iterator[list[Span]]:
    from rich.syntax import Syntax

    lexer = Syntax("", "python").lexer
    assert lexer is not None
    line: list[Span] = []
    length = 0
    for _, token, value in lexer.get_tokens_unprocessed(text):
        ink = _ink(str(token))
        for k, piece in enumerate(value.split("\n")):
            if k:
                yield line
                line, length = [], 0
            if piece := piece[: LONGEST - length]:
                length += len(piece)
                if line and line[-1][1] == ink:
                    line[-1] = line[-1][0] + piece, ink
                else:
                    line.append((piece, ink))


@lru_cache(maxsize=128)
def _ink(token: str) -> Ink:
    return next((ink for start, ink in INKS.items() if token.startswith(start)), Ink.TEXT)
