"""The files of one project: their text, which file an import names, and what was consulted."""

from __future__ import annotations

import hashlib
import os
import stat
import sys
from collections import defaultdict
from collections.abc import Iterator, KeysView, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from devlint.findings import UnreadableSource
from devlint.source.limits import MAX_CHARACTERS, check_size
from devlint.source.text import decode

PROJECT_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", ".git")
FOREIGN_FOLDERS = frozenset({"__pycache__", "node_modules", "site-packages", "build"})
NEVER_IN_PROJECT = sys.stdlib_module_names | {"torch", "numpy"}
# What a module that is not written in Python is built from, or built into.
_COMPILED = (".pyx", ".pyi", ".so", ".pyd", ".c", ".cc", ".cpp", ".cu")
# A loose script may sit in a home folder, which is not worth searching to the bottom.
LOOSE_DEPTH = 2
_CHARACTERS_KEPT = 24_000_000
# Past this many files, depending on the whole project is cheaper to write down and to check.
_LONGEST_FOOTPRINT = 150


def _is_marked(folder: Path) -> bool:
    return any(os.path.exists(folder / marker) for marker in PROJECT_MARKERS)


def _is_package(folder: Path) -> bool:
    return os.path.exists(folder / "__init__.py")


def project_root(path: Path) -> Path:
    """The nearest marked folder above `path`, else its top-level package, else its folder."""
    for folder in path.parents:
        if _is_marked(folder):
            return folder
    root = path.parent
    while _is_package(root) and _is_package(root.parent) and root != root.parent:
        root = root.parent
    return root


