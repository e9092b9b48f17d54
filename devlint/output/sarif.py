"""SARIF 2.1.0, with the fields that GitHub code scanning requires."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from devlint import __version__
from devlint.catalogue import Rule, all_rules
from devlint.findings import Fix, Related
from devlint.output.entries import Entry, fingerprints, in_cell, shown_path
from devlint.output.rule_page import rule_page
from devlint.output.style import Style

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LONGEST_DESCRIPTION = 1024


def render(entries: Sequence[Entry], style: Style) -> str:
    driver = {"name": "devlint", "version": __version__, "rules": list(map(_rule, all_rules()))}
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "results": list(map(_result, entries, fingerprints(entries))),
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(rule: Rule) -> dict[str, object]:
    first_paragraph = " ".join(rule.explanation.strip().split("\n\n")[0].split())
    return {
        "id": rule.code,
        "name": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": first_paragraph[:_LONGEST_DESCRIPTION]},
        "help": {"text": rule.explanation.strip(), "markdown": rule_page(rule)},
    }


def _result(entry: Entry, fingerprint: str) -> dict[str, object]:
    finding = entry.finding
    result: dict[str, object] = {
        "ruleId": finding.code,
        "level": finding.severity,
        "message": _message(entry.message_with_cell()),
        "locations": [_location(finding.path, _region(*entry.span_in_file()))],
        "partialFingerprints": {"devlint/v1": fingerprint},
    }
    if finding.related:
        result["relatedLocations"] = [_related(*each) for each in enumerate(finding.related, 1)]
    if finding.fix is not None and entry.is_fixable and finding.cell is None:
        result["fixes"] = [_fix(finding.path, finding.fix)]
    return result


def _related(number: int, related: Related) -> dict[str, object]:
    line, column = (related.line, related.column) if related.cell is None else (1, 1)
    return {
        "id": number,
        "message": _message(in_cell(related) + related.message),
        **_location(related.path, {"startLine": line, "startColumn": column}),
    }


def _fix(path: Path, fix: Fix) -> dict[str, object]:
    replacements = [
        {
            "deletedRegion": _region(edit.line, edit.column, edit.end_line, edit.end_column),
            "insertedContent": {"text": edit.text},
        }
        for edit in fix.edits
    ]
    return {
        "description": _message(fix.title),
        "artifactChanges": [{"artifactLocation": _artifact(path), "replacements": replacements}],
    }


def _message(text: str) -> dict[str, str]:
    """Escape what SARIF would read as a placeholder, `{0}`, or as a link, `[text](target)`."""
    text = re.sub(r"[{}]", r"\g<0>\g<0>", text)
    return {"text": re.sub(r"[\[\]]", r"\\\g<0>", text) if "](" in text else text}


def _location(path: Path, region: dict[str, int]) -> dict[str, object]:
    return {"physicalLocation": {"artifactLocation": _artifact(path), "region": region}}


def _artifact(path: Path) -> dict[str, str]:
    # Code scanning matches results to the repository's files, not to links to them.
    return {"uri": quote(os.fsencode(shown_path(Path(os.path.realpath(path)))))}


def _region(line: int, column: int, end_line: int, end_column: int) -> dict[str, int]:
    return {"startLine": line, "startColumn": column, "endLine": end_line, "endColumn": end_column}
