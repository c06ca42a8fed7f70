"""Where a learner is in each lesson, kept in the state folder."""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_state_path

from gdtui.debugger import files
from gdtui.errors import InputError
from gdtui.lessons.lesson import BUILT_IN, Lesson


class Bookmark(NamedTuple):
    page: int = 1  # to go on from
    solved: tuple[int, ...] = ()  # pages
    is_done: bool = False  # at any time


def _path() -> Path:
    return user_state_path("gdtui") / "lessons.json"


def _key(lesson: Lesson) -> str:
    return lesson.name if lesson.name in BUILT_IN else str(Path(lesson.name).resolve())


def _read() -> dict[str, Bookmark]:
    """A bookmark is not worth an error, so a missing or damaged file holds none."""
    with suppress(OSError, ValueError, TypeError, AttributeError):
        kept = json.loads(_path().read_bytes()).items()
        return {key: Bookmark(int(page), tuple(map(int, solved)), bool(done)) for key, (page, solved, done) in kept}
    return {}


def bookmark(lesson: Lesson) -> Bookmark:
    found = _read().get(_key(lesson), Bookmark())
    return found if 1 <= found.page <= len(lesson.pages) else Bookmark(is_done=found.is_done)


def remember(lesson: Lesson, page: int, solved: set[int], is_at_the_end: bool) -> None:
    """A lesson that was finished starts from its first page the next time."""
    kept, key = _read(), _key(lesson)
    was_done = kept.get(key, Bookmark()).is_done
    kept[key] = Bookmark(is_done=True) if is_at_the_end else Bookmark(page, tuple(sorted(solved)), was_done)
    with suppress(OSError, InputError):
        _path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        files.replace(_path(), json.dumps(kept).encode(), 0o600)
