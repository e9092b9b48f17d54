"""The settings and baselines of the open files, kept up to date, and kept when they break."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from devlint.driver.baseline import Baseline
from devlint.driver.configuration import Configuration
from devlint.driver.discovery import Discovery, Target
from devlint.project.files import project_root
from devlint.settings import Settings, UsageError

_NAMES = ("devlint.toml", "pyproject.toml")
_INSTALLED = frozenset({"site-packages", "dist-packages"})


class Policy(NamedTuple):
    target: Target
    baseline: Baseline | None
    is_excluded: bool
    is_stand_in: bool
    """The settings or the baseline cannot be read, so these are the last that could."""


class SettingsFiles:
    def __init__(self, complain: Callable[[str], None]) -> None:
        self._complain = complain
        self._stamps: dict[Path, object] = {}
        self._policies: dict[Path, Policy] = {}
        self._good_settings: dict[Path | None, Settings] = {}
        self._good_baselines: dict[Path, Baseline] = {}
        self._said: dict[str, set[Path]] = {}
        """Each fault that the user has been told of, with the files that still suffer from it."""

    def reload(self) -> bool:
        """Whether a file that was read, or looked for, has changed since."""
        if all(_stamp(path) == stamp for path, stamp in self._stamps.items()):
            return False
        self._stamps.clear()
        self._policies.clear()
        return True

    def policy(self, path: Path) -> Policy:
        if path not in self._policies:
            faults: list[str] = []
            settings = self._settings(path, faults)
            baseline = self._baseline(settings.baseline, faults) if settings.baseline else None
            self._say_once(path, faults)
            self._policies[path] = Policy(
                Target(path, settings), baseline, _is_excluded(path, settings), bool(faults)
            )
        return self._policies[path]

    def close(self, path: Path) -> None:
        self._policies.pop(path, None)
        for sufferers in self._said.values():
            sufferers.discard(path)

    def _settings(self, path: Path, faults: list[str]) -> Settings:
        for folder in path.parents:
            self._watch(*(folder / name for name in _NAMES))
        try:
            settings = Configuration().for_file(path)
        except UsageError as problem:
            kept = next(filter(None, map(self._good_settings.get, path.parents)), None)
            used = "the last valid settings" if kept else "the default settings"
            faults.append(f"{problem} (using {used} until this is mended)")
            return kept or Settings()
        self._good_settings[settings.root] = settings
        return settings

    def _baseline(self, path: Path, faults: list[str]) -> Baseline | None:
        self._watch(path)
        try:
            self._good_baselines[path] = Baseline.read(path)
        except UsageError as problem:
            used = "the last valid baseline" if path in self._good_baselines else "no baseline"
            faults.append(f"{problem} (using {used} until this is mended)")
        return self._good_baselines.get(path)

    def _watch(self, *paths: Path) -> None:
        for path in paths:
            self._stamps.setdefault(path, _stamp(path))

    def _say_once(self, path: Path, faults: list[str]) -> None:
        for fault in faults:
            if fault not in self._said:
                self._complain(fault)
            self._said.setdefault(fault, set()).add(path)
        for fault, sufferers in list(self._said.items()):
            if fault not in faults and path in sufferers:
                sufferers.remove(path)
                if not sufferers:
                    del self._said[fault]


def _stamp(path: Path) -> object:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def _is_excluded(path: Path, settings: Settings) -> bool:
    """As under `--force-exclude`. "Go to definition" also opens libraries outside the project."""
    rooted = replace(settings, root=settings.root or project_root(path))
    discovery = Discovery(Configuration(rooted), force_exclude=True)
    return discovery.refuses(path) or not _INSTALLED.isdisjoint(path.parts)
