"""What the pytest plugin prints and writes about the bugs behind the failed tests."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from devlint.driver.baseline import Baseline, identities
from devlint.driver.checker import Checked
from devlint.driver.writing import NotWritten, replace_content
from devlint.findings import Finding
from devlint.output import render
from devlint.output.entries import entries_of, shown_path
from devlint.output.style import Style, printable
from devlint.output.summary import counted
from devlint.runtime.bugs import Bug, gather
from devlint.runtime.faults import Fault, Line
from devlint.runtime.run_findings import RunFindings
from devlint.settings import UsageError

_SHOWN_COLUMNS = 200


class SuiteReport:
    def __init__(self, failures: Sequence[tuple[str, Fault]], findings: RunFindings) -> None:
        """`failures` are pairs of a test and its fault."""
        self._findings = findings
        new = [(test, fault) for test, fault in failures if not findings.is_accepted(fault)]
        self.accepted = len(failures) - len(new)
        self.bugs = gather(new)

    def lines(self, style: Style) -> Iterator[str]:
        for bug in self.bugs:
            finding = self._findings.finding(bug)
            place = printable(f"{shown_path(finding.path)}:{finding.line}:{finding.column}")
            what = style.paint("error", f"error {finding.code}")
            yield f"{style.paint('strong', place)}: {what} {printable(finding.message)}"
            yield self._excerpt(bug.line, style)
            for note in bug.notes:
                if note.line is not None:
                    text = f"{shown_path(note.line.path)}:{note.line.number} {note.message}"
                    yield f"    {style.paint('strong', 'note:')} {printable(text)}"
                    yield self._excerpt(note.line, style)
            such_as = ", such as" if len(bug.tests) > 1 else ":"
            yield f"    {counted(len(bug.tests), 'test')}{such_as} {printable(bug.tests[0])}"
            yield ""

    def _excerpt(self, line: Line, style: Style) -> str:
        text = self._findings.tree(line.path).document.lines[line.number].strip()
        cut = text[:_SHOWN_COLUMNS] + "..." * (len(text) > _SHOWN_COLUMNS)
        return f"    {style.paint('gutter', f'{line.number} |')} {printable(cut)}"

    def formatted(self, output_format: str) -> str:
        return render(output_format, entries_of(self._files()), Style())

    def _files(self) -> list[Checked]:
        by_path: dict[Path, list[Finding]] = defaultdict(list)
        for bug in sorted(self.bugs, key=lambda each: (str(each.line.path), each.line.number)):
            by_path[bug.line.path].append(self._counted(bug))
        return [
            Checked(
                self._findings.target(path),
                tuple(found),
                self._findings.tree(path).document,
                is_readable=True,
                baselined=0,
                footprint=None,
            )
            for path, found in by_path.items()
        ]

    def _counted(self, bug: Bug) -> Finding:
        finding = self._findings.finding(bug)
        return replace(finding, message=f"{finding.message} ({counted(len(bug.tests), 'test')})")

    def add_to_baselines(self) -> list[str]:
        """Keeps every entry that is there, as these tests may reach only some of them."""
        by_baseline: dict[Path, list[Checked]] = defaultdict(list)
        for checked in self._files():
            if checked.target.settings.baseline is None:
                raise UsageError(f"{shown_path(checked.target.path)} has no `baseline` setting")
            by_baseline[checked.target.settings.baseline].append(checked)
        said = []
        for path, files in by_baseline.items():
            original = path.read_bytes() if path.exists() else None
            baseline = Baseline(path) if original is None else Baseline.read(path)
            for each in files:
                baseline.record(
                    each.target.path, (), identities(each.document, each.findings), keep=True
                )
            try:
                replace_content(path, original, baseline.to_bytes())
            except NotWritten as problem:
                raise UsageError(f"{shown_path(path)} was not written: {problem}") from problem
            said.append(f"{printable(shown_path(path))} holds {counted(len(baseline), 'finding')}.")
        return said
