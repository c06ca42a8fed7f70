"""Patch a library if and when the script imports it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_patches: dict[str, list[Callable[[Any], None]]] = {}


def after_import(name: str, patch: Callable[[Any], None]) -> None:
    """Call `patch` with the module once it is imported, which may be at once."""
    if name in sys.modules:
        patch(sys.modules[name])
        return
    _patches.setdefault(name, []).append(patch)
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)


def find_elsewhere(name: str, path: Sequence[str] | None, asking: object) -> ModuleSpec | None:
    """What the finders that come after `asking` make of a module."""
    finders: list[Any] = list(sys.meta_path)
    for finder in finders[finders.index(asking) + 1 :]:
        if hasattr(finder, "find_spec"):
            spec: ModuleSpec | None = finder.find_spec(name, path)
            if spec is not None:
                return spec
    return None


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name not in _patches:
            return None
        spec: Any = find_elsewhere(name, path, self)
        if spec is not None and spec.loader is not None:
            spec.loader = _Loader(spec.loader)
        return spec  # type: ignore[no-any-return]


class _Loader:
    def __init__(self, loader: Any) -> None:
        self.loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self.loader.exec_module(module)
        for patch in _patches.get(module.__name__, []):
            patch(module)


_FINDER = _Finder()
