"""The adapter to plotext, which draws the axes and the lines. Single marks go straight onto the canvas.

plotext aborts the whole process on a line through NaN, infinity or a far-off point. So it is only
ever given lines that are already clipped to the frame, in whole braille dots. Those also make good
cache keys: a line that has not visibly moved is not drawn again.
"""

from functools import lru_cache
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gdtui.engine.arrays import Floats
from gdtui.views.axes import LABEL, Axis
from gdtui.views.canvas import SPACE, Canvas, Codes, width_of
from gdtui.views.theme import Ink

BRAILLE = 0x2800
_BITS = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]], np.uint32)
_Ticks = tuple[tuple[float, str], ...]


def _plotext() -> Any:
    """Imported on first use, since that takes a tenth of a second and many commands draw nothing."""
    import plotext

    return plotext


class _Figure:
    """plotext has one figure, for all threads."""

    lock = Lock()
    bare_size: tuple[int, int] | None = None  # while it is set up for lines without axes

    @classmethod
    def prepare(cls, width: int, height: int) -> None:
        plotext, cls.bare_size = _plotext(), None
        plotext.terminal.limit(False, False)
        plotext.figure.clear().plot_size(width, height)
        plotext.figure.ruler("x").lim(0, 1).alignment("edge")
        plotext.figure.ruler("y").lim(0, 1).alignment("edge")

    @staticmethod
    def cells(width: int, height: int) -> Codes:
        text = _plotext().figure.build().string(colorless=True).replace("\n", "")
        return np.frombuffer(text.encode("utf-32-le"), np.uint32).reshape(height, width)


@lru_cache(maxsize=64)
def _frame(width: int, height: int, x: _Ticks, y: _Ticks) -> Codes:
    plotext = _plotext()
    with _Figure.lock:
        _Figure.prepare(width, height)
        plotext.figure.axes(False, side=1)
        for name, ticks in (("x", x), ("y", y)):
            places = [min(max(share, 1e-4), 1 - 1e-4) for share, _ in ticks]
            plotext.figure.ruler(name).ticks(places, [label for _, label in ticks])
        return _Figure.cells(width, height)


@lru_cache(maxsize=256)
def _lines(width: int, height: int, path: bytes) -> Codes:
    """`path` is rows of (x, y, whether it is joined to the one before), in dots."""
    plotext = _plotext()
    x, y, joined = np.frombuffer(path, np.int16).reshape(-1, 3).T
    with _Figure.lock:
        if _Figure.bare_size is None:  # setting up takes longer than drawing
            _Figure.prepare(width, height)
            plotext.figure.axes(False).ruler("both").ticks([])
        if _Figure.bare_size != (width, height):
            plotext.figure.plot_size(width, height)
        _Figure.bare_size = width, height
        plotext.figure.clear.data()
        xs, ys = ((x + 0.5) / (2 * width)).tolist(), ((y + 0.5) / (4 * height)).tolist()
        signal = plotext.figure.signal(xs, ys, marker="braille").lines()
        for index in np.flatnonzero(joined == 0).tolist():
            signal.line(index, False)
        plotext.figure.draw(signal)
        return _Figure.cells(width, height)


def clipped(points: Floats) -> Floats:
    """The parts of a path that lie in the unit square, as rows of (start, end). Undefined points break it."""
    start, end = points[:-1], points[1:]
    inside = np.asarray(((points >= 0) & (points <= 1)).all(axis=1))
    if inside.all():
        return np.stack([start, end], axis=1)
    flip = (inside[1:] & ~inside[:-1])[:, None]  # measure from the near end, where no digits are lost
    start, end = np.where(flip, end, start), np.where(flip, start, end)
    move = end - start
    low, high = -start / move, (1 - start) / move
    enter = np.maximum(np.fmax.reduce(np.fmin(low, high), axis=1), 0)[:, None]
    leave = np.minimum(np.fmin.reduce(np.fmax(low, high), axis=1), 1)[:, None]
    first, last = start + enter * move, start + leave * move
    pieces = np.stack([np.where(flip, last, first), np.where(flip, first, last)], axis=1)
    return np.asarray(pieces[(enter <= leave)[:, 0] & (abs(pieces - 0.5) < 0.501).all(axis=(1, 2))])


