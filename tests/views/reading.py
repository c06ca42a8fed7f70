"""Reading a panel as a user does: its numbers, and places in a plot from the labels on its axes."""

import re
from itertools import combinations, product

import numpy as np
import pytest

from gdtui.views.theme import Ink

NUMBER = r"-?\d+(?:,\d{3})*(?:\.\d+)?(?:e-?\d+)?"
SLACK = 0.02  # of a cell, for a value on the border between two
BRAILLE_DOTS = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3)]  # (across, down), by bit


def number(text):
    unit = {"k": 1e3, "M": 1e6, "G": 1e9}.get(text[-1], 1)
    return float(text.rstrip("kMG").replace(",", "")) * unit


def numbers(text):
    """Those that stand alone, so not the 0 of W0 or W1[0,0]."""
    return [number(found) for found in re.findall(rf"(?<![\w\[,.]){NUMBER}", text)]


def rounded(value, digits):
    """Equal to whatever shows `value` to this many significant digits."""
    return pytest.approx(value, rel=5.1 * 10.0**-digits, abs=1e-8)


def inside(canvas):
    """The lines within a panel's frame that are not empty."""
    return [line[1:-1].rstrip() for line in canvas.lines()[1:-1] if line[1:-1].strip()]


def labelled(canvas):
    """What follows each line's label."""
    return dict(re.fullmatch(r" (half MSE|log loss|\S+) +(.*)", line).groups() for line in inside(canvas))


def evaluated(arithmetic):
    text = re.sub(r"(?<=\d),(?=\d)", "", arithmetic)
    text = re.sub(rf"√({NUMBER})", r"(\1**0.5)", text)
    return eval(text.replace("×", "*").replace("−", "-").replace("²", "**2"), {"__builtins__": {}})


class Ruler:
    """A tick says only in which cell its value lies. So this keeps the extremes of the scales that fit them all."""

    def __init__(self, ticks, log):
        self.scale = np.log10 if log else np.asarray
        cells, values = np.array(ticks).T
        values = self.scale(values)
        edges = [(value, cell + side) for value, cell in zip(values, cells, strict=True) for side in (-0.01, 1.01)]
        self.fits = []
        for (value, place), (other_value, other_place) in combinations(edges, 2):
            if value != other_value:
                slope = (other_place - place) / (other_value - value)
                offset = place - slope * value
                if (abs(slope * values + offset - cells - 0.5) < 0.511).all():
                    self.fits.append((slope, offset))
        assert self.fits, f"no scale fits the ticks {ticks}"

    def cells(self, value):
        places = [slope * self.scale(value) + offset for slope, offset in self.fits]
        return range(int(np.floor(min(places) - SLACK)), int(np.floor(max(places) + SLACK)) + 1)

    def values(self, place):
        """The least and the most that a place on a linear axis can stand for."""
        values = [(place - offset) / slope for slope, offset in self.fits]
        return min(values), max(values)


class Chart:
    """A framed plot. Cells are (column, row), on the whole panel."""

    def __init__(self, canvas):
        self.lines, self.inks = canvas.lines(), canvas.inks % len(Ink)  # without the shading
        self.title, self.footer = self.lines[0], self.lines[-1]
        axis, labels = self.lines[-3:-1]
        left = axis.index("└")
        self.columns, self.rows = range(left + 1, canvas.width - 1), range(1, canvas.height - 3)
        ticks = [column for column, character in enumerate(axis) if character == "┬"]
        across = list(zip(ticks, map(number, labels[1:-1].split()), strict=True))
        up = [(row, number(self.lines[row][1:left])) for row in self.rows if self.lines[row][left] == "┤"]
        self.x = Ruler(across, log="log steps" in self.footer or "log-log" in self.footer)
        self.y = Ruler(up, log="log scale" in self.footer or "log-log" in self.footer)

    def at(self, x, y):
        """The cells in which a point may lie."""
        return set(product(self.x.cells(x), self.y.cells(y)))

    def holds(self, cells):
        return all(column in self.columns and row in self.rows for column, row in cells)

    def find(self, symbols):
        return {(column, row) for row in self.rows for column in self.columns if self.lines[row][column] in symbols}

    def one(self, symbol):
        (cell,) = self.find(symbol)
        return cell

    def inked(self, *inks):
        cells = product(self.columns, self.rows)
        return {(column, row) for column, row in cells if self.inks[row, column] in inks} - self.find(" ")

    def dots(self, ink):
        """The middle of each braille dot, in cells."""
        return [
            (column + (across + 0.5) / 2, row + (down + 0.5) / 4)
            for column, row in self.inked(ink)
            for bit, (across, down) in enumerate(BRAILLE_DOTS)
            if (code := ord(self.lines[row][column])) >> 8 == 0x28 and code >> bit & 1
        ]

    def around(self, column, row, reach=1.0):
        """The corners, in the plot's units, of what lies within `reach` dots of a place."""
        xs = [*self.x.values(column - reach / 2), *self.x.values(column + reach / 2)]
        ys = [*self.y.values(row - reach / 4), *self.y.values(row + reach / 4)]
        return list(product((min(xs), max(xs)), (min(ys), max(ys))))

    def follows(self, ink, height, reach=1.5):
        """Whether there is a line in this ink, and all of it lies on the graph of `height`."""
        dots = self.dots(ink)
        for dot in dots[:: max(len(dots) // 25, 1)]:
            gaps = [y - height(x) for x, y in self.around(*dot, reach)]
            if not min(gaps) <= 0 <= max(gaps):
                return False
        return bool(dots)
