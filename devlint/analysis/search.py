"""A text index that says which other files are worth reading. It never says what code means."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path

from devlint.analysis.files import NEVER_IN_PROJECT, ProjectFiles

_IMPORTED = re.compile(r"import[ \t]*(\([^)]*\)|[^\n\\]*(?:\\\n[^\n\\]*)*)")
_SOURCE = re.compile(r"[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]+)?")
_NAME = re.compile(r"(?:^|[,(])[\s\\]*([\w.]+)")
_DEFINED = re.compile(rb"(?:def|class) +([^\s(:\[]+)")
_COMMENT = re.compile(r"#.*")
_TEST_FILE = re.compile(r"(^|/)(tests?/|test_[^/]*$|conftest\.py$)|_test\.py$")
# A few searches of every file cost less than indexing their imports; many cost more.
_SEARCHES_BEFORE_INDEXING = 40
_MAX_USERS = 40

_Import = tuple[str, int]
"""A dotted name, and the dots before it."""


class ProjectSearch:
    """Reads each file of the project once, on first use. Tests use code, so they are left out."""

    def __init__(self, files: ProjectFiles, shared: ProjectSearch | None = None) -> None:
        self._files = files
        self._disk: dict[Path, bytes] = shared._disk if shared else {}
        self._disk_imports: dict[Path, dict[str, list[_Import]]] = (
            shared._disk_imports if shared else {}
        )
        self._importers: dict[Path, list[Path]] = {}
        self._reaching: dict[tuple[str, ...], frozenset[str]] = {}
        self._containing: dict[str, list[Path]] = {}

    def over(self, files: ProjectFiles) -> ProjectSearch:
        """The index of another view of the project, which reads only what differs."""
        return ProjectSearch(files, self)

    @cached_property
    def _paths(self) -> list[Path]:
        start = len(self._files.root.as_posix())
        return [
            path for path in self._files.paths if not _TEST_FILE.search(path.as_posix()[start:])
        ]

    def _bytes(self, path: Path) -> bytes:
        if self._files.is_overlaid(path):
            return self._files.data(path)
        if path not in self._disk:
            self._disk[path] = self._files.data(path).removeprefix(b"\xef\xbb\xbf")
        return self._disk[path]

    def has(self, path: Path, *words: str) -> bool:
        data = self._bytes(path)
        return any(word.encode() in data for word in words)

    def containing(self, word: str) -> list[Path]:
        if word not in self._containing:
            wanted = word.encode(errors="replace")
            self._containing[word] = [path for path in self._paths if wanted in self._bytes(path)]
        return self._containing[word]

    def definitions_reaching(self, words: tuple[str, ...], levels: int) -> frozenset[str]:
        """The names of the definitions that have one of `words`, or call one that does."""
        if words not in self._reaching:
            seen: set[tuple[str, Path]] = set()
            level = [(word, path) for word in words for path in self.containing(word)]
            for remaining in reversed(range(levels)):
                named = {
                    (name, path)
                    for word, path in level
                    for name in self._definitions_with(word, path)
                } - seen
                seen |= named
                level = [
                    (f"{name}(", user)
                    for name, path in (named if remaining else ())
                    if not name.startswith("__")
                    for user in (path, *islice(self.importers_of_name(path, name), _MAX_USERS))
                ]
            found = {name for name, _ in seen}
            self._reaching[words] = frozenset(found)
        return self._reaching[words]

    def _definitions_with(self, word: str, path: Path) -> Iterator[str]:
        data = self._bytes(path)
        at = -1
        while (at := data.find(word.encode(), at + 1)) >= 0:
            start, indent = at, _indent_at(data, at)
            while indent and (start := data.rfind(b"def ", 0, start)) >= 0:
                if (outer := _indent_at(data, start)) < indent and (
                    name := _DEFINED.match(data, start)
                ):
                    indent = outer
                    yield name[1].decode(errors="replace")
                    if name[1] == b"__init__" and (
                        owner := _DEFINED.match(data, data.rfind(b"\nclass ", 0, start) + 1)
                    ):
                        yield owner[1].decode(errors="replace")

    def importers(self, path: Path) -> list[Path]:
        """The files with an import statement that names `path`."""
        if path not in self._importers:
            if path.name == "__init__.py" or len(self._containing) >= _SEARCHES_BEFORE_INDEXING:
                candidates = self._index.get(_stem(path), [])
            else:
                candidates = self.containing(path.stem)
            self._importers[path] = self._importers_among(path, candidates)
        return self._importers[path]

    def _importers_among(self, path: Path, candidates: Iterable[Path]) -> list[Path]:
        stem = _stem(path)
        return [
            importer
            for importer in candidates
            for names in [self._imports(importer).get(stem)]
            if names
            and importer != path
            and any(self._may_name(name, importer, path) for name in names)
        ]

    def _may_name(self, imported: _Import, importer: Path, path: Path) -> bool:
        name, level = imported
        found = self._files.find_module(name, level, importer)
        if found is not None or level or name.partition(".")[0] in NEVER_IN_PROJECT:
            return found == path
        # The program may extend `sys.path`, so any folder that is no package can be a root.
        parts = name.split(".")
        place = path.parent if path.name == "__init__.py" else path.with_suffix("")
        return list(place.parts[-len(parts) :]) == parts and self._files.is_import_root(
            place.parents[len(parts) - 1]
        )

    def importers_of_name(self, path: Path, name: str) -> Iterator[Path]:
        """The files that import `path`, or a file that may pass `name` on from it."""
        return self.dependants(
            path, lambda other: other.name == "__init__.py" and self.has(other, name, "import *")
        )

    def users_of_name(self, path: Path, name: str) -> Iterator[Path]:
        """The files that have `name` in their text and may import it from `path`, nearest first."""
        users = self.containing(name)
        if users == [path]:
            return
        waiting = dict.fromkeys((*users, *self.containing("import *")))
        waiting.pop(path, None)
        wanted, queue = set(users), [path]
        for current in queue:
            for importer in self._importers_among(current, waiting):
                del waiting[importer]
                queue.append(importer)
                if importer in wanted:
                    yield importer

    def dependants(self, path: Path, through: Callable[[Path], bool] = bool) -> Iterator[Path]:
        """The files that import `path`, nearest first, also via those that `through` accepts."""
        seen, queue = {path}, [path]
        for current in queue:
            for importer in self.importers(current):
                if importer not in seen:
                    seen.add(importer)
                    yield importer
                    if through(importer):
                        queue.append(importer)

    @cached_property
    def _index(self) -> dict[str, list[Path]]:
        index: dict[str, list[Path]] = defaultdict(list)
        for path in self._paths:
            for stem in self._imports(path):
                index[stem].append(path)
        return index

    def _imports(self, path: Path) -> dict[str, list[_Import]]:
        """What a file imports, by the last part of each name."""
        known = {} if self._files.is_overlaid(path) else self._disk_imports
        if path not in known:
            found: dict[str, list[_Import]] = {}
            known[path] = found
            text = (
                self._bytes(path).decode(errors="replace").replace("\r\n", "\n").replace("\r", "\n")
            )
            for name, level in _imported_names(text):
                stem = (
                    name.rpartition(".")[2] or path.parents[min(level, len(path.parents)) - 1].name
                )
                found.setdefault(stem, []).append((name, level))
        return known[path]


def _indent_at(data: bytes, offset: int) -> int:
    line = data[data.rfind(b"\n", 0, offset) + 1 : offset + 1]
    return len(line) - len(line.lstrip())


def _imported_names(text: str) -> Iterator[_Import]:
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


def _stem(path: Path) -> str:
    """The last part of the name that a file is imported by."""
    return path.parent.name if path.name == "__init__.py" else path.stem
