"""Where in its source a script is, and what can be seen there."""

from dataclasses import dataclass
from typing import NamedTuple


class Variable(NamedTuple):
    name: str
    shape: str  # such as (50,3); empty for a single number
    value: str


@dataclass(frozen=True)
class Listing:
    file: str
    text: str  # the whole file; for a notebook, its cells end to end
    line: int  # that is about to run, counted from 1
    place: str  # such as "train.py, line 12" or "notes.ipynb, cell 3, line 2"
    variables: tuple[Variable, ...] = ()  # those on that line
    printed: tuple[tuple[int, str], ...] = ()  # the latest lines of output, each with its step
    exception: str = ""  # that this line raises
