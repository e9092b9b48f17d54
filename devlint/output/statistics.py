"""`--statistics`: how many findings each rule has, the most frequent first."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from devlint.output.entries import Entry
from devlint.output.json import array
from devlint.output.style import Style


class _Row(NamedTuple):
    code: str
    rule: str
    errors: int
    warnings: int
    fixable: int


def as_json(entries: Sequence[Entry]) -> str:
    return array({**row._asdict(), "count": row.errors + row.warnings} for row in _rows(entries))


def as_table(entries: Sequence[Entry], style: Style) -> str:
    lines = [
        f"{row.errors + row.warnings:5}  {row.errors:6}  {row.fixable:7}  {row.code} {row.rule}\n"
        for row in _rows(entries)
    ]
    heading = style.paint("strong", "count  errors  fixable  rule") + "\n"
    return "".join([heading, *lines]) if lines else ""


def _rows(entries: Sequence[Entry]) -> list[_Row]:
    by_rule = defaultdict(list)
    for entry in entries:
        by_rule[entry.finding.code, entry.finding.rule].append(entry)
    rows = []
    for (code, rule), group in by_rule.items():
        errors = sum(entry.finding.severity == "error" for entry in group)
        fixable = sum(entry.is_fixable for entry in group)
        rows.append(_Row(code, rule, errors, len(group) - errors, fixable))
    return sorted(rows, key=lambda row: (-row.errors - row.warnings, row.code))