def _stamp(canvas: Canvas, cells: Codes, ink: Ink, blend: bool) -> None:
    drawn = (cells != SPACE) & (cells != BRAILLE)
    if blend:
        cells = cells | np.where(canvas.cells >> 8 == BRAILLE >> 8, canvas.cells, 0)
    canvas.cells[drawn], canvas.inks[drawn] = cells[drawn], ink


def draw_dots(canvas: Canvas, dots: NDArray[np.bool_], ink: Ink, blend: bool = False) -> None:
    """A whole picture, given from the top row down. To `blend` keeps the dots that a cell had."""
    cells = dots.reshape(canvas.height, 4, canvas.width, 2).astype(np.uint32)
    _stamp(canvas, BRAILLE + np.einsum("yaxb,ab->yx", cells, _BITS), ink, blend)


def edges(regions: NDArray[Any]) -> NDArray[np.bool_]:
    """The dots at which a picture's value differs from that above or to the left."""
    found = np.zeros(regions.shape, dtype=bool)
    found[1:] |= regions[1:] != regions[:-1]
    found[:, 1:] |= regions[:, 1:] != regions[:, :-1]
    return found


class Plot:
    """Axes on a canvas, and ways to draw in their units. Call it with NumPy's warnings off."""

    def __init__(self, canvas: Canvas, x: Axis, y: Axis) -> None:
        self.x, self.y = x, y
        up = y.ticks(max((canvas.height - 2) * 2 // 5, 2))
        margin = max(LABEL, *(len(label) for _, label in up))
        self.area = canvas.part(margin + 1, 0, canvas.width - margin - 1, canvas.height - 2)
        self.dots = np.array([2 * self.area.width, 4 * self.area.height])
        if self.dots.all():
            along = x.ticks(max(self.area.width // 8, 2))
            canvas.cells[:] = _frame(canvas.width, canvas.height, along, tuple((s, t.rjust(margin)) for s, t in up))
            canvas.inks[:, :margin] = canvas.inks[-1] = Ink.DIM
            canvas.inks[:-1, margin] = canvas.inks[-2, margin:] = Ink.FRAME

    @staticmethod
    def dots_for(canvas: Canvas) -> tuple[int, int]:
        """About how many dots a plot on this canvas has, across and up."""
        return max(2 * (canvas.width - LABEL - 1), 2), max(4 * (canvas.height - 2), 4)

    def _shares(self, xs: ArrayLike, ys: ArrayLike) -> Floats:
        return np.column_stack([self.x.share(np.asarray(xs, float)), self.y.share(np.asarray(ys, float))])

    def _dots(self, shares: Floats) -> NDArray[np.int16]:
        # The middle of a frame, where the optimum is put, lies on the border between two dots.
        # Without the nudge, the last bit of rounding would choose between them.
        return np.asarray(np.clip(shares * self.dots + 1e-6, 0, self.dots - 1), np.int16)

    def _visible(self, xs: ArrayLike, ys: ArrayLike) -> NDArray[np.int16]:
        """The dots of those points that are in the frame, with y counted from the top."""
        shares = self._shares(xs, ys)
        dots = self._dots(shares[(abs(shares - 0.5) <= 0.5001).all(axis=1) & self.dots.all()])
        dots[:, 1] = self.dots[1] - 1 - dots[:, 1]
        return dots

    def line(self, xs: ArrayLike, ys: ArrayLike, ink: Ink, blend: bool = False) -> None:
        """Through the points in order. NaN lifts the pen. To `blend` keeps the dots that a cell had."""
        pieces = self._dots(clipped(np.clip(self._shares(xs, ys), -1e300, 1e300)))
        if not (len(pieces) and self.dots.all()):
            return
        path = np.zeros((len(pieces), 2, 3), np.int16)
        path[:, :, :2], path[:, 1, 2] = pieces, 1
        wanted = np.ones((len(pieces), 2), dtype=bool)
        wanted[1:, 0] = (pieces[1:, 0] != pieces[:-1, 1]).any(axis=1)
        wanted[:, 1] = (pieces[:, 0] != pieces[:, 1]).any(axis=1)
        points = path[wanted]
        # plotext takes a while for each point, so those on a level or upright stretch go.
        moves = np.sign(np.diff(points[:, :2], axis=0))
        same_way, along_an_axis = (moves[1:] == moves[:-1]).all(axis=1), ~moves[1:].all(axis=1)
        joined = points[:, 2] == 1
        straight = same_way & along_an_axis & joined[1:-1] & joined[2:]
        points = np.delete(points, np.flatnonzero(straight) + 1, axis=0)
        _stamp(self.area, _lines(self.area.width, self.area.height, points.tobytes()), ink, blend)

    def pattern(self, dots: NDArray[np.bool_], ink: Ink) -> None:
        if self.dots.all():
            draw_dots(self.area, dots, ink)

    def scatter(self, xs: ArrayLike, ys: ArrayLike, ink: Ink) -> None:
        dots, visible = np.zeros(self.dots[::-1], dtype=bool), self._visible(xs, ys)
        dots[visible[:, 1], visible[:, 0]] = True
        self.pattern(dots, ink)

    def marks(self, xs: ArrayLike, ys: ArrayLike, symbol: str, ink: Ink) -> None:
        columns, rows = (self._visible(xs, ys) // (2, 4)).T
        self.area.cells[rows, columns], self.area.inks[rows, columns] = ord(symbol), ink

    def label(self, x: float, y: float, text: str, ink: Ink, shift: int = 0) -> None:
        """Text at a point, `shift` cells to its right, and moved left as far as it takes to fit."""
        for column, row in (self._visible([x], [y]) // (2, 4)).tolist():
            self.area.write(max(min(column + shift, self.area.width - len(text)), 0), row, text, ink)

    def named_mark(self, x: float, y: float, symbol: str, name: str, ink: Ink) -> None:
        """The mark keeps to its point, so its name goes on the left when there is no room on the right."""
        for column, row in (self._visible([x], [y]) // (2, 4)).tolist():
            if column + 1 + width_of(name) <= self.area.width:
                self.area.write(column, row, symbol + name, ink)
            else:
                self.area.write_right(column, row, name, ink)
                self.area.write(column, row, symbol, ink)

    def caption(self, x: float, y: float, text: str, ink: Ink) -> None:
        """Like `label`, but further left if it would touch other text, and left out if there is no room."""
        for column, row in (self._visible([x], [y]) // (2, 4)).tolist():
            cells = self.area.cells[row]
            free = np.pad(
                (cells == SPACE) | (cells == ord("╌")) | (cells >> 8 == BRAILLE >> 8), 1, constant_values=True
            )
            places = range(min(column, self.area.width - len(text)), -1, -1)
            if (place := next((k for k in places if free[k : k + len(text) + 2].all()), None)) is not None:
                self.area.write(place, row, text, ink)

    def corner(self, text: str, ink: Ink) -> None:
        """At the top or the bottom, wherever it hides the least."""
        length, area = min(len(text), self.area.width), self.area
        places = [(x, y) for y in (0, area.height - 1) for x in (area.width - length, 0, (area.width - length) // 2)]
        if self.dots.all():
            x, y = min(places, key=lambda at: np.count_nonzero(area.part(at[0], at[1], length, 1).cells != SPACE))
            area.write(x, y, text, ink)

    def level(self, y: float, ink: Ink) -> None:
        for _, row in (self._visible([self.x.end], [y]) // (2, 4)).tolist():
            self.area.write(0, row, "╌" * self.area.width, ink)
