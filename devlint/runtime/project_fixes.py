"""What `devlint --fix` would do in a script's project. Nothing is written, not even a cache."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

from devlint.driver.checker import Checker
from devlint.driver.configuration import Configuration
from devlint.driver.discovery import Discovery, Target
from devlint.driver.fixing import Repair, is_applicable, repair
from devlint.project.files import is_marked, project_root
from devlint.runtime.verification import Rewrite
from devlint.settings import Settings

MOST_FIXED_TOGETHER = 200


class ProjectFixes:
    def __init__(self, script: Path, *, unsafe: bool | None, targets: Iterable[str] = ()) -> None:
        """`unsafe` overrides the setting `unsafe-fixes`. Without a script, give a folder."""

        def override(settings: Settings) -> Settings:
            settings = replace(settings, targets=(*settings.targets, *targets))
            return settings if unsafe is None else replace(settings, unsafe_fixes=unsafe)

        named = [] if script.is_dir() else [script.resolve()]
        script = named[0] if named else script.resolve() / "__main__.py"
        configuration = Configuration(None, override)
        self.root = project_root(script)
        settings_folder = configuration.for_file(script).root
        if settings_folder in self.root.parents and not is_marked(self.root):
            self.root = settings_folder or self.root
        self._discovery = Discovery(configuration, force_exclude=True)
        self._repairs: dict[Path, Repair] = {}
        # A loose script may sit in a home folder, of which only what it loads is its project.
        self._is_loose = not is_marked(self.root) and not any(
            os.path.exists(self.root / name) for name in ("devlint.toml", ".gitignore")
        )
        self._targets: dict[Path, Target] = {}
        self._discover(named if self._is_loose else [self.root, *named])

    def __call__(self, loaded: Collection[Path]) -> dict[Path, Rewrite]:
        if self._is_loose:
            self._discover(filter(os.path.isfile, loaded))
        # All files together where that is quick, as a fix in one may settle a finding in another.
        paths = self._targets.keys()
        wanted = paths & loaded if len(paths) > MOST_FIXED_TOGETHER else paths
        if wanted != self._repairs.keys():
            self._fix([self._targets[path] for path in sorted(wanted, key=str)])
        return {
            path: Rewrite(each.before.document.data, each.fixed.data)
            for path, each in self._repairs.items()
            if each.fixed is not None and each.before.document is not None
        }

    def passed_over(self, loaded: Collection[Path]) -> list[Path]:
        """Those that are excluded or ignored."""
        if self._is_loose:
            self._discover(filter(os.path.isfile, loaded))
        return [path for path in loaded if path not in self._targets and os.path.isfile(path)]

    def withholds_unsafe_fixes(self, loaded: Collection[Path]) -> bool:
        return any(
            is_applicable(finding, unsafe=True) and not is_applicable(finding, unsafe=False)
            for path, each in self._repairs.items()
            if path in loaded and not each.after.target.settings.unsafe_fixes
            for finding in each.after.findings
        )

    def _discover(self, paths: Iterable[Path]) -> None:
        checker = Checker()
        for target in self._discovery.targets(paths):
            checker.baseline(target.settings)  # A bad one should stop us before anything runs.
            self._targets[target.path.resolve()] = target

    def _fix(self, targets: list[Target]) -> None:
        checker = Checker()
        results = [checker.check(target) for target in targets]
        self._repairs = {
            each.before.target.path.resolve(): each for each in repair(checker, results)
        }
