"""Lines that start with # or %: comments, names behind a comment sign, and Octave's variables."""

import re
from collections.abc import Sequence

from gdtui.errors import InputError
from gdtui.tables.wording import listed

SIGNS = ("#", "%")
_PROSE = frozenset({"the", "of", "by", "from", "for", "with", "and", "in", "on", "to", "is", "are", "this", "up"})


def is_comment(start: str) -> bool:
    """Whether a line that starts so is a comment, a code fence, or the mark that DOS put at the end of a file."""
    if start.startswith("%"):
        return True
    if start.startswith("#"):  # but not #12, or a spreadsheet's #N/A and #REF!
        return not re.match(r"#(\d|[A-Z/0]+[!?]|N/A)", start)
    return start.startswith(("```", "\x1a"))


def has_comments(text: str) -> bool:
    """Whether a line starts with a sign and a space, as one that could be taken for a row does."""
    return any(sign in text and re.search(rf"\n{sign}+ ", f"\n{text}") for sign in SIGNS)


def names_in_comment(cells: Sequence[str], length: int, *, spaced: bool) -> list[str] | None:
    """The names, if a comment has one for each column, as numpy.savetxt writes them, and is not a sentence."""
    names = list(cells)
    if not names[0].strip("#%") and (spaced or len(names) == length + 1):
        del names[0]
    if len(names) < length or any(map(str.strip, names[length:])) or not names or re.search(r":(\s|$)", names[0]):
        return None
    if spaced and (names[-1].endswith(".") or any(name.casefold() in _PROSE or name[-1:] == ":" for name in names)):
        return None
    return names


def check_octave_variables(text: str, seen: list[str]) -> None:
    """Refuse a file in Octave's format unless it holds one full matrix. `seen` has the names from earlier text."""
    if "#" not in text:
        return
    if seen or "\n# type: " in text:
        seen += re.findall(r"^# name: (\w+)$", text, re.MULTILINE)
    if len(seen) > 1:
        raise InputError(f"this file holds several variables, {listed(seen)}; save one matrix by itself")
    if seen and "\n# type: sparse " in text:
        raise InputError(f"{seen[0]} is a sparse matrix; save full({seen[0]})")
