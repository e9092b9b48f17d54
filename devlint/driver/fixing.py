"""Works out the fixed content of files in memory. It writes nothing."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from devlint.driver.checker import Checked, Checker
from devlint.driver.settling import settle
from devlint.findings import Edit, Finding
from devlint.fixes.merging import merge_fixes
from devlint.source.document import Document
from devlint.source.syntax import compiles, parses
from devlint.source.text import UneditableSource


@dataclass(frozen=True)
class Repair:
    """One file before and after fixing."""

    before: Checked
    after: Checked
    fixed: Document | None = None
    """None if the file is unchanged."""
    applied: tuple[Finding, ...] = ()
    """Each with the position it had in the pass that fixed it."""
    keys: tuple[Hashable, ...] = ()
    """One for each finding of `after`, which is the same as long as that finding stays."""


def is_applicable(finding: Finding, *, unsafe: bool) -> bool:
    return finding.fix is not None and (unsafe or finding.fix.safety == "safe")


def repair(
    checker: Checker, results: Iterable[Checked], on_file: Callable[[], None] = lambda: None
) -> list[Repair]:
    """Fix checked files, also for what a fix in one of them changes in the others."""
    projects = defaultdict(list)
    for checked in results:
        projects[checker.root(checked.target)].append(
            Repair(checked, checked, keys=tuple(object() for _ in _counted(checked)))
        )
    repairs = [
        each
        for files in projects.values()
        for each in settle(_Project(checker, tuple(files), on_file)).files
    ]
    return sorted(repairs, key=lambda each: str(each.before.target.path))


@dataclass(frozen=True)
class _File:
    """A `State` whose steps are the findings that have a fix."""

    checker: Checker
    repair: Repair

    def findings(self) -> set[Hashable]:
        return set(self.repair.keys)

    def content(self) -> Hashable:
        document = self.repair.fixed or self.repair.before.document
        return document and document.data

    def steps(self) -> Sequence[int]:
        checked = self.repair.after
        return [
            index
            for index, finding in enumerate(checked.findings)
            if is_applicable(finding, unsafe=checked.target.settings.unsafe_fixes)
        ]

    def after(self, steps: Sequence[int]) -> _File | None:
        checked = self.repair.after
        target, document = checked.target, checked.document
        chosen, edits = merge_fixes(checked.findings[index] for index in steps)
        if document is None or not edits:
            return None
        try:
            fixed = document.edited(edits)
        except UneditableSource:
            return None
        if fixed.data == document.data or _is_broken(fixed.text, document.text):
            return None
        checker = self.checker.with_texts({target.path: fixed.text})
        rechecked = checker.check(target, fixed)
        if not rechecked.is_readable:
            return None
        applied = (*self.repair.applied, *map(document.locate, chosen))
        keys = _keys_after(self.repair, edits, rechecked)
        return _File(checker, Repair(self.repair.before, rechecked, fixed, applied, keys))


@dataclass(frozen=True)
class _Project:
    """A `State` whose steps are the files that have a fix."""

    checker: Checker
    files: tuple[Repair, ...]
    on_file: Callable[[], None]

    def findings(self) -> set[Hashable]:
        return {key for file in self.files for key in file.keys}

    def content(self) -> Hashable:
        return tuple(_File(self.checker, file).content() for file in self.files)

    def steps(self) -> Sequence[int]:
        return [i for i, file in enumerate(self.files) if _File(self.checker, file).steps()]

    def after(self, steps: Sequence[int]) -> _Project | None:
        checker, files = self.checker, list(self.files)
        # One after another, so that a bug is not mended both in a caller and in its callee.
        for index in steps:
            settled = settle(_File(checker, _refreshed(checker, files[index])))
            checker, files[index] = settled.checker, settled.repair
            self.on_file()
        files = [_refreshed(checker, file) for file in files]
        if any(file.before.is_readable and not file.after.is_readable for file in files):
            return None
        return _Project(checker, tuple(files), self.on_file)


def _refreshed(checker: Checker, file: Repair) -> Repair:
    target = file.after.target
    if checker.is_current(target, file.after.footprint):
        return file
    after = checker.check(target, file.fixed or file.before.document)
    # A file that was clean has kept no content, and a later fix needs it to start from.
    before = replace(file.before, document=file.before.document or after.document)
    return replace(file, before=before, after=after, keys=_keys_after(file, (), after))


def _keys_after(file: Repair, edits: Iterable[Edit], rechecked: Checked) -> tuple[Hashable, ...]:
    """A finding keeps its key if its rule still reports the line, wherever the edits put that.

    A warning in the place of a mended error gets the error's key: a place is reported only once,
    so the error had hidden it.
    """
    ordered = sorted(edits, key=lambda edit: (edit.end_line, edit.end_column))
    ends = [(edit.end_line, edit.end_column) for edit in ordered]
    shifts = [0, *accumulate(e.text.count("\n") - (e.end_line - e.line) for e in ordered)]
    known: dict[int, list[tuple[Finding, Hashable]]] = defaultdict(list)
    for finding, key in zip(_counted(file.after), file.keys, strict=True):
        line = finding.line + shifts[bisect_right(ends, (finding.line, finding.column))]
        known[line].append((finding, key))

    def inherit(finding: Finding, fits: Callable[[Finding, Finding], bool]) -> Hashable:
        pair = next((pair for pair in known[finding.line] if fits(pair[0], finding)), None)
        if pair is not None:
            known[finding.line].remove(pair)
        return pair and pair[1]

    found = _counted(rechecked)
    kept = [inherit(finding, lambda old, new: old.code == new.code) for finding in found]
    return tuple(
        key or inherit(finding, _is_lesser) or object()
        for finding, key in zip(found, kept, strict=True)
    )


def _is_lesser(old: Finding, new: Finding) -> bool:
    return (old.severity, new.severity, old.column) == ("error", "warning", new.column)


def _counted(checked: Checked) -> tuple[Finding, ...]:
    """A fix may not create an error that the user would not get to see, either."""
    return (*checked.findings, *checked.hidden_errors)


def _is_broken(fixed: str, original: str) -> bool:
    """Syntax too new for this Python is left to the engine, which parses the result again."""
    if compiles(fixed):
        return False
    return compiles(original) or (parses(original) and not parses(fixed))
