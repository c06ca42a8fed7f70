"""What the text of one cell says: a number as people write it, a yes or a no, or nothing."""

import re
from functools import cache
from typing import NamedTuple
from unicodedata import normalize

GAPS = frozenset({"", "?", "na", "n/a", "#n/a", "<na>", "nan", "null"})
NUMBER_GAPS = GAPS | {"none", "n.a.", "-nan", "-", "--", "–", "—", ".", ".."}  # in a text column these are values
FLAGS = {
    **dict.fromkeys(["yes", "y", "true", "t", "ja", "wahr", "oui", "vrai", "sí", "si", "sim", "да", "ha"], 1.0),
    **dict.fromkeys(["no", "n", "false", "f", "nein", "falsch", "non", "faux", "não", "нет", "yo'q"], 0.0),
}
FLAG_VALUES = FLAGS | {"0": 0.0, "1": 1.0}
UNSAVED_FORMULA = "=…"  # stands in the cell of a formula whose value the file does not have
CURRENCIES = "$€£¥₹₽₩₺₴₪₫₱₦₸฿¢"


class Number(NamedTuple):
    """A written number under each decimal mark; None where it cannot be read that way."""

    point: float | None
    comma: float | None
    unit: str = ""

    def read(self, mark: str | None) -> float | None:
        return self.comma if mark == "," else self.point

    @property
    def mark(self) -> str | None:
        """The only decimal mark under which it can be read, if there is just one."""
        if self.comma is None:
            return "."
        if self.point is None:
            return ","
        return None


@cache  # compiled late: a clean file never needs them
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str], re.Pattern[str]]:
    def digits(mark: str, group: str) -> re.Pattern[str]:
        grouped = rf"[1-9]\d{{0,2}}(?P<group>[{group} '’])(?:\d{{3}}(?P=group)|\d\d,)*\d{{3}}"
        return re.compile(rf"(?:\d*|{grouped})(?:[{mark}]\d*)?")

    written = re.compile(
        rf"(?P<sign>[-+]?) ?(?P<before>[A-Z]{{0,2}}[{CURRENCIES}]|USD|EUR|GBP|CHF|Rs\.?)? ?(?P<late_sign>-?)"
        r"(?P<digits>[.,]?\d(?:[\d.,'’ ]*\d)?\.?)(?P<exponent>[eE][-+]?\d+)?"
        rf" ?(?P<after>[%{CURRENCIES}]|°?[^\W\d_]{{1,8}}(?:[/'][^\W\d_]{{1,3}})?[23.]?|°)?"
    )
    return written, digits(".", ","), digits(",", ".")


def number(cell: str) -> Number | None:
    """Read `1210.5`, `1.210,50 €`, `($1,210.50)`, `12 %` or `41.5 m²`; None for anything else."""
    if not cell or cell[0].islower():
        return None
    if cell.isdecimal():
        return Number(float(cell), float(cell))
    written, with_point, with_comma = _patterns()
    text = normalize("NFKC", cell).strip().replace("−", "-").replace("–", "-")
    if text.startswith("(") and text.endswith(")"):  # an accountant's minus
        text = "-" + text[1:-1]
    elif text.endswith("-"):  # a ledger's
        text = "-" + text[:-1]
    if not (match := written.fullmatch(text)):
        return None
    sign, before, late_sign, digits, exponent, after = match.groups("")
    if (sign and late_sign) or (after in ("O", "o", "l", "I") and text[-2] != " "):  # 7O is a mistyped 70
        return None

    def value(pattern: re.Pattern[str], mark: str) -> float | None:
        if not (fit := pattern.fullmatch(digits)):
            return None
        bare = digits.replace(fit["group"], "") if fit["group"] else digits
        if mark == ".":
            bare = bare.replace(",", "")
        return float(sign + late_sign + bare.replace(",", ".") + exponent) if bare.count(",") < 2 else None

    point, comma = value(with_point, "."), value(with_comma, ",")
    if point is not None and (exponent or (before in ("$", "£") and "," in digits)) and point != comma:
        comma = None  # 1.234e5 and $1,234 have only one likely reading
    return None if point is None and comma is None else Number(point, comma, before + after)


def is_plain(text: str, mark: str = ".") -> bool:
    """Whether there is nothing in `text` but the characters of bare numbers."""
    return text.isascii() and not text.encode().translate(None, b"0123456789+-eE " + mark.encode())


def has_mark(text: str) -> bool:
    """Whether `text` has a point or a comma. Without one, it reads the same under each decimal mark."""
    text = normalize("NFKC", text)
    return "." in text or "," in text


def is_sign(unit: str) -> bool:
    """Whether this is a currency or a percent sign, which no slip of the finger produces."""
    return bool(unit) and unit[-1] in CURRENCIES + "%"


def is_number(cell: str) -> bool:
    if cell.removeprefix("-").replace(".", "", 1).isdecimal() or cell == UNSAVED_FORMULA:
        return True
    return any(map(str.isdigit, cell)) and number(cell) is not None


def is_word(cell: str) -> bool:
    return cell.strip().casefold() not in NUMBER_GAPS and not is_number(cell)


def fold(text: str) -> str:
    """The form in which names and levels are compared."""
    return " ".join(normalize("NFKC", text).casefold().split())


def spell(value: object, mark: str | None) -> str:
    """The text for a cell of a format that knows its numbers, which reads back as the same value."""
    if not isinstance(value, float):
        return "" if value is None else str(value)
    text = repr(value).removesuffix(".0")
    if text[-4:-3] == "." and "e" not in text:
        text += "0"  # 1.234 could be taken for thousands; 1.2340 cannot
    return text.replace(".", mark or ".")
