"""Where a problem came from: what the screen says about it, and what a saved file needs to get it again."""

import os
import re
from dataclasses import dataclass

from gdtui.tables.examples import EXAMPLES
from gdtui.tables.table import Source


@dataclass(frozen=True)
class Origin:
    name: str
    source: Source | None = None
    formula: str | None = None
    code: str | None = None
    rows_dropped: int = 0
    notes: tuple[str, ...] = ()
    path: str | None = None  # of a table that is an ordinary file, in full
    stamp: str | None = None  # of that file, when it was read
    code_sha256: str | None = None
    script: str | None = None  # in full, if the steps are a script's

    @property
    def can_be_reread(self) -> bool:
        return self.source is not None and bool(self.path or self.source.name in EXAMPLES)

    @property
    def identities(self) -> list[str]:
        """What `--resume` can be asked for, to get this work."""
        names = [self.path or self.script or (self.source.name if self.source else self.name)]
        if self.code:
            names.append(identity(code_file(self.code)))
        return names


def identity(name: str) -> str:
    """The same for every way of writing a file's path, and different for files that only share a name."""
    if name in ("-", *EXAMPLES) or "\0" in name:
        return name
    return os.path.realpath(os.path.expanduser(name))


def is_script(name: str) -> bool:
    return name.lower().endswith((".py", ".ipynb"))


def lasting_path(name: str) -> str | None:
    """Where another process could read the table, if anywhere."""
    private = name in ("-", *EXAMPLES) or os.path.abspath(name).startswith(("/dev/stdin", "/dev/fd/", "/proc/"))
    return None if private or not os.path.isfile(identity(name)) else identity(name)


def file_stamp(path: str) -> str | None:
    """Changes whenever the file is written."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def code_file(spec: str) -> str:
    """The FILE of FILE:FUNCTION."""
    return re.sub(r"(?i)(\.py|\.ipynb):[\w.]+$", r"\1", spec)


def code_fingerprint(spec: str) -> str:
    import hashlib

    with open(code_file(spec), "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
