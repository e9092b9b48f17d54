"""Checks one file at a time. Every front end is a thin layer over this."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from devlint.driver.baseline import Baseline
from devlint.driver.cache import Analysis, Cache
from devlint.driver.discovery import Target
from devlint.driver.screening import screen, tells_of_a_gap, unreadable
from devlint.findings import Finding, UnreadableSource, internal_error
from devlint.project.files import ProjectFiles, project_root
from devlint.project.footprints import Footprint, Place, footprint, moved_notes
from devlint.settings import Settings
from devlint.source.document import Document, read_document
from devlint.source.suppressions import may_hold_suppressions

if TYPE_CHECKING:
    from devlint.driver.engine import Analyser

_PROJECTS_KEPT = 3
_Self = TypeVar("_Self", bound="Checker")


@dataclass(frozen=True)
class Checked:
    """The verdict on one file. Positions are those of `document.text`."""

    target: Target
    findings: tuple[Finding, ...]
    document: Document | None
    """Kept only where there are findings."""
    is_readable: bool
    """False if none of the file was checked."""
    baselined: int
    footprint: Footprint | None
    is_complete: bool = True
    """False if any of it was not, whether or not the settings let that be reported."""
    is_in_another_language: bool = False
    hidden_errors: tuple[Finding, ...] = ()
    """Those that the settings, a comment or the baseline keep from the user."""

    def located(self) -> list[Finding]:
        """The findings with the positions that the user sees: in a notebook, by cell."""
        if self.document is None:
            return list(self.findings)
        return [self.document.locate(finding) for finding in self.findings]


def new_analyser(files: ProjectFiles, settings: Settings) -> Analyser:
    from devlint.driver.engine import Analyser

    return Analyser(files, settings)


class Checker:
    """Assumes that the files on disk stay as they are while it is in use."""

    def __init__(self, cache: Cache | None = None, *, obey_noqa: bool = True) -> None:
        self._cache = cache
        self._obey_noqa = obey_noqa
        self._baselines: dict[Path, Baseline] = {}
        self._roots: dict[Path, Path] = {}
        self._on_disk: Checker | None = None
        self._texts: dict[Path, str] = {}
        self._files: dict[Path, ProjectFiles] = {}
        self._analysers: dict[Settings, Analyser] = {}

    def with_texts(self, texts: Mapping[Path, str]) -> Checker:
        """A checker that sees `texts` in place of those files, and caches nothing."""
        overlay = copy.copy(self)
        overlay._cache = None
        overlay._on_disk = self._on_disk or self
        overlay._texts = {**self._texts, **texts}
        overlay._files = {}
        return overlay

    def afresh(self: _Self) -> _Self:
        """A checker that looks at the disk again, and keeps what still holds."""
        fresh = copy.copy(self)
        fresh._baselines, fresh._roots = {}, {}
        fresh._on_disk, fresh._texts = None, {}
        fresh._files = {root: files.afresh() for root, files in self._files.items()}
        return fresh

    def check(self, target: Target, document: Document | None = None) -> Checked:
        """Check `document`, or else the file. Any fault but a bad baseline becomes a finding."""
        try:
            document = document or read_document(target.path)
            analysis = self._cached(target, document) or self._analyse(target, document)
            return self._verdict(target, document, analysis)
        except UnreadableSource as problem:
            return self.failed(target, problem)
        except Exception as fault:
            return self.failed(target, internal_error(fault))

    def check_without_analysing(self, target: Target) -> Checked | None:
        """The verdict, if the cache has it."""
        if self._cache is None:
            return None
        # `check` meets any fault again, and reports it.
        with contextlib.suppress(Exception):
            document = read_document(target.path)
            if analysis := self._cached(target, document):
                return self._verdict(target, document, analysis)
        return None

    def failed(self, target: Target, problem: UnreadableSource) -> Checked:
        analysis = Analysis((unreadable(target.path, problem),), is_readable=False)
        return self._verdict(target, None, analysis)

    def is_current(self, target: Target, known: Footprint | None) -> bool:
        """Whether everything else that a verdict depended on is unchanged."""
        return known is None or moved_notes(self._project(self.root(target)), known) == {}

    def baseline(self, settings: Settings) -> Baseline | None:
        if settings.baseline is None:
            return None
        if settings.baseline not in self._baselines:
            self._baselines[settings.baseline] = Baseline.read(settings.baseline)
        return self._baselines[settings.baseline]

    def root(self, target: Target) -> Path:
        folder = target.path.parent
        if folder not in self._roots:
            self._roots[folder] = project_root(target.path)
        return self._roots[folder]

    def analyser(self, target: Target) -> Analyser:
        return self._analyser(self._project(self.root(target)), self._engine_settings(target))

    def _verdict(self, target: Target, document: Document | None, analysis: Analysis) -> Checked:
        baseline = self.baseline(target.settings)
        if document is not None and document.is_in_another_language:
            return Checked(target, (), None, True, 0, None, is_in_another_language=True)
        gaps = document.gaps if document else ()
        found = (*analysis.findings, *(unreadable(target.path, gap) for gap in gaps))
        if not found and not analysis.may_hold_suppressions:
            return Checked(target, (), None, True, 0, analysis.footprint)
        findings, baselined = screen(
            target,
            document,
            found,
            baseline,
            is_readable=analysis.is_readable,
            obey_noqa=self._obey_noqa,
        )
        return Checked(
            target,
            tuple(findings),
            document if findings else None,
            analysis.is_readable,
            baselined,
            analysis.footprint,
            is_complete=not any(map(tells_of_a_gap, found)),
            hidden_errors=_hidden_errors(found, findings),
        )

    def _cached(self, target: Target, document: Document) -> Analysis | None:
        if self._cache is None:
            return None
        analysis = self._cache.analysis(target.path, document, self._engine_settings(target))
        if analysis is None or analysis.footprint is None:
            return analysis
        moved = moved_notes(self._project(self.root(target)), analysis.footprint)
        if moved is None:
            return None
        findings = (_with_notes_at(finding, moved) for finding in analysis.findings)
        return replace(analysis, findings=tuple(findings)) if moved else analysis

    def _analyse(self, target: Target, document: Document) -> Analysis:
        settings = self._engine_settings(target)
        files = self._project(self.root(target))
        analyser = self._analyser(files, settings)
        findings, reads = [], []
        for program in document.programs:
            try:
                findings += analyser.findings(target.path, program)
                reads.append(analyser.reads)
            except UnreadableSource as problem:
                findings.append(unreadable(target.path, problem))
        analysis = Analysis(
            tuple(findings),
            footprint(files, target.path, chain(*reads), findings) if reads else None,
            may_hold_suppressions(document.text),
            is_readable=bool(reads),
        )
        if self._cache is not None:
            self._cache.keep(target.path, document, settings, analysis)
        return analysis

    def _engine_settings(self, target: Target) -> Settings:
        """Only what the engine reads, so that a change of `select` keeps the cache warm."""
        return Settings(
            device_options=target.settings.device_options,
            pin_functions=target.settings.pin_functions,
            current_gpu_is_set=target.settings.current_gpu_is_set,
            targets=tuple(sorted(set(target.settings.targets))),
            device_source=target.settings.device_source,
            root=self.root(target),
        )

    def _project(self, root: Path) -> ProjectFiles:
        if root not in self._files:
            self._files[root] = (
                ProjectFiles(root)
                if self._on_disk is None
                else self._on_disk._project(root).with_texts(self._texts)
            )
        return self._files[root]

    def _analyser(self, files: ProjectFiles, settings: Settings) -> Analyser:
        # Taken out and put back, so that the one unused for longest comes first.
        analyser = self._analysers.pop(settings, None) or new_analyser(files, settings)
        analyser.see(files)
        self._analysers[settings] = analyser
        if len(self._analysers) > _PROJECTS_KEPT:
            del self._analysers[next(iter(self._analysers))]
        return analyser


def _with_notes_at(finding: Finding, moved: Mapping[Place, tuple[int, int]]) -> Finding:
    notes = []
    for note in finding.related:
        line, column = moved.get((note.path, note.line, note.column), (note.line, note.column))
        notes.append(replace(note, line=line, column=column))
    return replace(finding, related=tuple(notes))


def _hidden_errors(found: Iterable[Finding], shown: Iterable[Finding]) -> tuple[Finding, ...]:
    places = {(each.code, each.line, each.column) for each in shown}
    errors = (each for each in found if each.severity == "error")
    return tuple(each for each in errors if (each.code, each.line, each.column) not in places)
