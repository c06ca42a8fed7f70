"""The one error that bad input raises, and the helpers that word it."""

from collections.abc import Iterable

FEW = 12  # choices, which an error can list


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
    """The error for a name that is not among `choices`: with the one that was likely meant, or else with some."""
    names, message = list(dict.fromkeys(choices)), f"unknown {kind} {quote(name)}"
    if meant := _likely(name, names):
        return InputError(f"{message}; did you mean {quote(meant)}?")
    more = f" and {len(names) - FEW:,} more" if len(names) > FEW else ""
    return InputError(f"{message}; choose from {', '.join(map(printable, names[:FEW]))}{more}" if names else message)


def _likely(typed: str, names: list[str]) -> str | None:
    """One that is a slip away: a letter or two, two letters swapped, or a part left out."""
    from difflib import get_close_matches

    folded, typed = {name.casefold().lstrip("-"): name for name in names}, typed[:100].casefold().lstrip("-")
    near = get_close_matches(typed, folded, n=1, cutoff=0.6 if len(folded) <= FEW else 0.7)
    near += [name for name in folded if sorted(name) == sorted(typed)]
    near += sorted((name for name in folded if len(typed) > 2 and typed in name), key=len)
    near += [name for name in folded if len(name) > 2 and typed.startswith(name)]
    return folded[near[0]] if near else None
