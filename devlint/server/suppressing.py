"""The edit that suppresses a finding."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import replace
from functools import cached_property

from devlint.catalogue import all_rules
from devlint.findings import Edit, Finding, Fix
from devlint.source.document import Document
from devlint.source.lexical import Mark, marks
from devlint.source.suppressions import Selector, find_suppressions
from devlint.source.syntax import parses


class Suppressor:
    def __init__(self, document: Document) -> None:
        self._document = document

    def fix_for(self, finding: Finding) -> Fix | None:
        """Takes the positions of `document.text`, and gives those that the user sees."""
        # An unreadable file and an idle comment are to be mended, not hidden.
        if any(rule.duty for rule in all_rules() if rule.code == finding.code):
            return None
        lines, ends = self._document.lines, self._line_ends
        start = lines.offset(finding.line, 1)
        kind, end, _ = ends[bisect_left(ends, start, key=lambda mark: mark[1])]
        edit = self._comment(lines.position(end)[0], finding.code)
        # Before Python 3.12, an f-string's field that runs over several lines takes no comment.
        breaks_it = kind == "break" and not parses(lines.edited([edit])) and parses(lines.text)
        if breaks_it or not self._document.can_edit(edit):
            return None
        fix = Fix(f"suppress {finding.code} on this line", "safe", (edit,))
        return self._document.locate(replace(finding, fix=fix)).fix

    @cached_property
    def _line_ends(self) -> list[Mark]:
        """Not those in a string or after a backslash: a comment covers them from where they end."""
        text = self._document.text
        ends = (mark for mark in marks(text) if mark[0] in ("break", "end"))
        return [*ends, ("end", len(text), len(text))]

    @cached_property
    def _last_selectors(self) -> dict[int, Selector]:
        """By line, in its first comment with a list: flake8 reads no second `noqa`."""
        comments = reversed(find_suppressions(self._document.lines))
        return {each.line: each.selectors[-1] for each in comments if each.selectors}

    def _comment(self, line: int, code: str) -> Edit:
        if last := self._last_selectors.get(line):
            column = last.column + len(last.text)
            return Edit(line, column, line, column, f", {code}")
        text = self._document.lines[line]
        return Edit(line, len(text.rstrip(" \t")) + 1, line, len(text) + 1, f"  # noqa: {code}")
