"""The files of one project: their text, which file an import names, and what was consulted."""

from __future__ import annotations

import hashlib
import os
import stat
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from devlint.findings import UnreadableSource
from devlint.project.search_area import SearchArea, is_marked, is_package
from devlint.source.limits import MAX_CHARACTERS, check_size
from devlint.source.text import decode

NEVER_IN_PROJECT = sys.stdlib_module_names | {"torch", "numpy"}
_CHARACTERS_KEPT = 24_000_000
# Past this many files, depending on the whole project is cheaper to write down and to check.
_LONGEST_FOOTPRINT = 150


def project_root(path: Path) -> Path:
    """The nearest marked folder above `path`, else its top-level package, else its folder."""
    for folder in path.parents:
        if is_marked(folder):
            return folder
    root = path.parent
    while is_package(root) and is_package(root.parent) and root != root.parent:
        root = root.parent
    return root


class ProjectFiles:
    """A view of a project's Python files, with unsaved texts laid over the disk."""

    def __init__(
        self, root: Path, overlay: Mapping[Path, str] | None = None, area: SearchArea | None = None
    ) -> None:
        self.root = root
        self._area = area or SearchArea(root)
        self._overlay = dict(overlay or {})
        self._disk: dict[Path, str | None] = {}
        self._kept = 0
        self._entries: dict[Path, frozenset[str]] = {}
        self._digests: dict[str, str] = {}
        self._consulted: dict[Path, set[Path]] = defaultdict(set)
        self._all_consulted: set[Path] = set()
        """By any file, in any view. Those that the area lists are dropped now and then."""

    def with_texts(self, texts: Mapping[Path, str]) -> ProjectFiles:
        view = ProjectFiles(self.root, {**self._overlay, **texts}, self._area)
        view._all_consulted = self._all_consulted
        return view

    def text(self, path: Path) -> str | None:
        """The text of a file, or None if it cannot be had: that is reported when it is linted."""
        if path in self._overlay:
            return self._overlay[path]
        if path.suffix == ".ipynb":
            return None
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
        self._all_consulted.add(path)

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

    def find_below(self, folder: Path, parts: list[str], asker: Path) -> Path | None:
        for position, part in enumerate(parts, 1):
            entries = self._list(folder, asker)
            has_init = part in entries and "__init__.py" in self._list(folder / part, asker)
            if f"{part}.py" in entries and not has_init:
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
            self.note_consulted(asker, folder)
        if folder not in self._entries:
            try:
                names = os.listdir(folder)
            except OSError:
                names = []
            names += [path.name for path in self._overlay if path.parent == folder]
            self._entries[folder] = frozenset(
                name
                for name in names
                if name.endswith(".py") or (name.isidentifier() and name != "__pycache__")
            )
        return self._entries[folder]

    @property
    def manifests(self) -> tuple[Path, ...]:
        return self.root / "pyproject.toml", self.root / "setup.cfg"

    def footprint(self, path: Path) -> dict[str, Any]:
        """Plain data that `is_current` accepts until something that `path` consulted changes."""
        seen, pending = {path}, [path]
        while pending and len(seen) <= _LONGEST_FOOTPRINT:
            fresh = self._consulted[pending.pop()] - seen
            seen |= fresh
            pending += fresh
        if pending:
            # An import may lead to an ignored file, which the digest of the area does not cover.
            self._all_consulted -= {p for p in self._all_consulted if p in self._listed}
            seen = self._all_consulted
        names = sorted(map(self._relative, seen - {path}))
        whole = self._whole_digest if pending else None
        return {"paths": names, "digest": self._digest_all(names), "whole": whole}

    @cached_property
    def _listed(self) -> frozenset[Path]:
        return frozenset((*self._area.listing.files, *self._area.listing.folders))

    def _relative(self, path: Path) -> str:
        name = str(path).removeprefix(os.path.join(self.root, ""))
        return os.path.relpath(name, self.root) if os.path.isabs(name) else name

    def is_current(self, footprint: Mapping[str, Any]) -> bool:
        return self._digest_all(footprint["paths"]) == footprint["digest"] and (
            footprint["whole"] is None or footprint["whole"] == self._whole_digest
        )

    @cached_property
    def _whole_digest(self) -> str:
        paths = (*self._area.listing.files, *self.manifests)
        digests = (self._relative(path) + _digest(self.data(path)) for path in paths)
        # Whether an import finds its file depends on the names of the others too.
        others = self._area.listing.passed_over
        return _digest(_encoded("\0".join((*digests, "", *map(self._relative, others)))))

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
