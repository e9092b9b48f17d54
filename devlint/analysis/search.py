"""A text index that says which other files are worth reading. It never says what code means."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from devlint.analysis.files import ProjectFiles
from devlint.analysis.tables.frameworks import STEERING_WORDS

_IMPORTED = re.compile(r"import[ \t]*(\([^)]*\)|(?:[^\n\\]|\\\n)*)")
_SOURCE = re.compile(r"[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]+)?")
_NAME = re.compile(r"(?:^|[,(])[\s\\]*([\w.]+)")
_COMMENT = re.compile(r"#.*")
_TEST_FILE = re.compile(r"(^|/)(tests?/|test_[^/]*$|conftest\.py$)|_test\.py$")


class _Scan(NamedTuple):
    imports: list[tuple[str, str, int]]
    """The last part of each imported name, the name, and its leading dots."""
    may_steer: bool


class ProjectSearch:
    """Reads each file of the project once, on first use."""

    def __init__(self, files: ProjectFiles, scans: dict[Path, _Scan] | None = None) -> None:
        self._files = files
        self._disk_scans = {} if scans is None else scans
        self._importers: dict[Path, list[Path]] = {}

    def over(self, files: ProjectFiles) -> ProjectSearch:
        """The index of another view of the project, which reads only what differs."""
        return ProjectSearch(files, self._disk_scans)

    def is_test(self, path: Path) -> bool:
        root = self._files.root
        inside = path.relative_to(root) if path.is_relative_to(root) else path
        return bool(_TEST_FILE.search(inside.as_posix()))

    def importers(self, path: Path) -> list[Path]:
        """The files with an import statement that names `path`. Tests use code, not run it."""
        if path not in self._importers:
            stem = path.parent.name if path.name == "__init__.py" else path.stem
            self._importers[path] = list(
                dict.fromkeys(
                    importer
                    for importer, name, level in self._index[0].get(stem, ())
                    if importer != path and self._files.find_module(name, level, importer) == path
                )
            )
        return self._importers[path]

    def dependants(self, path: Path) -> Iterator[Path]:
        """The files that import `path`, directly or not, nearest first."""
        seen, queue = {path}, [path]
        for current in queue:
            for importer in self.importers(current):
                if importer not in seen:
                    seen.add(importer)
                    queue.append(importer)
                    yield importer

    def may_steer(self, path: Path) -> bool:
        """Whether the file has a word that a pin, a mask or a default device needs."""
        return path in self._index[1]

    @property
    def steering_files(self) -> list[Path]:
        return list(self._index[1])

    @cached_property
    def _index(self) -> tuple[dict[str, list[tuple[Path, str, int]]], dict[Path, None]]:
        imports: dict[str, list[tuple[Path, str, int]]] = defaultdict(list)
        steering: dict[Path, None] = {}
        for path in self._files.paths:
            if self._files.is_overlaid(path):
                scan = self._scan(path)
            else:
                scan = self._disk_scans[path] = self._disk_scans.get(path) or self._scan(path)
            if scan.may_steer:
                steering[path] = None
            for stem, name, level in scan.imports:
                imports[stem].append((path, name, level))
        return imports, steering

    def _scan(self, path: Path) -> _Scan:
        text = "" if self.is_test(path) else self._files.text(path) or ""
        imports = [
            (
                name.rpartition(".")[2] or path.parents[min(level, len(path.parents)) - 1].name,
                name,
                level,
            )
            for name, level in _imported_names(text)
        ]
        return _Scan(imports, any(word in text for word in STEERING_WORDS))


def _imported_names(text: str) -> Iterator[tuple[str, int]]:
    for found in _IMPORTED.finditer(text):
        line_start = text.rfind("\n", 0, found.start()) + 1
        source = _SOURCE.fullmatch(text, line_start, found.start())
        if source is None:
            continue
        names = _NAME.findall(_COMMENT.sub("", found[1]))
        dots, package = source.groups()
        if dots is None:
            yield from ((name, 0) for name in names if name[0] != ".")
        elif dots or package:
            yield package, len(dots)
            yield from ((f"{package}.{name}".lstrip("."), len(dots)) for name in names)
