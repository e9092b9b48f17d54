"""Findings for a file of which some statements could not be parsed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from devlint.driver.screening import unreadable
from devlint.findings import Finding, UnreadableSource

if TYPE_CHECKING:
    from devlint.ir.syntax import Syntax


def with_gaps(findings: Sequence[Finding], syntax: Syntax) -> list[Finding]:
    """Add a finding for each gap. What the rules saw there is a stand-in, so nothing edits it."""
    kept = list(findings)
    for (first, last), cause in sorted(syntax.gaps().items()):
        start, end = syntax.position(first), syntax.position(last)
        kept = [
            _unless_it_edits(each, start, end)
            for each in kept
            if not start <= (each.line, each.column) < end
        ]
        gap = unreadable(syntax.path, UnreadableSource(cause, *start))
        kept.append(replace(gap, end_line=end[0], end_column=end[1]))
    return kept


def _unless_it_edits(finding: Finding, start: tuple[int, int], end: tuple[int, int]) -> Finding:
    edits = finding.fix.edits if finding.fix else ()
    if any(start < (e.end_line, e.end_column) and (e.line, e.column) <= end for e in edits):
        return replace(finding, fix=None)
    return finding
