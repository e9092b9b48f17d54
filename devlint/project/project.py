"""The modules of one project: loaded on demand, and kept until they are stale or in the way."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from devlint.findings import UnreadableSource
from devlint.ir.definitions import Module
from devlint.ir.outline import Outline
from devlint.ir.reads import SKELETON, Answer, Read, expire, record
from devlint.ir.syntax import Syntax
from devlint.project.files import ProjectFiles
from devlint.project.names import with_aliases
from devlint.settings import Settings

# Estimates, in bytes.
_ROOM = 160_000_000
_PER_FILE = 20_000
_PER_CHARACTER = 4
_PER_PARSED_CHARACTER = 40
_PER_TERM = 550


class Project:
    def __init__(self, files: ProjectFiles, settings: Settings, *, triage: bool) -> None:
        self.files = files
        self.settings = settings
        self.memo: dict[Any, Any] = {}
        self._triage = triage
        self._syntaxes: dict[str, Syntax] = {}
        self._sizes: dict[str, int] = {}
        """The file that was used longest ago comes first."""
        self._modules: dict[str, Module] = {}
        self._blank: dict[str, Module] = {}
        self._holders: dict[str, set[str]] = defaultdict(set)
        """For each module, those that were given it, and so may have results made of its terms."""
        self._answered: dict[str, dict[Read, Answer]] = defaultdict(dict)
        """What was asked of files without taking them as modules."""

    def open(self, path: Path) -> Module:
        name = str(path)
        if name not in self._modules:
            text, syntax = self.files.text(name), self._syntaxes.get(name)
            if syntax is None or syntax.outline.text != text:
                outline = self.files.outline(name) if self._triage else Outline(text, triage=False)
                syntax = self._syntaxes[name] = Syntax(path, outline, syntax)
            self._modules[name] = Module(self, path, syntax)
        return self._modules[name]

    def module(self, path: Path, asker: Module) -> Module:
        """Another module. One that cannot be read is empty here, and reported when linted."""
        name = str(path)
        record(Read(name, "tokens", SKELETON) if self._triage else Read(name, "all"))
        self._holders[name].add(str(asker.path))
        if name not in self._blank:
            try:
                module = self.open(path)
                module.syntax.skeleton  # noqa: B018
                return module
            except UnreadableSource:
                self._blank[name] = Module(self, path, Syntax(path, Outline("")))
        record(Read(name, "all"))
        return self._blank[name]

    def has(self, path: Path, pattern: str) -> bool:
        """Whether the text of a file, which is not parsed for this, matches."""
        return bool(self._ask(Read(str(path), "text has", pattern)))

    def code_has(self, path: Path, pattern: str) -> bool:
        """Whether it does outside comments and docstrings too."""
        return self.has(path, pattern) and bool(self._ask(Read(str(path), "code has", pattern)))

    def data(self, path: Path) -> bytes:
        """The bytes of a file, on every one of which the asker then depends."""
        self._ask(Read(str(path), "all"))
        return self.files.data(str(path))

    def _ask(self, read: Read) -> Answer:
        answer = self._answered[read.path][read] = self.files.ask(read)
        return answer

    def with_aliases(self, module: Module, pattern: str) -> str:
        return with_aliases(module, pattern)

    def see(self, files: ProjectFiles) -> None:
        """Go over to another view, and keep every result for which nothing is different in it."""
        if files is self.files:
            return
        changed, self.files = files.changes_since(self.files), files
        if changed is None:
            self.forget(list(self._modules))
            self._answered.clear()
            self.memo.clear()
        else:
            for name in sorted(changed):
                expire(self._take_in(name))

    def _take_in(self, name: str) -> list[Read]:
        """The reads of an edited file that have other answers now."""
        stale = [Read(name, "all"), *self._answered_again(self._answered.get(name, {}))]
        module = self._modules.get(name) if self._triage and name not in self._blank else None
        cuts = module.revise(self.files.outline(name)) if module else None
        if module is None or cuts is None:
            self.forget([name])
            return stale
        stale += (Read(name, asked, str(cut)) for cut in cuts for asked in ("tokens", "lines"))
        return stale + self._answered_again(module.answered)

    def _answered_again(self, answered: dict[Read, Answer]) -> list[Read]:
        stale = [read for read, answer in answered.items() if self.files.answer(read) != answer]
        for read in stale:
            del answered[read]
        return stale

    def make_room(self, used: Sequence[str]) -> None:
        """Free what has been idle for longest, given the paths that were just used."""
        for name in used:
            if name in self._syntaxes:
                self._sizes.pop(name, None)
                self._sizes[name] = self._size(name)
        excess = sum(self._sizes.values()) - _ROOM
        # A module that others hold takes them along, so it goes only if the rest are too few.
        for may_be_held in (False, True):
            for name in list(self._sizes) if excess > 0 else ():
                if excess > 0 and (may_be_held or self._holders[name] <= {name}):
                    for each in self.forget([name]):
                        self._syntaxes.pop(each, None)
                        excess -= self._sizes.pop(each, 0)

    def _size(self, name: str) -> int:
        syntax, module = self._syntaxes[name], self._modules.get(name)
        size = _PER_FILE + _PER_CHARACTER * len(syntax.outline.text)
        size += _PER_PARSED_CHARACTER * syntax.parsed_size
        return size + _PER_TERM * module.term_count if module else size

    def forget(self, names: Iterable[str]) -> set[str]:
        """Forget these modules and all that hold them, but not their trees."""
        pending = list(names)
        dropped = set(pending)
        for name in pending:
            fresh = self._holders.pop(name, set()) - dropped
            dropped |= fresh
            pending += fresh
            self._blank.pop(name, None)
            if module := self._modules.pop(name, None):
                module.dismantle()
        for holders in self._holders.values() if dropped else ():
            holders -= dropped
        return dropped
