"""The files as the script sees them: the user's own, under a layer that holds the script's changes.

A changed file lies in the layer under its absolute path. A deleted one is only noted as hidden.
Everything here expects the real functions of `os`.
"""

from __future__ import annotations

import errno
import os
import shutil


def within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def _within_any(path: str, folders: set[str]) -> bool:
    while path not in folders:
        if path == os.path.dirname(path):
            return False
        path = os.path.dirname(path)
    return True


def failure(number: int, path: str) -> OSError:
    return OSError(number, os.strerror(number), path)


def is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


class Overlay:
    def __init__(self, layer: str, exempt: set[str]) -> None:
        self.layer = layer
        self.exempt = exempt
        """Files and folders that are really written."""
        self.hidden: set[str] = set()
        self.changed = False

    def is_exempt(self, path: str) -> bool:
        return _within_any(path, self.exempt)

    def in_layer(self, path: str) -> str:
        drive, rest = os.path.splitdrive(path)
        if drive:
            return os.path.join(self.layer, drive.encode().hex() + rest)
        return self.layer + rest

    def as_seen(self, path: str) -> str:
        """The inverse of `in_layer`. Other paths stay as they are."""
        if not within(path, self.layer):
            return path
        rest = path[len(self.layer) :]
        if os.name == "nt":
            drive, _, rest = rest[1:].partition(os.sep)
            return bytes.fromhex(drive).decode() + os.sep + rest
        return rest or os.sep

    def resolve(self, path: str, follow: bool = True, links: int = 0) -> str:
        """The one name of an absolute path, with links followed, the script's own too."""
        if links > 40:
            raise failure(errno.ELOOP, path)
        folder, name = os.path.split(path)
        if folder == path:
            return path
        if not name:
            return self.resolve(folder, follow, links)
        path = self.as_seen(os.path.normpath(os.path.join(self.resolve(folder, True, links), name)))
        is_descriptor = within(path, "/dev") or within(path, "/proc")
        if follow and not is_descriptor and os.path.islink(self.find(path)):
            target = os.path.join(os.path.dirname(path), os.readlink(self.find(path)))
            return self.resolve(target, True, links + 1)
        return path

    def find(self, path: str) -> str:
        """Where to read."""
        if not self.changed or self.is_exempt(path):
            return path
        copy = self.in_layer(path)
        if _within_any(path, self.hidden) or (os.path.lexists(copy) and not is_folder(path)):
            return copy
        return path

    def names(self, folder: str) -> list[str]:
        names = os.listdir(self.find(folder))
        if self.find(folder) == folder and os.path.isdir(self.in_layer(folder)):
            names = [name for name in names if os.path.join(folder, name) not in self.hidden]
            names = list(dict.fromkeys(names + os.listdir(self.in_layer(folder))))
        return names

    def writable(self, path: str, keep: bool = True) -> str:
        """Where to write. What is there is copied first, unless it is not to be kept."""
        found = self.find(path)
        if self.is_exempt(path) or found != path:
            if found == path or os.path.lexists(found):
                return found
        elif os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path) or os.path.islink(path)):
            return path  # a device or a pipe
        copy = self.place(path)
        if found != path or os.path.lexists(copy):
            return copy
        if is_folder(path):
            os.mkdir(copy)
        elif os.path.isfile(path) and not keep:
            open(copy, "wb").close()
            shutil.copymode(path, copy)
        elif os.path.lexists(path):
            shutil.copy2(path, copy, follow_symlinks=False)
        return copy

    def place(self, path: str) -> str:
        """The path in the layer, with the folders above it made."""
        if not os.path.isdir(self.find(os.path.dirname(path))):
            raise failure(errno.ENOENT, path)
        copy = self.in_layer(path)
        os.makedirs(os.path.dirname(copy), exist_ok=True)
        self.changed = True
        return copy

    def new(self, path: str) -> str:
        """Where to create something that must not exist yet."""
        if self.is_exempt(path):
            return path
        if os.path.lexists(self.find(path)):
            raise failure(errno.EEXIST, path)
        return self.place(path)

    def remove(self, path: str) -> None:
        os.lstat(self.find(path))
        if is_folder(self.find(path)):
            raise failure(errno.EISDIR, path)
        if os.path.lexists(self.place(path)):
            os.remove(self.in_layer(path))
        self.hidden.add(path)

    def rmdir(self, path: str) -> None:
        if os.path.islink(self.find(path)):
            raise failure(errno.ENOTDIR, path)
        if self.names(path):
            raise failure(errno.ENOTEMPTY, path)
        if os.path.lexists(self.place(path)):
            os.rmdir(self.in_layer(path))
        self.hidden.add(path)

    def rename(self, old: str, new: str) -> None:
        os.lstat(self.find(old))
        if old == new:
            return
        source, target = self._whole(old), self.writable(new)
        if is_folder(source) and is_folder(target) and self.names(new):
            raise failure(errno.ENOTEMPTY, new)
        if target == new and not self.is_exempt(new):
            raise failure(errno.EPERM, new)
        try:
            os.replace(source, target)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            shutil.move(source, target)  # a temporary file or a cache may be on another disk than the layer
        self.hidden.update(path for path in (old, new) if not self.is_exempt(path))

    def _whole(self, path: str) -> str:
        """As `writable`, with all that a folder holds."""
        if is_folder(self.find(path)):
            for name in self.names(path):
                self._whole(os.path.join(path, name))
        copy = self.writable(path)
        if copy == path and not self.is_exempt(path):
            raise failure(errno.EPERM, path)  # a device or a pipe cannot be copied
        return copy
