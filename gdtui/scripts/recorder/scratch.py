"""Send what a script writes, renames or deletes to a scratch folder, where it can read it back.

This is care, not a sandbox. It replaces `open` and the file functions of `os`, which nearly everything goes
through, and also `sqlite3.connect`, `torch.save` and the functions of pyarrow that pandas calls.
It does not catch:

- other programs (`os.system`, `subprocess`, workers that are spawned), which also do not see the script's changes;
- compiled code that opens a path itself (h5py, OpenCV, polars, the rest of pyarrow, `dbm`), and `io.FileIO`;
- SQLite's `ATTACH`, files that were open before `install`, and `import`, which sees only the user's own files.

Devices, what `tempfile` makes in the system's folder, and the usual caches of libraries are really written.
"""

from __future__ import annotations

import builtins
import io
import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from functools import partial, update_wrapper
from typing import Any

from .after_import import after_import
from .overlay import Overlay, within

CACHES = (".cache", "Library/Caches", ".matplotlib", ".config/matplotlib", ".keras", ".torch")
DOWNLOADS = ("scikit_learn_data", "seaborn-data", "nltk_data", "tensorflow_datasets")
CACHE_VARIABLES = ("XDG_CACHE_HOME", "MPLCONFIGDIR", "NUMBA_CACHE_DIR", "TORCH_HOME", "HF_HOME", "SCIKIT_LEARN_DATA")
WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND

_files: Overlay
_start = ""
_temporary = ""
_open_folders: dict[int, str] = {}
"""The path behind each descriptor of a folder. `shutil.rmtree` works through these."""
_thread = threading.local()


def install(folder: str) -> None:
    """Call it before libraries are imported, since some keep a reference to `open`."""
    global _files, _start, _temporary
    if _start:
        return
    _start = os.getcwd()
    _temporary = os.path.realpath(tempfile.gettempdir())
    folder = os.path.realpath(folder)
    caches = [os.path.expanduser(f"~/{name}") for name in CACHES + DOWNLOADS]
    caches += [os.environ[name] for name in CACHE_VARIABLES if os.environ.get(name)]
    exempt = [os.path.realpath(path) for path in ["/dev", "/proc", "/sys", *caches]]
    exempt = [path for path in exempt if not within(_start, path)]
    _files = Overlay(os.path.join(folder, f"files-{os.getpid()}"), {*exempt, os.devnull, folder})
    _replace_functions()
    after_import("sqlite3", _patch_sqlite)
    for module, name, handler, keywords in COMPILED:
        after_import(module, partial(_patch_function, name, handler, keywords))


def reset() -> None:
    """Forget the script's changes, and go back to the first working directory."""
    if _start:
        _Redirect(_forget, shutil.rmtree)()


def _forget(rmtree: Any) -> None:
    os.chdir(_start)
    rmtree(_files.layer, ignore_errors=True)
    _files.hidden.clear()
    _files.changed = False


class _Redirect:
    """Calls `handler(real, ...)` in place of `real(...)`. Within a handler, every function is the real one.

    It is an object because a function, unlike the built-in that it replaces, would become a method in a class.
    """

    def __init__(self, handler: Callable[..., Any], real: Any, keywords: tuple[str, ...] = ()) -> None:
        update_wrapper(self, real, updated=())
        self.handler, self.real, self.keywords = handler, real, keywords

    def __instancecheck__(self, instance: object) -> bool:
        return isinstance(instance, self.real)  # `pyarrow.OSFile` is a class

    def __reduce__(self) -> str:
        return str(self.real.__name__)

    def __call__(self, *args: Any, **options: Any) -> Any:
        if getattr(_thread, "busy", False):
            return self.real(*args, **options)
        for keyword in self.keywords[len(args) :]:
            if keyword in options:
                args += (options.pop(keyword),)
        _thread.busy = True
        try:
            return self.handler(self.real, *args, **options)
        except OSError as error:
            if isinstance(error.filename, str):
                error.filename = _files.as_seen(error.filename)
            raise
        finally:
            _thread.busy = False


