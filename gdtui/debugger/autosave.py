"""Work kept in the user's state folder, so that a dropped connection or a quit loses nothing."""

import os
import time
import zlib
from pathlib import Path

from platformdirs import user_state_path

from gdtui.debugger import files, saving
from gdtui.debugger.work import Work
from gdtui.errors import InputError, quote

KEPT = 100


def _tag(source: str) -> str:
    return f"{zlib.crc32(os.path.basename(source).encode(errors='replace')):08x}"


def keep(work: Work) -> Path | None:
    """Save under a name that no other instance has. Work in which nothing was done is not kept."""
    if not work.unsaved:
        return None
    folder = user_state_path("gdtui")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot keep the work in {quote(folder)}: {error.strerror}") from None
    path = folder / f"{time.strftime('%Y-%m-%d-%H%M%S')}-{os.urandom(3).hex()}-{_tag(work.origin.name)}{saving.SUFFIX}"
    files.replace(path, saving.dump(work), mode=0o600)
    for old in kept()[KEPT:]:
        old.unlink(missing_ok=True)
    return path


def kept(source: str | None = None) -> list[Path]:
    """The newest first: all of them, or those that ended on this source."""
    paths = user_state_path("gdtui").glob(f"????-??-??-*-{_tag(source) if source else '*'}{saving.SUFFIX}")
    return sorted(paths, key=lambda path: path.stat().st_mtime_ns, reverse=True)


def latest(source: str | None) -> str:
    if paths := kept(source):
        return str(paths[0])
    raise InputError(f"there is no work {f'on {quote(source)} ' * bool(source)}to resume")
