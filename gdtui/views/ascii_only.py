"""Our symbols in plain ASCII, for terminals that have nothing else."""

import unicodedata
from functools import cache


def _stroke(dots: int) -> str:
    """The character that lies where a braille cell's dots do."""
    rows = [row for row, bits in enumerate((0x09, 0x12, 0x24, 0xC0)) if dots & bits]
    if not rows:
        return " "
    if rows[-1] - rows[0] >= 2:
        return ":"
    if sum(rows) < 2:
        return "'"
    return "." if rows[-1] == 3 else "-"


_GROUPS = {"+": "╭╮╰╯┌┐└┘┤├┬┴┼", "-": "─−–╌", "|": "│┃▕▏", "=": "━", "x": "×", ".": "·…", "o": "○•", "@": "●"}
_GROUPS |= {"^": "▲↑", "v": "▼↓√✓", ">": "▸→", "<": "◂←≤", "!": "≠✗", "2": "²", "~": "≈", "#": "█▁▂▃▄▅▆▇"}


@cache
def _glyph(character: str) -> str:
    if "\u2800" <= character <= "\u28ff":
        return _stroke(ord(character) - 0x2800)
    ours = next((plain for plain, symbols in _GROUPS.items() if character in symbols), None)
    plain = ours or unicodedata.normalize("NFKD", character)[0]
    if plain.isascii():
        return plain
    from rich.cells import cell_len

    return "?" * cell_len(character)


def cells(text: str) -> str:
    """The same number of cells, each a 7-bit character."""
    return text if text.isascii() else "".join(c if c.isascii() else _glyph(c) for c in text)


def words(text: str) -> str:
    """Like `cells`, where the text may grow."""
    return cells(text.replace("√", "sqrt ").replace("²", "^2").replace("×", "*").replace("≠", "!="))
