"""Chooses fixes that can be made together."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections.abc import Iterable, Sequence
from itertools import pairwise

from devlint.findings import Edit, Finding

_Range = tuple[tuple[int, int], tuple[int, int]]


def merge_fixes(findings: Iterable[Finding]) -> tuple[list[Finding], list[Edit]]:
    """The findings whose fixes fit together, first come first served, and their edits.

    An edit that several fixes share is made once. A fix that overlaps or touches an earlier one is
    left out whole, for a later pass to work out afresh.
    """
    chosen = []
    edits: dict[Edit, None] = {}
    taken: list[_Range] = []
    fits: dict[int, bool] = {}
    for finding in findings:
        if finding.fix is None:
            continue
        if id(finding.fix) not in fits:
            new = [edit for edit in dict.fromkeys(finding.fix.edits) if edit not in edits]
            ranges = sorted(map(_range, new))
            fits[id(finding.fix)] = all(
                first[1] <= second[0] for first, second in pairwise(ranges)
            ) and not any(_touches(taken, each) for each in ranges)
            if fits[id(finding.fix)]:
                edits.update(dict.fromkeys(new))
                for each in ranges:
                    insort(taken, each)
        if fits[id(finding.fix)]:
            chosen.append(finding)
    return chosen, list(edits)


def _range(edit: Edit) -> _Range:
    return (edit.line, edit.column), (edit.end_line, edit.end_column)


def _touches(taken: Sequence[_Range], new: _Range) -> bool:
    index = bisect_left(taken, new)
    return (index > 0 and taken[index - 1][1] >= new[0]) or (
        index < len(taken) and taken[index][0] <= new[1]
    )
