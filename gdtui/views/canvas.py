"""A grid of cells that panels draw on. Text on it is only ever text: nothing reads markup or escape codes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rich.cells import cell_len, split_graphemes

from gdtui.errors import printable
from gdtui.views import ascii_only
from gdtui.views.theme import FILLED, SHADES, Ink

Codes = NDArray[np.uint32]
Span = tuple[str, Ink]
SPACE = 32
COVERED = 0  # the second cell of a wide character

# A letter with its marks is several code points in one cell, so it borrows one from the private use plane.
_BORROWED: dict[str, int] = {}
_CLUSTERS: dict[int, str] = {COVERED: ""}

_IS_FILLED = np.array([ink in FILLED for ink in Ink] + [True] * len(Ink) * SHADES)


class Change(NamedTuple):
    """A stretch of one row."""

    y: int
    start: int
    stop: int


@lru_cache(maxsize=2048)
def codes(text: str, plain: bool = False) -> Codes:
    text = ascii_only.words(printable(text)) if plain else printable(text)
    if text.isascii():
        return np.frombuffer(text.encode("utf-32-le"), np.uint32)
    cells = []
    for start, end, width in split_graphemes(text)[0]:
        cluster = text[start:end]
        if len(cluster) > 1:
            _CLUSTERS[_BORROWED.setdefault(cluster, 0x100000 + len(_BORROWED))] = cluster
        cells += [_BORROWED.get(cluster) or ord(cluster), COVERED][:width]
    return np.array(cells, np.uint32)


def width_of(text: str) -> int:
    return len(text) if text.isascii() and text.isprintable() else cell_len(printable(text))


@dataclass(frozen=True, eq=False)
class Canvas:
    cells: Codes
    inks: NDArray[np.uint8]
    plain: bool  # 7-bit characters only
    corner: tuple[int, int]  # of this part, on the whole
    targets: list[tuple["Canvas", str]]  # what a click on each part does; later ones lie on top

    @classmethod
    def blank(cls, width: int, height: int, plain: bool = False) -> "Canvas":
        return cls(np.full((height, width), SPACE, np.uint32), np.zeros((height, width), np.uint8), plain, (0, 0), [])

    @property
    def width(self) -> int:
        return int(self.cells.shape[1])

    @property
    def height(self) -> int:
        return int(self.cells.shape[0])

    def part(self, x: int, y: int, width: int, height: int) -> "Canvas":
        """Drawing on the part draws on this canvas."""
        place = np.s_[y : y + max(height, 0), x : x + max(width, 0)]
        return Canvas(
            self.cells[place], self.inks[place], self.plain, (self.corner[0] + x, self.corner[1] + y), self.targets
        )

    def on_click(self, command: str) -> None:
        self.targets.append((self, command))

    def target_at(self, x: int, y: int) -> str:
        hits = (
            does
            for part, does in reversed(self.targets)
            if 0 <= x - part.corner[0] < part.width and 0 <= y - part.corner[1] < part.height
        )
        return next(hits, "")

    def paste(self, other: "Canvas", x: int, y: int) -> None:
        area = self.part(x, y, other.width, other.height)
        place = np.s_[: area.height, : area.width]
        area.cells[:], area.inks[:] = other.cells[place], other.inks[place]

    def copy(self) -> "Canvas":
        return Canvas(self.cells.copy(), self.inks.copy(), self.plain, self.corner, self.targets)

    def fill(self, ink: Ink) -> None:
        self.cells[:], self.inks[:] = SPACE, ink

    def shade(self, shades: NDArray[np.int64]) -> None:
        """Put each cell on a ground from 0, which is bare, to SHADES. It comes after all drawing."""
        is_empty = (self.cells == SPACE) & (shades > 0)
        self.cells[is_empty], self.inks[is_empty] = (
            codes("  ,%#" if self.plain else "  ·░▒")[shades[is_empty]],
            Ink.STIPPLE,
        )
        self.inks[:] += (len(Ink) * shades).astype(np.uint8)

    def write(self, x: int, y: int, text: str, ink: Ink = Ink.TEXT, room: int = 10_000) -> int:
        """Write as much as fits, and return where the text ends."""
        height, width = self.cells.shape
        room, cells = min(room, width - x), codes(text, self.plain)
        if not (0 <= y < height and x >= 0 and room > 0):
            return x
        if len(cells) > room:
            kept = room - 2 if cells[room - 1] == COVERED else room - 1
            cells = np.concatenate([cells[:kept], codes("…", self.plain)])
        end = x + len(cells)
        if self.cells[y, x] == COVERED and x:  # half of a wide character cannot stay
            self.cells[y, x - 1] = SPACE
        if end < width and self.cells[y, end] == COVERED:
            self.cells[y, end] = SPACE
        self.cells[y, x:end], self.inks[y, x:end] = cells, ink
        return end

    def write_spans(self, x: int, y: int, spans: Sequence[Span]) -> int:
        for text, ink in spans:
            x = self.write(x, y, text, ink)
        return x

    def write_right(self, end: int, y: int, text: str, ink: Ink = Ink.TEXT) -> int:
        """Write so that the text ends at `end`, and return where it starts."""
        start = max(end - len(codes(text, self.plain)), 0)
        self.write(start, y, text, ink, end - start)
        return start

    def box(self, title: str, footer: str = "") -> "Canvas":
        """Draw a titled frame, and return the inside."""
        if self.width >= 6 and self.height >= 2:
            self.cells[[0, -1], :], self.cells[:, [0, -1]] = ord("─"), ord("│")
            self.cells[[0, 0, -1, -1], [0, -1, 0, -1]] = codes("╭╮╰╯")
            self.inks[[0, -1], :] = self.inks[:, [0, -1]] = Ink.FRAME
            self.write(2, 0, f" {title} ", Ink.STRONG, self.width - 4)
            self.footer(footer)
        return self.part(1, 1, self.width - 2, self.height - 2)

    def footer(self, text: str) -> None:
        if text:
            self.write(2, self.height - 1, f" {text} ", Ink.DIM, self.width - 4)

    def _text(self, cells: Codes) -> str:
        text = cells.tobytes().decode("utf-32-le").translate(_CLUSTERS)
        return ascii_only.cells(text) if self.plain else text

    def lines(self) -> list[str]:
        return [self._text(row).rstrip() for row in self.cells]

    def runs(self, y: int) -> Iterator[tuple[str, int]]:
        """A row's text, cut wherever the ink changes. Each cut costs escape codes, so bare spaces make none."""
        cells, inks = self.cells[y], self.inks[y]
        is_filled = _IS_FILLED[inks]
        is_bare = (cells == SPACE) & ~is_filled
        inked = np.flatnonzero(~is_bare & ~is_filled)
        if len(inked):  # a bare space takes the ink of the next text, or of the last
            nearest = inked[np.minimum(inked.searchsorted(np.arange(len(inks))), len(inked) - 1)]
            inks = np.where(is_bare, inks[nearest], inks)
        cuts = [0, *(np.flatnonzero(inks[1:] != inks[:-1]) + 1).tolist(), len(inks)]
        return ((self._text(cells[a:b]), int(inks[a])) for a, b in pairwise(cuts) if a < b)

    def changes(self, old: "Canvas") -> list[Change]:
        """For each row that differs from an earlier canvas of the same size, the stretch that holds the differences."""
        if self.cells.tobytes() == old.cells.tobytes() and self.inks.tobytes() == old.inks.tobytes():
            return []
        shows_ink = (self.cells != SPACE) | _IS_FILLED[self.inks] | _IS_FILLED[old.inks]
        changed = (self.cells != old.cells) | ((self.inks != old.inks) & shows_ink)
        changed[:, 1:] |= changed[:, :-1] & (self.cells[:, 1:] == COVERED)  # a wide character goes out whole
        starts, stops = changed.argmax(axis=1), self.width - changed[:, ::-1].argmax(axis=1)
        return [Change(y, int(starts[y]), int(stops[y])) for y in np.flatnonzero(changed.any(axis=1)).tolist()]
