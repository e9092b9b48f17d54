"""Reads `# noqa` and `# devlint: ignore[...]` comments, and builds edits that remove them."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal

from devlint.findings import Edit, Finding
from devlint.source.lexical import marks
from devlint.source.text import Lines

Style = Literal["noqa", "devlint"]

_MENTION = re.compile(r"#[ \t]*(?:noqa|devlint)", re.IGNORECASE)
_DIRECTIVE = re.compile(
    r"#[ \t]*(?:"
    r"(?i:noqa)\b(?:[ \t]*:[ \t]*(?P<codes>[A-Z]+[0-9]*\b(?:[ \t,]+[A-Z]+[0-9]+\b)*)|(?![ \t]*:))"
    r"|devlint[ \t]*:[ \t]*ignore[ \t]*\[(?P<rules>[^\]#]*)\]"
    r")"
)
_PRAGMA = re.compile(r"(?i:noqa)|\w+[ \t]*:")
_WORD = re.compile(r"[^ \t,]+")


@dataclass(frozen=True)
class Selector:
    """A code, a prefix of codes or a rule's name, as written in a comment."""

    text: str
    column: int

    def matches(self, code: str, name: str) -> bool:
        return self.text == name or (len(self.text) >= 3 and code.startswith(self.text))


@dataclass(frozen=True)
class Suppression:
    style: Style
    line: int
    column: int
    end_column: int
    first_line: int
    """As in flake8, a comment also covers the string or backslashes that lead to its line."""
    selectors: tuple[Selector, ...] | None
    """None for a bare `noqa`, which covers every rule."""

    def covers(self, finding: Finding) -> bool:
        return self.selectors is None or any(
            selector.matches(finding.code, finding.rule) for selector in self.selectors
        )

    def removal(self, unwanted: Collection[Selector], line: str) -> Edit:
        """The edit that takes `unwanted` out of this comment, or the comment out of its line."""
        selectors = self.selectors or ()
        if kept := [selector.text for selector in selectors if selector not in unwanted]:
            end = selectors[-1].column + len(selectors[-1].text)
            return Edit(self.line, selectors[0].column, self.line, end, ", ".join(kept))
        before, after = line[: self.column - 1], line[self.end_column - 1 :]
        if reason := after.lstrip(" \t,"):
            # Whatever else the comment says stays a comment, and must not become a directive.
            opener = "" if reason[0] == "#" else "# - " if _PRAGMA.match(reason) else "# "
            return Edit(self.line, self.column, self.line, len(line) - len(reason) + 1, opener)
        if before.strip() or self.first_line < self.line:
            return Edit(self.line, len(before.rstrip()) + 1, self.line, len(line) + 1, "")
        return Edit(self.line, 1, self.line + 1, 1, "")


def may_hold_suppressions(text: str) -> bool:
    """A quick test that spares most files the search for real comments."""
    return "devlint" in text or ("GPU" in text and bool(re.search(r"(?i:noqa)[^\n]*GPU", text)))


def find_suppressions(lines: Lines) -> list[Suppression]:
    text = lines.text
    if not _MENTION.search(text):
        return []
    found: list[Suppression] = []
    run_start = 0
    for kind, start, end in marks(text):
        if kind in ("break", "end"):
            run_start = end
        elif kind == "comment" and _MENTION.search(text, start, end):
            line, column = lines.position(start)
            found += _directives(lines[line], line, column, lines.position(run_start)[0])
    return found


def _directives(text: str, line: int, column: int, first_line: int) -> Iterator[Suppression]:
    for found in _DIRECTIVE.finditer(text, column - 1):
        style: Style = "noqa" if found["rules"] is None else "devlint"
        group = "codes" if style == "noqa" else "rules"
        selectors = None
        if found[group] is not None:
            words = _WORD.finditer(text, *found.span(group))
            selectors = tuple(Selector(word[0], word.start() + 1) for word in words)
        yield Suppression(style, line, found.start() + 1, found.end() + 1, first_line, selectors)
