"""A finding together with what the output formats need to show it."""

from __future__ import annotations

import hashlib
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from devlint.driver.baseline import identities
from devlint.driver.checker import Checked
from devlint.driver.fixing import is_applicable
from devlint.findings import Finding, Related


@dataclass(frozen=True)
class Entry:
    finding: Finding
    """With the positions that the user sees."""
    path: str
    checked: Checked
    index: int

    @property
    def is_fixable(self) -> bool:
        """Whether `--fix` would act on it under the present settings."""
        return is_applicable(self.finding, unsafe=self.checked.target.settings.unsafe_fixes)

    def source_line(self) -> str | None:
        document = self.checked.document
        return document.shown_line(self.checked.findings[self.index].line) if document else None

    def span_in_file(self) -> tuple[int, int, int, int]:
        """For tools that know no cells, and would point at an unrelated line of the JSON."""
        finding = self.finding
        if finding.cell is not None:
            return 1, 1, 1, 2
        return finding.line, finding.column, finding.end_line, finding.end_column

    def message_with_cell(self) -> str:
        return in_cell(self.finding) + self.finding.message


def entries_of(results: Iterable[Checked]) -> list[Entry]:
    return [
        Entry(finding, shown_path(finding.path), checked, index)
        for checked in results
        for index, finding in enumerate(checked.located())
    ]


def shown_path(path: Path) -> str:
    """Relative to the working directory, with forward slashes."""
    try:
        return os.path.relpath(path).replace(os.sep, "/")
    except ValueError:  # On another drive.
        return path.as_posix()


def place(where: Finding | Related) -> str:
    cell = "" if where.cell is None else f"cell {where.cell}:"
    return f"{shown_path(where.path)}:{cell}{where.line}:{where.column}"


def in_cell(where: Finding | Related) -> str:
    return "" if where.cell is None else f"cell {where.cell}, line {where.line}: "


def fingerprints(entries: Sequence[Entry]) -> list[str]:
    """A value for each entry that is unique in the run and survives moved lines."""
    seen: Counter[tuple[str, ...]] = Counter()
    values = []
    for path, group in groupby(entries, key=lambda entry: entry.path):
        checked = next(group).checked
        for identity in identities(checked.document, checked.findings):
            key = (path, *identity)
            seen[key] += 1
            values.append(hashlib.sha256(ascii((*key, seen[key])).encode()).hexdigest()[:32])
    return values
