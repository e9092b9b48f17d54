"""Workflow commands that GitHub Actions turns into annotations."""

from __future__ import annotations

from collections.abc import Sequence

from devlint.output.entries import Entry, place
from devlint.output.style import Style, printable

_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def render(entries: Sequence[Entry], style: Style) -> str:
    return "".join(map(_command, entries))


def _command(entry: Entry) -> str:
    finding = entry.finding
    line, column, end_line, end_column = entry.span_in_file()
    properties = {
        "title": f"devlint {finding.code} ({finding.rule})",
        "file": entry.path,
        "line": line,
        "endLine": end_line,
    }
    # GitHub takes columns only for a range within one line.
    if line == end_line:
        properties |= {"col": column, "endColumn": end_column}
    # Few annotations are displayed, and the log shows only the message, so it names the place.
    message = [f"{place(finding)}: {finding.code} {finding.message}"]
    message += (f"note: {place(related)} {related.message}" for related in finding.related)
    head = ",".join(f"{key}={str(v).translate(_IN_PROPERTY)}" for key, v in properties.items())
    body = "\n".join(map(printable, message)).translate(_IN_MESSAGE)
    return f"::{finding.severity} {printable(head)}::{body}\n"
