"""Writing users' files: whole or not at all, and never over something that is not ours."""

import os
import zlib
from pathlib import Path

from gdtui.debugger.workspace import Workspace
from gdtui.errors import InputError, quote


def write(workspace: Workspace, contents: dict[Path, bytes], force: bool) -> None:
    """A file may be replaced if this work last wrote or opened it as it now is, or if nothing in it would change."""
    for path, content in contents.items():
        try:
            ours = (workspace.files.get(path.resolve()), zlib.crc32(content))
            if path.exists() and not (path.is_file() and (force or zlib.crc32(path.read_bytes()) in ours)):
                fix = "add --force to replace it, or choose another name" if path.is_file() else "it is not a file"
                raise InputError(f"{quote(path)} already exists; {fix}")
        except OSError as error:
            raise InputError(f"cannot write {quote(path)}: {error.strerror}") from None
    for path, content in contents.items():
        replace(path, content)
        workspace.files[path.resolve()] = zlib.crc32(content)


def replace(path: Path, content: bytes, mode: int = 0o666) -> None:
    target = path.resolve()  # a link keeps pointing to the file
    draft = target.with_name(f".{os.urandom(6).hex()}.part")
    try:
        mode = target.stat().st_mode & 0o777 if target.exists() else mode
        try:
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)  # only now: Windows cannot rename a file that is open
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {quote(path)}: {error.strerror}") from None
