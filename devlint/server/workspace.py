"""The server's whole use of the engine. It knows nothing of the protocol."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from devlint.driver.baseline import Baseline
from devlint.driver.checker import Checked, Checker
from devlint.driver.discovery import Target
from devlint.driver.fixing import repair
from devlint.findings import UnreadableSource
from devlint.project.files import project_root
from devlint.server.hover import Hover, Place, hover_in
from devlint.settings import Settings
from devlint.source.document import Document, document_from_text


@dataclass(frozen=True)
class Job:
    """An open file, and what the editor knows that the disk does not."""

    target: Target
    text: str
    """For a notebook, its JSON."""
    others: Mapping[Path, str] = field(default_factory=dict)
    """The other open files, which its imports may name."""
    baseline: Baseline | None = None


class _Checker(Checker):
    """Is handed its baseline, since the one on disk may be half-written."""

    accepted: Baseline | None = None

    def baseline(self, settings: Settings) -> Baseline | None:
        return self.accepted


class Workspace:
    """Keeps the trees of imported files from one edit to the next.

    Each job gets a view of its own, which reads the disk afresh and reuses a tree only if the
    file's text is the same. So nobody has to say which files have changed.
    """

    def __init__(self) -> None:
        self._checker = _Checker()
        self._verdicts: dict[Path, tuple[object, Checked]] = {}
        self._latest: tuple[Job, Checker] | None = None

    def check(self, job: Job) -> Checked:
        """The verdict, which is worked out again only if something that it read has changed."""
        try:
            document = document_from_text(job.target.path, job.text)
        except UnreadableSource as problem:
            return self.failed(job, problem)
        view = self._view(job, document)
        inputs = job.target, job.text, job.baseline and job.baseline.to_bytes()
        known, checked = self._verdicts.get(job.target.path, (None, None))
        if checked is None or known != inputs or not view.is_current(job.target, checked.footprint):
            self._latest = None
            checked = view.check(job.target, document)
            self._verdicts[job.target.path] = inputs, checked
            self._latest = job, view
        return checked

    def failed(self, job: Job, problem: UnreadableSource) -> Checked:
        self._checker.accepted = job.baseline
        return self._checker.failed(job.target, problem)

    def fixed(self, job: Job) -> Document | None:
        """The file after its safe fixes; None if they change nothing."""
        checked = self.check(job)
        if checked.document is None:
            return None
        target = replace(job.target, settings=replace(job.target.settings, unsafe_fixes=False))
        (outcome,) = repair(self._view(job, checked.document), [replace(checked, target=target)])
        return outcome.fixed

    def hover(self, job: Job, place: Place) -> Hover | None:
        """For a text that `check` found readable."""
        document = document_from_text(job.target.path, job.text)
        # The view that checked this text has most of the answer already.
        if self._latest is None or _texts(self._latest[0]) != _texts(job):
            self._latest = job, self._view(job, document)
        return hover_in(self._latest[1].analyser(job.target), job.target.path, document, place)

    def close(self, path: Path) -> None:
        self._verdicts.pop(path, None)

    def _view(self, job: Job, document: Document) -> Checker:
        if self._checker.root(job.target) != project_root(job.target.path):
            self._checker = _Checker()
            self._verdicts.clear()
        self._checker.accepted = job.baseline
        return self._checker.with_texts({**job.others, job.target.path: document.text})


def _texts(job: Job) -> object:
    return job.target, job.text, job.others
