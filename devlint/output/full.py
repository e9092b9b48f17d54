"""Each finding with its source line, its evidence and its fix."""

from __future__ import annotations

import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from devlint.findings import Finding
from devlint.output.concise import headline
from devlint.output.entries import Entry, place
from devlint.output.style import Style, printable

_CONTEXT = 100
"""Characters shown on each side of a finding's start; a generated line can be megabytes long."""


def render(entries: Sequence[Entry], style: Style) -> str:
    alike: dict[Hashable, list[Entry]] = defaultdict(list)
    for number, entry in enumerate(entries):
        alike[_sameness(entry.finding) if entry.finding.severity == "warning" else number].append(
            entry
        )
    return "".join(
        headline(first, style)
        + "".join(f"\n    {line}" for line in (*_body(first, style), *_repeats(others, style)))
        + "\n\n"
        for first, *others in alike.values()
    )


def _sameness(warning: Finding) -> Hashable:
    """All that is shown of a finding, but for its place."""
    fix = warning.fix and (warning.fix.title, warning.fix.safety)
    return warning.path, warning.code, warning.message, warning.related, fix


def _repeats(others: Sequence[Entry], style: Style) -> Iterator[str]:
    findings = (entry.finding for entry in others)
    lines = dict.fromkeys(f"cell {f.cell}:{f.line}" if f.cell else str(f.line) for f in findings)
    if lines:
        label = "also on line:" if len(lines) == 1 else "also on lines:"
        yield f"{style.paint('strong', label)} {', '.join(lines)}"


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
