"""The functions that `devlint` exports. They write nothing, not even a cache."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from devlint.driver.checker import Checked, Checker
from devlint.driver.configuration import Configuration
from devlint.driver.discovery import Discovery, Target, absolute
from devlint.driver.fixing import repair
from devlint.findings import Finding, UnreadableSource
from devlint.settings import Settings
from devlint.source.document import document_from_text

_StrPath = str | os.PathLike[str]
_UNNAMED = "<source>"


@dataclass(frozen=True)
class FixedFile:
    """One file before and after fixing. If no fix applied, `fixed` equals `original`."""

    path: Path
    original: bytes
    fixed: bytes
    applied: tuple[Finding, ...]
    remaining: tuple[Finding, ...]


@dataclass(frozen=True)
class FixedSource:
    """A text after fixing."""

    fixed: str
    applied: tuple[Finding, ...]
    remaining: tuple[Finding, ...]


def lint_paths(paths: Iterable[_StrPath], *, settings: Settings | None = None) -> list[Finding]:
    """The sorted findings in files and folders. Without `settings`, each file has its own."""
    checker = Checker()
    targets = _targets(paths, Configuration(settings))
    return [finding for target in targets for finding in checker.check(target).located()]


def lint_source(
    text: str, *, path: _StrPath = _UNNAMED, settings: Settings | None = None
) -> list[Finding]:
    """The sorted findings in `text`, as if it were saved at `path`, which need not exist."""
    return _check_text(text, path, Configuration(settings))[1].located()


def fix_files(
    paths: Iterable[_StrPath], *, unsafe: bool = False, settings: Settings | None = None
) -> list[FixedFile]:
    """What `--fix` would do: an entry for each file that has or had a finding."""
    checker = Checker()
    results = [checker.check(target) for target in _targets(paths, _fixing(settings, unsafe))]
    files = []
    for each in repair(checker, results):
        if each.applied or each.after.findings:
            path, document = each.before.target.path, each.before.document
            original = document.data if document else b""
            fixed = each.fixed.data if each.fixed else original
            files.append(FixedFile(path, original, fixed, each.applied, (*each.after.located(),)))
    return files


def fix_source(
    text: str, *, path: _StrPath = _UNNAMED, unsafe: bool = False, settings: Settings | None = None
) -> FixedSource:
    """Fix `text` as if it were saved at `path`, keeping its line ends."""
    checker, checked = _check_text(text, path, _fixing(settings, unsafe))
    (result,) = repair(checker, [checked])
    fixed = result.fixed.data.decode() if result.fixed else text
    return FixedSource(fixed, result.applied, tuple(result.after.located()))


def _targets(paths: Iterable[_StrPath], configuration: Configuration) -> list[Target]:
    if isinstance(paths, str | os.PathLike):
        raise TypeError(f"paths must be a list of paths, such as [{paths!r}]")
    return Discovery(configuration).targets(paths)


def _fixing(settings: Settings | None, unsafe: bool) -> Configuration:
    return Configuration(settings, lambda found: replace(found, unsafe_fixes=unsafe))


def _check_text(text: str, path: _StrPath, configuration: Configuration) -> tuple[Checker, Checked]:
    if not isinstance(text, str):
        raise TypeError(f"text must be a str, not {type(text).__name__}")
    file = absolute(path)
    target = Target(file, configuration.for_file(file))
    checker = Checker()
    try:
        document = document_from_text(file, text)
    except UnreadableSource as problem:
        return checker, checker.failed(target, problem)
    checker = checker.with_texts({file: document.text})
    return checker, checker.check(target, document)
