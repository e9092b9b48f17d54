"""The files of one project as they are at one time, and the answers to what is asked of them."""

from __future__ import annotations

import os
import stat
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from devlint.findings import UnreadableSource
from devlint.ir import fingerprints
from devlint.ir.outline import Outline
from devlint.ir.reads import Answer, Read, record
from devlint.ir.searching import occurs
from devlint.source.limits import MAX_CHARACTERS, check_size
from devlint.source.text import decode

_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", ".git")
_CHARACTERS_KEPT = 2_000_000


def is_marked(folder: Path) -> bool:
    return any(os.path.exists(folder / marker) for marker in _MARKERS)


def project_root(path: Path) -> Path:
    """The nearest marked folder above `path`, else its top-level package, else its folder."""
    for folder in path.parents:
        if is_marked(folder):
            return folder
    root = path.parent
    while _is_package(root) and _is_package(root.parent) and root != root.parent:
        root = root.parent
    return root


def _is_package(folder: Path) -> bool:
    return os.path.exists(folder / "__init__.py")


@dataclass
class _Layer:
    """What is known of the files on disk, or of the texts that are laid over them."""

    texts: dict[str, str] = field(default_factory=dict)
    outlines: dict[str, Outline] = field(default_factory=dict)
    characters: int = 0
    in_use: WeakValueDictionary[str, Outline] = field(default_factory=WeakValueDictionary)
    """Answers must come from the text that was analysed, even if the file has been saved since."""
    digests: dict[str, str] = field(default_factory=dict)
    answers: dict[str, tuple[str, dict[Read, Answer]]] = field(default_factory=dict)
    """For each file, with the digest that it had."""
    entries: dict[str, frozenset[str]] = field(default_factory=dict)


class ProjectFiles:
    """A view of a project, with unsaved texts laid over the disk. It looks at each file once."""

    def __init__(self, root: Path, overlay: Mapping[Path, str] | None = None) -> None:
        self.root = root
        self.memo: dict[Any, Any] = {}
        self._overlay = dict(overlay or {})
        self._over = _Layer({str(path): text for path, text in self._overlay.items()})
        self._folders_over = set(map(os.path.dirname, self._over.texts))
        self._disk = _Layer()

    def with_texts(self, texts: Mapping[Path, str]) -> ProjectFiles:
        view = ProjectFiles(self.root, {**self._overlay, **texts})
        view._disk = self._disk
        return view

    def afresh(self) -> ProjectFiles:
        """A view of the disk as it is now."""
        view = ProjectFiles(self.root)
        view._disk.answers = self._disk.answers
        return view

    def ask(self, read: Read) -> Answer:
        """The answer, with the question on record."""
        record(read)
        return self.answer(read)

    def answer(self, read: Read) -> Answer:
        if read.question == "folder has":
            return read.about in self._entries(read.path)
        if read.question == "all":
            return self.digest(read.path)
        known, digest = self._layer(read.path).answers, self.digest(read.path)
        if read.path not in known or known[read.path][0] != digest:
            known[read.path] = digest, {}
        answers = known[read.path][1]
        if read not in answers:
            answers[read] = self._work_out(read)
        return answers[read]

    def _work_out(self, read: Read) -> Answer:
        path, question, about = read
        if question == "text has":
            return occurs(about, self.text(path))
        outline = self.outline(path)
        if question == "code has":
            return occurs(about, outline.code)
        if question == "cuts with":
            return " ".join(map(str, sorted(outline.cuts_with(about))))
        if not outline.is_understood:
            return self.digest(path)
        fingerprint = fingerprints.of_tokens if question == "tokens" else fingerprints.of_lines
        return fingerprint(outline.text_of(about))

    def _layer(self, path: str) -> _Layer:
        is_over = path in self._over.texts or path in self._folders_over
        return self._over if is_over else self._disk

    def text(self, path: str) -> str:
        """Empty if it cannot be had, which is reported when that file is linted."""
        disk = self._disk
        text = self._over.texts.get(path, disk.texts.get(path))
        if text is None and (outline := disk.in_use.get(path)):
            return outline.text
        if text is None:
            try:
                text = "" if path.endswith(".ipynb") else decode(self.data(path)).text
                check_size(text)
            except UnreadableSource:
                text = ""
            self.digest(path)
            while disk.characters > _CHARACTERS_KEPT:
                oldest = next(iter(disk.texts))
                disk.characters -= len(disk.texts.pop(oldest))
                disk.outlines.pop(oldest, None)
            disk.texts[path] = text
            disk.characters += len(text)
        return text

    def outline(self, path: str) -> Outline:
        layer = self._layer(path)
        outline = layer.in_use.get(path)
        if outline is None:
            outline = layer.in_use[path] = layer.outlines[path] = Outline(self.text(path))
        return outline

    def data(self, path: str) -> bytes:
        """The bytes of a file; empty if it has none."""
        if path in self._over.texts:
            return self._over.texts[path].encode(errors="surrogatepass")
        try:
            status = os.stat(path)
            if stat.S_ISREG(status.st_mode) and status.st_size <= 4 * MAX_CHARACTERS:
                with open(path, "rb", buffering=0) as file:
                    data = file.read()
                # Of the very bytes that are used, in case the file changes during the run.
                if path not in self._disk.digests:
                    self._disk.digests[path] = fingerprints.digest(data)
                return data
        except (OSError, ValueError):
            pass
        return b""

    def digest(self, path: str) -> str:
        """Of a file's bytes or a folder's entries. While it stays, so does every answer."""
        digests = self._layer(path).digests
        if path not in digests:
            content = self.data(path) or "\0".join(sorted(self._entries(path)))
            if path not in digests:
                digests[path] = fingerprints.digest(content)
        return digests[path]

    def _entries(self, folder: str) -> frozenset[str]:
        """Those that an import could name."""
        if folder not in self._disk.entries:
            try:
                names = os.listdir(folder)
            except (OSError, ValueError):
                names = []
            self._disk.entries[folder] = frozenset(filter(_is_importable, names))
        if folder not in self._folders_over:
            return self._disk.entries[folder]
        if folder not in self._over.entries:
            over = (name for at, name in map(os.path.split, self._over.texts) if at == folder)
            self._over.entries[folder] = self._disk.entries[folder].union(
                filter(_is_importable, over)
            )
        return self._over.entries[folder]

    def changes_since(self, earlier: ProjectFiles) -> set[str] | None:
        """The files, of those that `earlier` knows, that differ. None if a folder does."""
        is_same_disk = self._disk is earlier._disk
        folders = self._folders_over | earlier._folders_over
        folders.update(() if is_same_disk else earlier._disk.entries)
        if any(self._entries(folder) != earlier._entries(folder) for folder in folders):
            return None
        now, before = self._over.texts, earlier._over.texts
        paths = {path for path in {*now, *before} if now.get(path) != before.get(path)}
        paths.update(() if is_same_disk else earlier._disk.digests)
        return {path for path in paths if self.digest(path) != earlier.digest(path)}


def _is_importable(name: str) -> bool:
    return name.endswith(".py") or (name.isidentifier() and name != "__pycache__")
