"""One line for each finding."""

from __future__ import annotations

from collections.abc import Sequence

from devlint.output.entries import Entry, place
from devlint.output.style import Style, printable


def render(entries: Sequence[Entry], style: Style) -> str:
    return "".join(headline(entry, style) + "\n" for entry in entries)


def headline(entry: Entry, style: Style) -> str:
    finding = entry.finding
    where = style.paint("strong", printable(place(finding)))
    what = style.paint(finding.severity, f"{finding.severity} {finding.code}")
    marker = f"[{style.paint('good', '*')}] " if entry.is_fixable else ""
    return f"{where}: {what} {marker}{printable(finding.message)}"