def _unguarded(function: Any, *args: Any, **options: Any) -> Any:
    """Leave a handler for code that may open files of its own."""
    _thread.busy = False
    return function(*args, **options)


def _is_path(path: Any) -> bool:
    return isinstance(path, (str, bytes, os.PathLike)) and bool(os.fspath(path))


def _resolve(path: Any, dir_fd: int | None = None, follow: bool = True) -> str:
    name = os.fsdecode(path)
    if not os.path.isabs(name):
        name = os.path.join(os.getcwd() if dir_fd is None else _open_folders[dir_fd], name)
    return _files.resolve(name, follow)


def _to_read(path: Any, dir_fd: int | None = None, follow: bool = True) -> Any:
    """Where to read. An untouched file keeps the name that the script gave it."""
    if not _is_path(path) or not (_files.changed or dir_fd is not None):
        return path
    found = _files.find(_resolve(path, dir_fd, follow))
    if dir_fd is None and found == os.path.abspath(path) and not within(os.getcwd(), _files.layer):
        return path
    return os.fsencode(found) if isinstance(path, bytes) else found


def _open(real: Any, file: Any, mode: str = "r", *args: Any, **options: Any) -> Any:
    if options.get("opener"):
        return _unguarded(real, file, mode, *args, **options)  # the opener calls `os.open`
    if not _is_path(file) or not set(mode) & set("wax+"):
        return real(_to_read(file), mode, *args, **options)
    return real(_files.writable(_resolve(file), keep="w" not in mode), mode, *args, **options)


def _exempt_if_temporary(path: str) -> None:
    if os.path.dirname(path) == _temporary and not os.path.lexists(_files.find(path)):
        _files.exempt.add(path)


def _os_open(real: Any, path: Any, flags: int, mode: int = 0o777, *, dir_fd: int | None = None) -> Any:
    follow = not flags & getattr(os, "O_NOFOLLOW", 0)
    seen = _resolve(path, dir_fd, follow)
    if flags & os.O_EXCL and mode == 0o600:  # as `tempfile` makes a file
        _exempt_if_temporary(seen)
    found = _files.find(seen)
    if os.path.isdir(found):
        descriptor = real(found, flags, mode)
        _open_folders[descriptor] = seen
        return descriptor
    if flags & WRITING:
        found = _files.writable(seen, keep=not flags & os.O_TRUNC)
    return real(found, flags, mode)


def _read(real: Any, path: Any, *args: Any, follow: bool = True, **options: Any) -> Any:
    follow = options.get("follow_symlinks", follow)
    return real(_to_read(path, options.pop("dir_fd", None), follow), *args, **options)


def _change(real: Any, path: Any, *args: Any, follow: bool = True, **options: Any) -> Any:
    if _is_path(path):
        path = _files.writable(_resolve(path, options.pop("dir_fd", None), options.get("follow_symlinks", follow)))
    return real(path, *args, **options)


def _mkdir(real: Any, path: Any, mode: int = 0o777, *, dir_fd: int | None = None) -> None:
    if not os.fspath(path):
        real(path)  # fails
    seen = _resolve(path, dir_fd, follow=False)
    if mode == 0o700:  # as `tempfile` makes a folder
        _exempt_if_temporary(seen)
    real(_files.new(seen), mode)


def _delete(hide: Callable[[str], None], real: Any, path: Any, *, dir_fd: int | None = None) -> None:
    seen = _resolve(path, dir_fd, follow=False)
    if _files.is_exempt(seen):
        real(seen)
    else:
        hide(seen)


def _rename(real: Any, old: Any, new: Any, *, src_dir_fd: int | None = None, dst_dir_fd: int | None = None) -> None:
    _files.rename(_resolve(old, src_dir_fd, follow=False), _resolve(new, dst_dir_fd, follow=False))


