"""A GitLab Code Quality report."""

from __future__ import annotations

from collections.abc import Sequence

from devlint.output.entries import Entry, fingerprints
from devlint.output.json import array
from devlint.output.style import Style

_SEVERITIES = {"error": "major", "warning": "minor"}


def render(entries: Sequence[Entry], style: Style) -> str:
    return array(map(_issue, entries, fingerprints(entries)))


def _issue(entry: Entry, fingerprint: str) -> dict[str, object]:
    line, _, end_line, _ = entry.span_in_file()
    return {
        "description": f"{entry.finding.code} {entry.message_with_cell()}",
        "check_name": entry.finding.code,
        "fingerprint": fingerprint,
        "severity": _SEVERITIES[entry.finding.severity],
        "location": {"path": entry.path, "lines": {"begin": line, "end": end_line}},
    }
