"""What `devlint --fix` would do in a script's project. Nothing is written, not even a cache."""

from __future__ import annotations

import os
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from devlint.analysis.files import PROJECT_MARKERS, project_root
from devlint.checker import Checker
from devlint.cli.batch import check_all
from devlint.configuration import Configuration
from devlint.discovery import Discovery
from devlint.fixes.fixing import Repair, is_applicable, repair
from devlint.runtime.verification import Rewrite
from devlint.settings import Settings


class ProjectFixes:
    def __init__(self, script: Path, *, unsafe: bool | None) -> None:
        """`unsafe` overrides the setting `unsafe-fixes`."""

        def override(settings: Settings) -> Settings:
            return settings if unsafe is None else replace(settings, unsafe_fixes=unsafe)

        script = script.resolve()
        configuration = Configuration(None, override)
        self.root = project_root(script)
        settings_folder = configuration.for_file(script).root
        if settings_folder in self.root.parents and not _holds(self.root, *PROJECT_MARKERS):
            self.root = settings_folder or self.root
        self._script = script
        self._discovery = Discovery(configuration, force_exclude=True)
        self._repairs: dict[Path, Repair] = {}
        # A loose script may sit in a home folder, of which only what it loads is its project.
        self._is_loose = not _holds(self.root, *PROJECT_MARKERS, "devlint.toml", ".gitignore")
        # All files together, as one fix may settle another's finding. A bad setting stops us here.
        self._fix([script] if self._is_loose else [self.root, script])

    def __call__(self, loaded: Collection[Path]) -> dict[Path, Rewrite]:
        if self._is_loose and not self._repairs.keys() >= set(loaded):
            self._fix([self._script, *filter(os.path.isfile, loaded)])
        return {
            path: Rewrite(each.before.document.data, each.fixed.data)
            for path, each in self._repairs.items()
            if each.fixed is not None and each.before.document is not None
        }

    def passed_over(self, loaded: Collection[Path]) -> list[Path]:
        """Those that are excluded or ignored."""
        return [path for path in loaded if path not in self._repairs and os.path.isfile(path)]

    def withholds_unsafe_fixes(self, loaded: Collection[Path]) -> bool:
        return any(
            is_applicable(finding, unsafe=True) and not is_applicable(finding, unsafe=False)
            for path, each in self._repairs.items()
            if path in loaded and not each.after.target.settings.unsafe_fixes
            for finding in each.after.findings
        )

    def _fix(self, paths: list[Path]) -> None:
        targets = self._discovery.targets(paths)
        checker = Checker()
        for target in targets:
            checker.baseline(target.settings)
        results = check_all(checker, None, targets, None, keep_footprints=True)
        self._repairs = {
            each.before.target.path.resolve(): each for each in repair(checker, results)
        }


def _holds(folder: Path, *names: str) -> bool:
    return any(os.path.exists(folder / name) for name in names)