def _symlink(real: Any, target: Any, link: Any, *args: Any, dir_fd: int | None = None, **options: Any) -> None:
    real(target, _files.new(_resolve(link, dir_fd, follow=False)), *args, **options)


def _link(real: Any, old: Any, new: Any, **options: Any) -> None:
    source = _files.writable(_resolve(old, options.pop("src_dir_fd", None)))
    real(source, _files.new(_resolve(new, options.pop("dst_dir_fd", None), follow=False)), **options)


def _copy_on_windows(real: Any, old: str, new: str, *args: Any) -> Any:
    return real(_to_read(old), _files.writable(_resolve(new), keep=False), *args)


def _getcwd(real: Any) -> str:
    return _files.as_seen(real())


def _changed_folder(path: Any) -> str | None:
    """The folder's one name, or None if the real listing is right."""
    if not _files.changed or path == "":
        return None
    seen = _open_folders.get(path) if isinstance(path, int) else _resolve(path or ".")
    if seen is None or _files.is_exempt(seen):
        return None
    return seen


def _listdir(real: Any, path: Any = None) -> Any:
    folder = _changed_folder(path)
    if folder is None:
        return real(path)
    if isinstance(path, bytes):
        return [os.fsencode(name) for name in _files.names(folder)]
    return _files.names(folder)


def _scandir(real: Any, path: Any = None) -> Any:
    folder = _changed_folder(path)
    if folder is None:
        return real(path)
    shown = "" if isinstance(path, int) else os.fspath(path or ".")
    return _Listing([_Entry(shown, folder, name) for name in _listdir(os.listdir, path)])


class _Entry:
    """As `os.DirEntry`, which cannot be made from Python."""

    def __init__(self, shown: Any, folder: str, name: Any) -> None:
        self.name = name
        self.path = os.path.join(shown, name)
        self._seen = os.path.join(folder, os.fsdecode(name))

    def __fspath__(self) -> Any:
        return self.path

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return os.path.isdir(self._seen) and (follow_symlinks or not self.is_symlink())

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return os.path.isfile(self._seen) and (follow_symlinks or not self.is_symlink())

    def is_symlink(self) -> bool:
        return os.path.islink(self._seen)

    def is_junction(self) -> bool:
        return False

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return os.stat(self._seen, follow_symlinks=follow_symlinks)

    def inode(self) -> int:
        return os.lstat(self._seen).st_ino


class _Listing:
    """As the result of `os.scandir`."""

    def __init__(self, entries: list[_Entry]) -> None:
        self._entries = iter(entries)

    def __iter__(self) -> Iterator[_Entry]:
        return self

    def __next__(self) -> _Entry:
        return next(self._entries)

    def __enter__(self) -> _Listing:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._entries = iter([])


def _replace_functions() -> None:
    one, two = ("path",), ("src", "dst")
    table: list[tuple[Any, str, Callable[..., Any], tuple[str, ...]]] = [
        (io, "open", _open, ("file",)),
        (os, "open", _os_open, one),
        (os, "stat access chdir getxattr listxattr statvfs", _read, one),
        (os, "lstat readlink", partial(_read, follow=False), one),
        (os, "chmod chown chflags utime truncate setxattr removexattr", _change, one),
        (os, "lchmod lchown", partial(_change, follow=False), one),
        (os, "mkdir", _mkdir, one),
        (os, "remove unlink", partial(_delete, _files.remove), one),
        (os, "rmdir", partial(_delete, _files.rmdir), one),
        (os, "rename replace", _rename, two),
        (os, "symlink", _symlink, two),
        (os, "link", _link, two),
        (os, "getcwd", _getcwd, ()),
        (os, "listdir", _listdir, one),
        (os, "scandir", _scandir, one),
    ]
    if os.name == "nt":  # there, these do not go through `os.stat` and `open`
        table.append((os.path, "exists isfile isdir", _read, one))
        table.append((sys.modules.get("_winapi"), "CopyFile2", _copy_on_windows, ()))
    redirects = {}
    for module, names, handler, keywords in table:
        for name in names.split():
            if hasattr(module, name):
                real = getattr(module, name)
                redirects[id(real)] = _Redirect(handler, real, keywords)
                setattr(module, name, redirects[id(real)])
    builtins.open = io.open
    for supported in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks, os.supports_effective_ids):
        supported.update([redirects[id(real)] for real in supported if id(real) in redirects])
    _replace_kept_references(redirects)


