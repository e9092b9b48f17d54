"""The modules of one project, loaded on demand."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path
from typing import Any

from devlint.findings import UnreadableSource
from devlint.ir.definitions import Module
from devlint.ir.syntax import Syntax
from devlint.project.files import ProjectFiles
from devlint.project.names import with_aliases
from devlint.settings import Settings


class Project:
    def __init__(
        self,
        files: ProjectFiles,
        settings: Settings,
        trees: dict[Path, Syntax],
        *,
        triage: bool,
    ) -> None:
        self.files = files
        self.settings = settings
        self.triage = triage
        self.memo: dict[Any, Any] = {}
        self.demand: Counter[Path] = Counter()
        self._trees = trees
        self._modules: dict[Path, Module] = {}
        self._blank: dict[Path, Module] = {}

    def open(self, path: Path, text: str) -> Module:
        """The module with this text. Raises UnreadableSource."""
        known = self._modules.get(path)
        if known is None or known.syntax.text != text:
            if path not in self._trees or self._trees[path].text != text:
                self._trees[path] = Syntax(path, text, triage=self.triage)
            known = self._modules[path] = Module(self, path, self._trees[path])
        return known

    def module(self, path: Path, asker: Module) -> Module:
        """Another module. One that cannot be read is empty here, and reported when linted."""
        self.files.note_consulted(asker.path, path)
        self.demand[path] += 1
        if path in self._blank:
            return self._blank[path]
        known = self._modules.get(path)
        try:
            known = known or self.open(path, self.files.text(path) or "")
            known.syntax.skeleton  # noqa: B018
        except UnreadableSource:
            self._blank[path] = Module(self, path, Syntax(path, "", triage=False))
            return self._blank[path]
        return known

    def with_aliases(self, module: Module, pattern: str) -> re.Pattern[str]:
        return with_aliases(module, pattern)

    def text(self, path: Path, asker: Module) -> str:
        self.files.note_consulted(asker.path, path)
        known = self._modules.get(path)
        return known.syntax.text if known else self.files.text(path) or ""
