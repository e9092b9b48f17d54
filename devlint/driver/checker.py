"""Checks one file at a time. Every front end is a thin layer over this."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from devlint.driver.baseline import Baseline
from devlint.driver.cache import Analysis, Cache
from devlint.driver.discovery import Target
from devlint.driver.screening import screen, tells_of_a_gap, unreadable
from devlint.findings import Finding, UnreadableSource, internal_error
from devlint.project.files import ProjectFiles, project_root
from devlint.project.search_area import SearchArea
from devlint.settings import Settings
from devlint.source.document import Document, read_document
from devlint.source.patterns import Exclusions
from devlint.source.suppressions import may_hold_suppressions

if TYPE_CHECKING:
    from devlint.driver.engine import Analyser

_PROJECTS_KEPT = 3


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
    footprint: Any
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
        self._areas: dict[tuple[Path, Exclusions], SearchArea] = {}
        self._on_disk: Checker | None = None
        self._texts: dict[Path, str] = {}
        self._files: dict[SearchArea, ProjectFiles] = {}
        self._analysers: dict[tuple[SearchArea, Settings], Analyser] = {}

    def with_texts(self, texts: Mapping[Path, str]) -> Checker:
        """A checker that sees `texts` in place of those files, and caches nothing."""
        overlay = copy.copy(self)
        overlay._cache = None
        overlay._on_disk = self._on_disk or self
        overlay._texts = {**self._texts, **texts}
        overlay._files, overlay._analysers = {}, {}
        return overlay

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

    def is_current(self, target: Target, footprint: Any) -> bool:
        """Whether everything else that a verdict depended on is unchanged."""
        return not footprint or all(map(self._project(self._area(target)).is_current, footprint))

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
        return self._analyser(self._area(target), self._engine_settings(target))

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
        return analysis if analysis and self.is_current(target, analysis.footprint) else None

    def _analyse(self, target: Target, document: Document) -> Analysis:
        settings = self._engine_settings(target)
        analyser = self._analyser(self._area(target), settings)
        findings, footprints = [], []
        for program in document.programs:
            try:
                findings += analyser.findings(target.path, program)
                footprints.append(analyser.footprint(target.path))
            except UnreadableSource as problem:
                findings.append(unreadable(target.path, problem))
        analysis = Analysis(
            tuple(findings),
            footprints,
            may_hold_suppressions(document.text),
            is_readable=bool(footprints),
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

    def _area(self, target: Target) -> SearchArea:
        key = self.root(target), target.exclusions
        if key not in self._areas:
            self._areas[key] = SearchArea(*key)
        return self._areas[key].around(target.path)

    def _project(self, area: SearchArea) -> ProjectFiles:
        if area not in self._files:
            self._files[area] = (
                ProjectFiles(area.root, area=area)
                if self._on_disk is None
                else self._on_disk._project(area).with_texts(self._texts)
            )
        return self._files[area]

    def _analyser(self, area: SearchArea, settings: Settings) -> Analyser:
        # Taken out and put back, so that the one unused for longest comes first.
        analyser = self._analysers.pop((area, settings), None) or (
            new_analyser(self._project(area), settings)
            if self._on_disk is None
            else self._on_disk._analyser(area, settings).with_texts(self._texts)
        )
        self._analysers[area, settings] = analyser
        if len(self._analysers) > _PROJECTS_KEPT:
            del self._analysers[next(iter(self._analysers))]
        return analyser


def _hidden_errors(found: Iterable[Finding], shown: Iterable[Finding]) -> tuple[Finding, ...]:
    places = {(each.code, each.line, each.column) for each in shown}
    errors = (each for each in found if each.severity == "error")
    return tuple(each for each in errors if (each.code, each.line, each.column) not in places)
