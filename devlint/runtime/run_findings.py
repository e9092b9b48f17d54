"""Turns a run's bugs into findings, under the project's settings, comments and baseline."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from devlint.catalogue import all_rules, rule_for_fault
from devlint.driver.baseline import Baseline
from devlint.driver.configuration import Configuration
from devlint.driver.discovery import Discovery, Target
from devlint.driver.screening import screen
from devlint.driver.selection import enabled_codes
from devlint.findings import Finding, Related, UnreadableSource
from devlint.runtime.bugs import MIXED, Bug, bug_of
from devlint.runtime.faults import Fault, Line
from devlint.runtime.source_tree import SourceTree
from devlint.source.document import document_from, read_document
from devlint.source.text import from_text


class RunFindings:
    def __init__(self, texts: Mapping[Path, bytes] | None = None, *, baseline: bool = True) -> None:
        """`texts` are what the run read in place of those files."""
        self._texts = texts or {}
        self._discovery = Discovery(Configuration(), force_exclude=True)
        self._obeys_baseline = baseline
        self._baselines: dict[Path, Baseline] = {}
        self._trees: dict[Path, SourceTree] = {}
        self._shown: dict[tuple[str, Line], bool] = {}

    def target(self, path: Path) -> Target:
        return self._discovery.target(path)

    def tree(self, path: Path) -> SourceTree:
        if path not in self._trees:
            text = self._texts.get(path.resolve())
            try:
                document = read_document(path) if text is None else document_from(path, text)
            except UnreadableSource:  # A test may have made the file, and removed it.
                document = from_text("")
            self._trees[path] = SourceTree(document)
        return self._trees[path]

    def finding(self, bug: Bug) -> Finding:
        related = (
            Related(note.line.path, *self._range(note.line)[:2], note.message)
            for note in bug.notes
            if note.line
        )
        return replace(
            self._bare(rule_for_fault(bug.kind).code, bug.line),
            message=bug.message,
            related=tuple(related),
        )

    def is_accepted(self, fault: Fault) -> bool:
        """A comment or the baseline counts at either end: where it was made, or where used."""
        if fault.use is None:
            return False
        bug = bug_of(fault)
        code = rule_for_fault(bug.kind).code
        if self._discovery.refuses(bug.line.path) or not self._is_enabled(code, bug.line):
            return True
        places = [(code, fault.use)]
        places += [(code, stray.made) for stray in fault.operands[:1] if stray.made]
        if fault.category == MIXED:
            places.append((rule_for_fault(MIXED).code, fault.use))
        return any(self._is_enabled(*place) and not self._is_shown(*place) for place in places)

    def _is_enabled(self, code: str, line: Line) -> bool:
        return code in enabled_codes(self.target(line.path).settings, line.path)

    def _is_shown(self, code: str, line: Line) -> bool:
        if (code, line) not in self._shown:
            target, document = self.target(line.path), self.tree(line.path).document
            shown, _ = screen(target, document, [self._bare(code, line)], self._baseline(target))
            self._shown[code, line] = any(finding.code == code for finding in shown)
        return self._shown[code, line]

    def _baseline(self, target: Target) -> Baseline | None:
        path = target.settings.baseline
        if path is None or not self._obeys_baseline:
            return None
        if path not in self._baselines:
            self._baselines[path] = Baseline.read(path)
        return self._baselines[path]

    def _bare(self, code: str, line: Line) -> Finding:
        name = next(rule.name for rule in all_rules() if rule.code == code)
        scope = self.tree(line.path).scope_at(line.number)
        return Finding(line.path, *self._range(line), code, name, "error", "", scope=scope)

    def _range(self, line: Line) -> tuple[int, int, int, int]:
        tree = self.tree(line.path)
        node = tree.operation_at(line) if line.span else None
        if node is not None and (where := tree.range(node)).start.line == line.number:
            return line.number, where.start.column + 1, where.end.line, where.end.column + 1
        text = tree.document.lines[line.number]
        indent = len(text) - len(text.lstrip())
        return line.number, indent + 1, line.number, max(len(text.rstrip()), indent + 1) + 1
