"""The roles that colour plays, and how each theme paints them. No meaning rests on colour alone."""

from enum import IntEnum
from functools import cache

from rich.style import Style


class Ink(IntEnum):
    TEXT = 0
    STRONG = 1
    DIM = 2
    FRAME = 3
    CURVE = 4
    BALL = 5
    GOOD = 6
    BAD = 7
    OTHER = 8
    KEY = 9
    BAR = 10
    NOTE = 11
    ALARM = 12
    CONTOUR = 13
    SECOND = 14
    THIRD = 15
    STIPPLE = 16  # shows a shade where there are no colours for it, and is invisible where there are


FILLED = (Ink.BAR, Ink.NOTE, Ink.ALARM)  # these have a background, so even a space shows them
TROUBLE = ("diverging", "exploded")


def status_ink(status: str) -> Ink:
    if status in TROUBLE:
        return Ink.BAD
    return Ink.GOOD if status == "converged" else Ink.STRONG


def run_ink(number: int) -> Ink:
    return (Ink.OTHER, Ink.SECOND, Ink.THIRD)[number % 3]


# For each ink: on the dark theme, on the light one, and in the terminal's own 16 colours.
# Numbers are from the 256-colour palette, whose escape codes are half as long as true colour's.
_PAINTS = {
    Ink.TEXT: ("color(252)", "color(236)", "none"),
    Ink.STRONG: ("bold color(231)", "bold color(16)", "bold"),
    Ink.DIM: ("color(246)", "color(242)", "none"),
    Ink.FRAME: ("color(240)", "color(248)", "dim"),
    Ink.CURVE: ("color(75)", "color(26)", "cyan"),
    Ink.BALL: ("bold color(214)", "bold color(166)", "bold yellow"),
    Ink.GOOD: ("color(114)", "color(28)", "green"),
    Ink.BAD: ("color(210)", "color(160)", "red"),
    Ink.OTHER: ("color(176)", "color(127)", "magenta"),
    Ink.KEY: ("bold color(75)", "bold color(26)", "bold"),
    Ink.BAR: ("bold color(231) on color(24)", "bold color(231) on color(25)", "reverse"),
    Ink.NOTE: ("color(231) on color(238)", "color(16) on color(253)", "reverse"),
    Ink.ALARM: ("bold color(231) on color(124)", "bold color(231) on color(160)", "bold reverse red"),
    Ink.CONTOUR: ("color(67)", "color(110)", "cyan"),
    Ink.SECOND: ("color(186)", "color(100)", "yellow"),
    Ink.THIRD: ("color(80)", "color(30)", "green"),
    Ink.STIPPLE: ("none", "none", "dim"),
}
# The backgrounds of ever higher ground, by theme.
SHADES = 4
_GROUNDS = {"dark": (235, 236, 238, 240), "light": (255, 254, 252, 250)}
THEMES = {"dark": "on color(234)", "light": "on color(231)", "terminal": "none"}


@cache
def styles(theme: str) -> tuple[Style, ...]:
    """Each ink, and then each again on every shade."""
    column = list(THEMES).index(theme)
    plain = [Style.parse(THEMES[theme]) + Style.parse(_PAINTS[ink][column]) for ink in Ink]
    if theme not in _GROUNDS:
        return tuple(plain) * (1 + SHADES)
    found = list(plain)
    for ground in (f"color({number})" for number in _GROUNDS[theme]):
        found += [style + Style(bgcolor=ground) for style in plain[: Ink.STIPPLE]]
        found.append(Style(color=ground, bgcolor=ground))
    return tuple(found)
