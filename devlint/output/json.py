"""One JSON array, with everything that is known about each finding."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence

from devlint.findings import Edit, Fix, Related
from devlint.output.entries import Entry, shown_path
from devlint.output.style import Style


def render(entries: Sequence[Entry], style: Style) -> str:
    return array(map(_finding, entries))


def array(items: Iterable[object]) -> str:
    """An item a line, which suits `grep` and is far quicker to write than indented JSON."""
    lines = ",\n".join(f"  {json.dumps(item)}" for item in items)
    return f"[\n{lines}\n]\n" if lines else "[]\n"


def _finding(entry: Entry) -> dict[str, object]:
    finding = entry.finding
    return {
        "path": entry.path,
        "cell": finding.cell,
        "line": finding.line,
        "column": finding.column,
        "end_line": finding.end_line,
        "end_column": finding.end_column,
        "code": finding.code,
        "rule": finding.rule,
        "severity": finding.severity,
        "message": finding.message,
        "related": [_related(related) for related in finding.related],
        "fix": finding.fix and _fix(finding.fix),
    }


def _related(related: Related) -> dict[str, object]:
    return {
        "path": shown_path(related.path),
        **_cell(related),
        "line": related.line,
        "column": related.column,
        "message": related.message,
    }


def _fix(fix: Fix) -> dict[str, object]:
    edits = [
        {
            **_cell(edit),
            "line": edit.line,
            "column": edit.column,
            "end_line": edit.end_line,
            "end_column": edit.end_column,
            "text": edit.text,
        }
        for edit in fix.edits
    ]
    return {"title": fix.title, "safety": fix.safety, "edits": edits}


def _cell(where: Related | Edit) -> dict[str, int]:
    return {} if where.cell is None else {"cell": where.cell}
