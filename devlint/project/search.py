"""A text index that says which other files are worth reading. It never says what code means."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from devlint.project.corpus import Corpus
from devlint.project.files import NEVER_IN_PROJECT, ProjectFiles
from devlint.project.import_text import Import, import_statements, imported_names

_TEST_PLACE = re.compile(r"/(tests?/|conftest\.py$)")
_TEST_NAME = re.compile(r"test_.*|.*_test\.py")
_RUNS_AS_A_SCRIPT = re.compile(rb"parse_args\(|sys\.argv|__main__")
_HOLDS_TESTS = re.compile(rb"pytest|unittest|TestCase|def test_\w+\((self)?\)")
# `from . import x` names a package without spelling it.
_OWN_PACKAGE = ". import"


def _is_test(path: Path, files: ProjectFiles) -> bool:
    """A `test_net.py` that runs as a script and holds no tests evaluates a model."""
    if _TEST_PLACE.search(path.as_posix()[len(files.root.as_posix()) :]):
        return True
    if not _TEST_NAME.fullmatch(path.name):
        return False
    data = files.data(path)
    return not _RUNS_AS_A_SCRIPT.search(data) or bool(_HOLDS_TESTS.search(data))


class _Disk:
    """The project as it is saved. Tests use code in ways of their own, so they are left out."""

    def __init__(self, files: ProjectFiles) -> None:
        self._files = files.as_saved()

    @cached_property
    def texts(self) -> Corpus:
        paths = (path for path in self._files.paths if not _is_test(path, self._files))
        return Corpus(paths, lambda path: self._files.data(path).removeprefix(codecs.BOM_UTF8))

    @cached_property
    def imports(self) -> Corpus:
        return Corpus(self.texts.paths, lambda path: import_statements(self.texts.text(path)))


class ProjectSearch:
    """Reads each file of the project once, on first use."""

    def __init__(self, files: ProjectFiles, disk: _Disk | None = None) -> None:
        self._files = files
        self._disk = disk or _Disk(files)
        self._importers: dict[Path, list[Path]] = {}
        self._containing: dict[str, list[Path]] = {}
        self._found: dict[tuple[str, int, str], Path | None] = {}

    def over(self, files: ProjectFiles) -> ProjectSearch:
        """The index of another view of the project, which reads only what differs."""
        return ProjectSearch(files, self._disk)

    def _is_saved(self, path: Path) -> bool:
        return path not in self._files.overlaid and path in self._disk.texts

    def _bytes(self, path: Path) -> bytes:
        return self._disk.texts.text(path) if self._is_saved(path) else self._files.data(path)

    def _statements(self, path: Path) -> bytes:
        if self._is_saved(path):
            return self._disk.imports.text(path)
        return import_statements(self._files.data(path))

    def has(self, path: Path, *words: str) -> bool:
        wanted = [word.encode(errors="replace") for word in words]
        if self._is_saved(path):
            return self._disk.texts.has(path, wanted)
        return any(word in self._files.data(path) for word in wanted)

    def containing(self, word: str) -> list[Path]:
        if word not in self._containing:
            self._containing[word] = self._search(self._disk.texts, self._bytes, word)
        return self._containing[word]

    def _search(self, saved: Corpus, read: Callable[[Path], bytes], word: str) -> list[Path]:
        wanted, overlaid = word.encode(errors="replace"), self._files.overlaid
        found = list(saved.containing(wanted))
        if not overlaid:
            return found
        edited = (path for path in overlaid if path in saved and wanted in read(path))
        return sorted([*(path for path in found if path not in overlaid), *edited], key=str)

    def is_test(self, path: Path) -> bool:
        return _is_test(path, self._files)

    def importers(self, path: Path) -> list[Path]:
        """The files with an import statement that names `path`."""
        if path not in self._importers:
            candidates = {
                importer
                for word in _spellings(path)
                for importer in self._search(self._disk.imports, self._statements, word)
            }
            self._importers[path] = self._importers_among(path, sorted(candidates, key=str))
        return self._importers[path]

    def _importers_among(self, path: Path, candidates: Iterable[Path]) -> list[Path]:
        stem, *others = _spellings(path)
        folder = f"{path.parent}{os.sep}"
        return [
            importer
            for importer in candidates
            if importer != path
            and any(
                self.may_name(name, importer, path)
                for word in (stem, *(others if str(importer).startswith(folder) else ()))
                for name in imported_names(self._statements(importer), word)
                if name[0].rpartition(".")[2] in (stem, "")
            )
        ]

    def may_name(self, imported: Import, importer: Path, path: Path) -> bool:
        """Whether an import in `importer` may mean the file at `path`."""
        name, level = imported
        key = (name, min(level, 1), str(importer).rsplit(os.sep, level or 1)[0])
        if key not in self._found:
            self._found[key] = self._files.find_module(name, level, importer)
        found = self._found[key]
        if found is not None or level or name.partition(".")[0] in NEVER_IN_PROJECT:
            return found == path
        # The program may extend `sys.path`, so any folder that is no package can be a root.
        parts = name.split(".")
        place = path.parent if path.name == "__init__.py" else path.with_suffix("")
        return list(place.parts[-len(parts) :]) == parts and self._files.is_import_root(
            place.parents[len(parts) - 1]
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

    def dependants(self, path: Path) -> Iterator[Path]:
        """The files that import `path`, also through others, nearest first."""
        seen, queue = {path}, [path]
        for current in queue:
            for importer in self.importers(current):
                if importer not in seen:
                    seen.add(importer)
                    yield importer
                    queue.append(importer)


def _spellings(path: Path) -> tuple[str, ...]:
    """What an import of the file has in its text: first of all the last part of its name."""
    return (path.parent.name, _OWN_PACKAGE) if path.name == "__init__.py" else (path.stem,)