class ProjectFiles:
    """A view of a project's Python files, with unsaved texts laid over the disk."""

    def __init__(self, root: Path, overlay: Mapping[Path, str] | None = None) -> None:
        self.root = root
        self._overlay = dict(overlay or {})
        self._disk: dict[Path, str | None] = {}
        self._kept = 0
        self._entries: dict[Path, frozenset[str]] = {}
        self._digests: dict[str, str] = {}
        self._consulted: dict[Path, set[Path]] = defaultdict(set)

    def with_texts(self, texts: Mapping[Path, str]) -> ProjectFiles:
        return ProjectFiles(self.root, {**self._overlay, **texts})

    @property
    def overlaid(self) -> KeysView[Path]:
        return self._overlay.keys()

    def text(self, path: Path) -> str | None:
        """The text of a file, or None if it cannot be had: that is reported when it is linted."""
        if path in self._overlay:
            return self._overlay[path]
        if path in self._disk:
            return self._disk[path]
        try:
            text = decode(path.read_bytes()).text if os.path.isfile(path) else None
            check_size(text or "")
        except (OSError, UnreadableSource):
            text = None
        if self._kept < _CHARACTERS_KEPT:
            self._disk[path] = text
            self._kept += len(text or "")
        return text

    def data(self, path: Path) -> bytes:
        """The bytes of a file, which are quicker to get than its text; empty if it has none."""
        if path in self._overlay:
            return _encoded(self._overlay[path])
        try:
            status = os.stat(path)
            if stat.S_ISREG(status.st_mode) and status.st_size <= 4 * MAX_CHARACTERS:
                with open(path, "rb", buffering=0) as file:
                    return file.read()
        except OSError:
            pass
        return b""

    def note_consulted(self, asker: Path, path: Path) -> None:
        self._consulted[asker].add(path)

    def find_module(self, name: str, level: int, importer: Path) -> Path | None:
        """The file, or folder of a namespace package, that an import in `importer` names."""
        parts = name.split(".") if name else []
        if level:
            if level > len(importer.parents):
                return None
            return self.find_below(importer.parents[level - 1], parts, importer)
        if parts[0] in NEVER_IN_PROJECT:
            return None
        found = (self.find_below(root, parts, importer) for root in self._import_roots(importer))
        return next(filter(None, found), None)

    def is_import_root(self, folder: Path) -> bool:
        return "__init__.py" not in self._list(folder)

    def has_compiled_module(self, folder: Path, name: str, asker: Path) -> bool:
        entries = self._list(folder, asker)
        return any(entry.startswith(f"{name}.") and entry.endswith(_COMPILED) for entry in entries)

    def find_below(self, folder: Path, parts: list[str], asker: Path) -> Path | None:
        for position, part in enumerate(parts, 1):
            entries = self._list(folder, asker)
            is_package = part in entries and "__init__.py" in self._list(folder / part, asker)
            if f"{part}.py" in entries and not is_package:
                return folder / f"{part}.py" if position == len(parts) else None
            if part not in entries:
                return None
            folder = folder / part
        return folder / "__init__.py" if "__init__.py" in self._list(folder, asker) else folder

    def _import_roots(self, importer: Path) -> Iterator[Path]:
        top = importer.parent
        while "__init__.py" in self._list(top, importer) and top != top.parent:
            top = top.parent
        # A script in any folder above may be the one that runs, and the nearest is the likeliest.
        depth = len(top.parts) - len(self.root.parts)
        between = list(top.parents)[: depth - 1] if depth > 1 else []
        above = (folder for folder in between if "__init__.py" not in self._list(folder, importer))
        yield from dict.fromkeys((top, *above, self.root, self.root / "src", importer.parent))

    def _list(self, folder: Path, asker: Path | None = None) -> frozenset[str]:
        if asker is not None:
            self._consulted[asker].add(folder)
        if folder not in self._entries:
            try:
                names = os.listdir(folder)
            except OSError:
                names = []
            names += [path.name for path in self._overlay if path.parent == folder]
            self._entries[folder] = frozenset(
                name
                for name in names
                if name.endswith((".py", *_COMPILED))
                or (name.isidentifier() and name != "__pycache__")
            )
        return self._entries[folder]

    def is_in_a_package(self, path: Path) -> bool:
        """An `__init__.py` at the top of a checkout does not count: nobody imports that folder."""
        inside = (folder for folder in path.parents if folder.is_relative_to(self.root))
        packages = (folder for folder in inside if not self.is_import_root(folder))
        return any(folder != self.root or not _is_marked(folder) for folder in packages)

    @property
    def manifests(self) -> tuple[Path, ...]:
        return self.root / "pyproject.toml", self.root / "setup.cfg"

    @cached_property
    def paths(self) -> tuple[Path, ...]:
        """Every Python file of the project, without environments and nested projects."""
        return tuple(path for path in self._sources if path.suffix == ".py")

    @cached_property
    def notebooks(self) -> tuple[Path, ...]:
        return tuple(path for path in self._sources if path.suffix == ".ipynb")

    @cached_property
    def _sources(self) -> tuple[Path, ...]:
        found: list[Path] = []
        suffixes = (".py", ".ipynb", *_COMPILED)
        bounded = not _is_marked(self.root) and not _is_package(self.root)
        for top, folders, names in os.walk(self.root):
            folder = Path(top)
            depth = len(folder.parts) - len(self.root.parts)
            present = {*folders, *names}
            if depth and not present.isdisjoint((*PROJECT_MARKERS, "pyvenv.cfg", "conda-meta")):
                folders.clear()
                continue
            folders[:] = [
                name
                for name in folders
                if name[0] != "." and name not in FOREIGN_FOLDERS
                if not (bounded and depth >= LOOSE_DEPTH)
            ]
            found += [folder / name for name in names if name.endswith(suffixes)]
        return tuple(sorted(found, key=str))

    def footprint(self, path: Path, *, searched_project: bool) -> dict[str, Any]:
        """Plain data that `is_current` accepts until something that `path` consulted changes."""
        seen, pending = {path}, [path]
        while pending and len(seen) <= _LONGEST_FOOTPRINT and not searched_project:
            fresh = self._consulted[pending.pop()] - seen
            seen |= fresh
            pending += fresh
        if pending:
            return {"paths": None, "digest": self._whole_digest}
        names = sorted(map(self._relative, seen - {path}))
        return {"paths": names, "digest": self._digest_all(names)}

    def _relative(self, path: Path) -> str:
        name = str(path).removeprefix(os.path.join(self.root, ""))
        return os.path.relpath(name, self.root) if os.path.isabs(name) else name

    def is_current(self, footprint: Mapping[str, Any]) -> bool:
        names = footprint["paths"]
        digest = self._whole_digest if names is None else self._digest_all(names)
        return bool(digest == footprint["digest"])

    @cached_property
    def _whole_digest(self) -> str:
        paths = (*self._sources, *self.manifests)
        digests = (
            self._relative(path) + ("" if path.suffix in _COMPILED else _digest(self.data(path)))
            for path in paths
        )
        return _digest(_encoded("\0".join(digests)))

    def _digest_all(self, names: list[str]) -> str:
        for name in names:
            if name not in self._digests:
                self._digests[name] = _digest(self._content(name))
        return _digest(_encoded("\0".join(name + self._digests[name] for name in names)))

    def _content(self, name: str) -> bytes:
        path = Path(os.path.normpath(self.root / name))
        return self.data(path) or _encoded("\0".join(sorted(self._list(path))))


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _digest(data: bytes) -> str:
    return hashlib.sha1(data, usedforsecurity=False).hexdigest()
