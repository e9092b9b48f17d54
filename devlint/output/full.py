"""Each finding with its source line, its evidence and its fix."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator, Sequence

from devlint.output.concise import headline
from devlint.output.entries import Entry, place
from devlint.output.style import Style, printable

_CONTEXT = 100
"""Characters shown on each side of a finding's start; a generated line can be megabytes long."""


def render(entries: Sequence[Entry], style: Style) -> str:
    return "".join(
        headline(entry, style) + "".join(f"\n    {line}" for line in _body(entry, style)) + "\n\n"
        for entry in entries
    )


def _body(entry: Entry, style: Style) -> Iterator[str]:
    finding = entry.finding
    if source := entry.source_line():
        yield from _excerpt(entry, source, style)
    for related in finding.related:
        where = place(related).rpartition(":")[0]
        yield f"{style.paint('strong', 'note:')} {printable(f'{where} {related.message}')}"
    if finding.fix is not None:
        label = "fix:" if finding.fix.safety == "safe" else "unsafe fix:"
        yield f"{style.paint('good', label)} {printable(finding.fix.title)}"


def _excerpt(entry: Entry, source: str, style: Style) -> Iterator[str]:
    finding = entry.finding
    start = finding.column - 1
    end = finding.end_column - 1 if finding.end_line == finding.line else len(source.rstrip())
    first, last = max(start - _CONTEXT, 0), start + _CONTEXT
    before = "..." * (first > 0) + _visible(source[first:start])
    marked = _visible(source[start : min(end, last)])
    after = _visible(source[max(start, end) : last]) + "..." * (len(source) > last)
    carets = style.paint(finding.severity, "^" * max(_width(marked), 1))
    number = str(finding.line)
    yield f"{style.paint('gutter', f'{number} |')} {before}{marked}{after}".rstrip()
    yield f"{style.paint('gutter', ' ' * len(number) + ' |')} {' ' * _width(before)}{carets}"


def _visible(text: str) -> str:
    return printable(text.replace("\t", "    ").replace("\f", ""))


def _width(text: str) -> int:
    """How many cells of a terminal the text takes."""
    return sum(
        2 if unicodedata.east_asian_width(character) in "WF" else 1
        for character in text
        if not unicodedata.combining(character)
    )
