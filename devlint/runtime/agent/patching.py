"""Replaces names in other modules, refusing to go on where a name has disappeared."""

from __future__ import annotations

import functools
import importlib.util
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from .session import not_supported


def names(text: str) -> list[str]:
    return text.split()


def require(owner: object, *wanted: str) -> None:
    for name in wanted:
        if not hasattr(owner, name):
            version = getattr(sys.modules.get("torch"), "__version__", "")
            label = getattr(owner, "__name__", type(owner).__name__)
            not_supported(f"torch {version}, which lacks {label}.{name}")


def replace(owner: object, name: str, value: object) -> None:
    require(owner, name)
    setattr(owner, name, value)


def wrap(owner: object, name: str, wrapper: Callable[..., Any]) -> None:
    """Route calls of `owner.name` to `wrapper(original, *args, **kwargs)`."""
    require(owner, name)
    original = getattr(owner, name)

    @functools.wraps(original)
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, *args, **kwargs)

    setattr(owner, name, wrapped)


class _ImportWatcher:
    """A meta path finder that lets the usual finders work, then calls back after the import."""

    def __init__(self, name: str, callback: Callable[[Any], None]) -> None:
        self.name = name
        self.callback = callback
        self.searching = False

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != self.name or self.searching:
            return None
        self.searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.searching = False
        if spec is not None and spec.loader is not None:
            wrap(spec.loader, "exec_module", self._execute)
        return spec

    def _execute(self, original: Callable[[ModuleType], None], module: ModuleType) -> None:
        original(module)
        if module.__name__ == self.name and self in sys.meta_path:
            sys.meta_path.remove(self)
            self.callback(module)


def when_imported(name: str, callback: Callable[[Any], None]) -> None:
    if name in sys.modules:
        callback(sys.modules[name])
    else:
        sys.meta_path.insert(0, _ImportWatcher(name, callback))