def _replace_kept_references(redirects: dict[int, _Redirect]) -> None:
    """Some modules of the standard library, and their classes, keep the functions that they found on import."""
    for module_name in ("bz2", "glob", "pathlib", "tarfile", "tokenize"):
        if module_name not in sys.modules:
            continue
        module = sys.modules[module_name]
        for owner in [module, *(value for value in vars(module).values() if isinstance(value, type))]:
            for name, value in list(vars(owner).items()):
                function = value.__func__ if isinstance(value, staticmethod) else value
                if id(function) in redirects:
                    setattr(owner, name, redirects[id(function)])


def _connect(real: Any, database: Any, *args: Any, **options: Any) -> Any:
    name = os.fsdecode(database)
    if options.get("uri") and name.startswith("file:"):
        from urllib.parse import quote, unquote, urlsplit

        address = urlsplit(name)
        if address.path not in ("", ":memory:") and "mode=memory" not in address.query:
            database = f"file:{quote(_database(unquote(address.path)))}?{address.query}"
    elif name not in ("", ":memory:"):
        database = _database(name)
    return real(database, *args, **options)


def _database(name: str) -> str:
    path = _resolve(name)
    _files.writable(path + "-wal")  # may hold the latest rows
    return _files.writable(path)


def _patch_sqlite(sqlite3: Any) -> None:
    sqlite3.connect = sqlite3.dbapi2.connect = _Redirect(_connect, sqlite3.connect, ("database",))


def _save(real: Any, value: Any, file: Any, *args: Any, **options: Any) -> Any:
    if _is_local(file, options):
        file = _files.writable(_resolve(file), keep=False)
    return _unguarded(real, value, file, *args, **options)


def _load(real: Any, file: Any, *args: Any, **options: Any) -> Any:
    if _is_local(file, options):
        file = _to_read(file)
    return _unguarded(real, file, *args, **options)


def _is_local(file: Any, options: dict[str, Any]) -> bool:
    filesystem = options.get("filesystem")
    on_disk = filesystem is None or getattr(filesystem, "type_name", "") == "local"
    return on_disk and _is_path(file) and "://" not in os.fsdecode(file)


def _patch_function(name: str, handler: Callable[..., Any], keywords: tuple[str, ...], module: Any) -> None:
    setattr(module, name, _Redirect(handler, getattr(module, name), keywords))


COMPILED = (
    ("torch", "save", _save, ("obj", "f")),
    ("pyarrow", "OSFile", _open, ("path",)),
    ("pyarrow", "memory_map", _open, ("path",)),
    ("pyarrow.parquet", "write_table", _save, ("table", "where")),
    ("pyarrow.parquet", "write_to_dataset", _save, ("table", "root_path")),
    ("pyarrow.parquet", "read_table", _load, ("source",)),
    ("pyarrow.feather", "write_feather", _save, ("df", "dest")),
    ("pyarrow.feather", "read_table", _load, ("source",)),
    ("pyarrow.feather", "read_feather", _load, ("source",)),
    ("pyarrow.orc", "write_table", _save, ("table", "where")),
    ("pyarrow.orc", "read_table", _load, ("source",)),
)
"""Functions that hand a path to compiled code, with the names of their arguments up to that path."""
