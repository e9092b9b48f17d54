"""The files of a project, for the cache to watch where a file imports too many to list."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from devlint.source.gitignore import GitIgnore
from devlint.source.patterns import Exclusions, is_excluded

PROJECT_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", ".git")
FOREIGN_FOLDERS = frozenset({"__pycache__", "node_modules", "site-packages", "build"})
# A loose script may sit in a home folder, which is not worth searching to the bottom.
LOOSE_DEPTH = 2


def is_marked(folder: Path) -> bool:
    return any(os.path.exists(folder / marker) for marker in PROJECT_MARKERS)


def is_package(folder: Path) -> bool:
    return os.path.exists(folder / "__init__.py")


@dataclass
class Listing:
    files: list[Path] = field(default_factory=list)
    folders: list[Path] = field(default_factory=list)
    passed_over: list[Path] = field(default_factory=list)
    """What is ignored or excluded."""


class SearchArea:
    """A project without its environments, nested projects, and ignored or excluded files."""

    def __init__(
        self, root: Path, exclusions: Exclusions = (), admitted: Path | None = None
    ) -> None:
        """`admitted` is a file or folder to take in although it is ignored or excluded."""
        self.root = root
        self._exclusions = exclusions
        self._admitted = admitted
        self._ignores: dict[Path, GitIgnore] = {}
        self._hidden_by: dict[Path, Path | None] = {root: None}
        self._wider: dict[Path, SearchArea] = {}

    def around(self, file: Path) -> SearchArea:
        """The area for linting `file`. If it is hidden, the user has named it or its folder."""
        hidden = self._outermost_hidden(file.parent)
        if hidden is None and not self._hides(self.root, file, is_folder=False):
            return self
        admitted = hidden or file
        if admitted not in self._wider:
            self._wider[admitted] = SearchArea(self.root, self._exclusions, admitted)
            self._wider[admitted]._ignores = self._ignores
        return self._wider[admitted]

    def _outermost_hidden(self, folder: Path) -> Path | None:
        if folder not in self._hidden_by:
            above = self._outermost_hidden(folder.parent)
            is_hidden = not above and self._hides(self.root, folder, is_folder=True)
            self._hidden_by[folder] = folder if is_hidden else above
        return self._hidden_by[folder]

    def _hides(self, top: Path, path: Path, *, is_folder: bool) -> bool:
        if top not in self._ignores:
            self._ignores[top] = GitIgnore(top)
        return path != self._admitted and (
            self._ignores[top].ignores(path, is_folder=is_folder)
            or is_excluded(self._exclusions, top, path, is_folder=is_folder)
        )

    @cached_property
    def listing(self) -> Listing:
        listing = Listing()
        bounded = not is_marked(self.root) and not is_package(self.root)
        for place, folders, names in os.walk(self.root):
            folder = Path(place)
            depth = len(folder.parts) - len(self.root.parts)
            present = {*folders, *names}
            if depth and not present.isdisjoint((*PROJECT_MARKERS, "pyvenv.cfg", "conda-meta")):
                folders.clear()
                continue
            listing.folders.append(folder)
            top = self.root
            if self._admitted and folder.is_relative_to(self._admitted):
                top = self._admitted
            entries = [(name, False) for name in names if name.endswith(".py")]
            if not (bounded and depth >= LOOSE_DEPTH):
                entries += ((n, True) for n in folders if n[0] != "." and n not in FOREIGN_FOLDERS)
            folders.clear()
            for name, is_folder in entries:
                path = folder / name
                if self._hides(top, path, is_folder=is_folder):
                    listing.passed_over.append(path)
                elif is_folder:
                    folders.append(name)
                else:
                    listing.files.append(path)
        listing.files.sort(key=str)
        listing.passed_over.sort(key=str)
        return listing
