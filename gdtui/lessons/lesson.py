"""Lesson files: plain TOML, which docs/lessons.md describes. Reading one runs nothing."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gdtui.errors import InputError, printable, quote, unknown
from gdtui.tables.examples import EXAMPLES

BUILT_IN: tuple[str, ...] = ("bowl", "descent", "alpha", "scaling", "batches", "minima", "beyond")
BUILT_IN += ("overfitting", "backpropagation", "boosting", "script")
SCRIPTS = {"mistaken-script": "mistaken.py", "mended-script": "mended.py"}  # the only ones that a lesson can run
LARGEST = 1_000_000  # bytes


@dataclass(frozen=True)
class Choice:
    text: str
    why: str
    right: str | bool = False  # or a condition on the scene


@dataclass(frozen=True)
class Page:
    title: str
    text: str
    source: str
    commands: tuple[str, ...] = ()
    table: str = ""  # a command whose answer is shown
    question: str = ""
    choices: tuple[Choice, ...] = ()
    task: str = ""
    check: str = ""
    hint: str = ""
    solution: tuple[str, ...] = ()
    after: str = ""  # told once the question is answered, or the task done


@dataclass(frozen=True)
class Lesson:
    name: str
    title: str
    about: str
    pages: tuple[Page, ...]
    lines: tuple[str, ...] = field(repr=False)

    def mistake(self, page: int, snippet: str, problem: object) -> InputError:
        return _mistake(self.name, self.lines, page, snippet, problem)


def _mistake(name: str, lines: tuple[str, ...], page: int, snippet: str, problem: object) -> InputError:
    """`page` counts from 1, and is 0 for the top of the file. The line is the page's first that has `snippet`."""
    starts = [0, *(k for k, line in enumerate(lines) if line.replace(" ", "").startswith("[[page]]")), len(lines)]
    first, stop = starts[page : page + 2] if page + 1 < len(starts) else (0, len(lines))
    line = next((k for k in range(first, stop) if snippet and snippet in lines[k]), first)
    place = f"line {line + 1} (page {page})" if page else f"line {line + 1}"
    return InputError(f"{printable(name)}, {place}: {problem}")


class _Wrong(Exception):
    """A key, and what is wrong with it."""


_LESSON = {"title": str, "about": str, "source": str, "page": list[dict]}  # type: ignore[type-arg]
_PAGE = dict.fromkeys(("title", "text", "source", "table", "question", "task", "check", "hint", "after"), str)
_TOGETHER = (("question", "choices"), ("task", "check", "solution"))


def _checked(entry: Mapping[str, Any], kinds: Mapping[str, Any], needed: tuple[str, ...]) -> dict[str, Any]:
    for key, value in entry.items():
        if key not in kinds:
            raise _Wrong(key, unknown("key", key, kinds))
        many = getattr(kinds[key], "__origin__", None) is list
        kind = kinds[key].__args__[0] if many else kinds[key]
        if isinstance(value, list) != many or not all(isinstance(item, kind) for item in (value if many else [value])):
            texts = "a list of texts in quotes" if many else "text in quotes"
            raise _Wrong(key, f"{key} must be {'a list of tables' if kind is dict else texts}")
    for key in needed:
        if not entry.get(key):
            raise _Wrong("", f"{quote(key)} is missing")
    return {key: tuple(value) if isinstance(value, list) else value for key, value in entry.items()}


def _page(entry: Mapping[str, Any], source: str, folder: Path) -> Page:
    lists = {"commands": list[str], "solution": list[str], "choices": _LESSON["page"]}
    needed = ("title", "text", *(key for group in _TOGETHER if set(group) & set(entry) for key in group))
    page: dict[str, Any] = {"source": source} | _checked(entry, _PAGE | lists, needed)
    if "question" in page and "task" in page:
        raise _Wrong("task", "a page can have a question or a task, not both")
    kinds = {"text": str, "why": str, "right": str | bool}
    page["choices"] = tuple(Choice(**_checked(choice, kinds, ("text", "why"))) for choice in page.get("choices", ()))
    if page["source"] not in (*EXAMPLES, *SCRIPTS):
        page["source"] = str(folder / page["source"])
    return Page(**page)


def read_lesson(name: str) -> Lesson:
    """A built-in lesson, or a file."""
    path = Path(__file__).with_name(f"{name}.toml") if name in BUILT_IN else Path(name)
    if not path.is_file():
        raise unknown("lesson", name, BUILT_IN)
    try:
        if path.stat().st_size > LARGEST:
            raise InputError(f"a lesson can have at most {LARGEST:,} bytes")
        text = path.read_text(encoding="utf-8-sig")
        content = tomllib.loads(text)
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(
            f"cannot read the lesson {quote(name)}, which must be TOML in UTF-8: {printable(str(error))}"
        ) from None
    lines, pages, number = tuple(text.split("\n")), [], 0
    try:
        top = _checked(content, _LESSON, ("title", "page"))
        for entry in top["page"]:
            number += 1
            pages.append(_page(entry, top.get("source", "rent"), path.parent))
    except _Wrong as wrong:
        raise _mistake(name, lines, number, *wrong.args) from None
    return Lesson(name, top["title"], top.get("about", ""), tuple(pages), lines)
