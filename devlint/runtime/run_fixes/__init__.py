"""Edits for the faults that a run met. They are proposals, which only another run can prove."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from devlint.findings import Edit, Finding, Fix
from devlint.fixes.merging import merge_fixes
from devlint.runtime.bugs import CURRENT_GPU, NO_DEVICE_GIVEN, Bug, gather
from devlint.runtime.faults import Fault, Line
from devlint.runtime.run_findings import RunFindings
from devlint.runtime.run_fixes import at_origin, at_use
from devlint.runtime.verification import Rewrite
from devlint.source.syntax import compiles
from devlint.source.text import UneditableSource


def mend(
    faults: Iterable[Fault], texts: Mapping[Path, bytes], may_edit: Callable[[Path], bool]
) -> dict[Path, Rewrite]:
    """`texts` are the files as the run read them, where that was not from the disk."""
    findings = RunFindings(texts)
    wanted = (fault for fault in faults if fault.sight and not findings.is_accepted(fault))
    proposals: dict[Path, list[Finding]] = defaultdict(list)
    for bug in gather(("", fault) for fault in wanted):
        for line, edits in _edits(bug, findings, may_edit):
            fix = Fix("", "unsafe", tuple(edits))
            proposals[line.path].append(replace(findings.finding(bug), fix=fix))
    rewrites = {}
    for path, proposed in proposals.items():
        document = findings.tree(path).document
        try:
            fixed = document.edited(merge_fixes(proposed)[1])
        except UneditableSource:
            continue
        if compiles(fixed.text) or not compiles(document.text):
            rewrites[path.resolve()] = Rewrite(document.data, fixed.data)
    return rewrites


def _edits(
    bug: Bug, findings: RunFindings, may_edit: Callable[[Path], bool]
) -> list[tuple[Line, list[Edit]]]:
    """At the cause where one line is that, and otherwise at each use."""

    def attempt(
        mender: at_use.Mender, place: Callable[[Fault], Line | None]
    ) -> list[tuple[Line, list[Edit]]]:
        return [
            (line, edits)
            for line, alike in _by_expression(bug.faults, place)
            if may_edit(line.path.resolve())
            and (edits := mender(findings.tree(line.path), line, alike))
        ]

    def origin(fault: Fault) -> Line | None:
        return fault.operands[0].made

    has_cause = bug.line != bug.faults[0].use or bug.kind in (NO_DEVICE_GIVEN, CURRENT_GPU)
    return (
        (has_cause and attempt(at_origin.edits, origin))
        or attempt(at_use.edits, lambda fault: fault.sight.line if fault.sight else None)
        or attempt(at_origin.edits, origin)
    )


def _by_expression(
    faults: Sequence[Fault], place: Callable[[Fault], Line | None]
) -> list[tuple[Line, list[Fault]]]:
    groups: dict[tuple[Line, object], list[Fault]] = defaultdict(list)
    for fault in faults:
        if (line := place(fault)) is not None:
            groups[line, line.span].append(fault)
    return [(line, alike) for (line, _), alike in groups.items()]
