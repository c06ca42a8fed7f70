"""The one error that bad input raises, and the helpers that word it."""

from collections.abc import Iterable


class InputError(ValueError):
    """Something that the user gave cannot be used. The message says what, and what to do instead."""


def printable(text: str) -> str:
    """Spell out control characters, so that users' text cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(map(_spelled_out, text))


def _spelled_out(character: str) -> str:
    if character.isprintable():
        return character
    return " " if character.isspace() else ascii(character)[1:-1]


def quote(text: object) -> str:
    """Users' text as it appears inside a one-line message."""
    shown = printable(str(text))
    return f"'{shown if len(shown) <= 60 else shown[:57] + '...'}'"


def unknown(kind: str, name: str, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among `choices`, with the nearest one."""
    from difflib import get_close_matches

    folded = {choice.casefold(): choice for choice in choices}
    message = f"unknown {kind} {quote(name)}"
    if near := get_close_matches(name[:100].casefold(), folded, n=1, cutoff=0.5 if len(folded) <= 12 else 0):
        return InputError(f"{message}; did you mean {quote(folded[near[0]])}?")
    return InputError(f"{message}; choose from {', '.join(map(printable, folded.values()))}" if folded else message)
