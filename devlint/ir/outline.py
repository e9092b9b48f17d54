"""Triage: where a file's outermost functions and long tables are, found without parsing it.

This decides only what is parsed when. Whatever looks unusual stays in the skeleton.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from devlint.ir.reads import SKELETON
from devlint.ir.searching import alternatives, occurs

STUB = "__devlint_cut_"
_LONG_TABLE = 600
PROSE = re.compile(
    r"#[^\n]*"
    r'|"""[^"\\]*(?:(?:\\.|"(?!""))[^"\\]*)*"""|"[^"\\\n]*(?:\\.[^"\\\n]*)*"'
    r"|'''[^'\\]*(?:(?:\\.|'(?!''))[^'\\]*)*'''|'[^'\\\n]*(?:\\.[^'\\\n]*)*'",
    re.DOTALL,
)
_START = re.compile(r"\n([ \t]*)(?:(?:async +)?def +(\w+) *\(|(\w+)(?: *:[^=\n(]+)? *= *[(\[{\w])")
_LINE_OF_CODE = re.compile(r"\n[^\S\n]*\S")
_BRACKET = re.compile(r"[()]")
_MATTERS = r"cuda|gpu|cpu|device|torch\b|nn\.|rank|lambda|:="


class Cut(NamedTuple):
    """Whole lines that can be left out of the skeleton."""

    start: int
    end: int
    indent: str
    name: str
    is_function: bool


class Anchor(NamedTuple):
    """A place, told in a way that comments, blank lines and edits to other parts do not alter."""

    part: str
    line: int
    """Among those of the part that hold code, from 0."""
    column: int


def without_comments(code: str) -> str:
    if "#" not in code:
        return code
    return PROSE.sub(lambda found: "" if found[0][0] == "#" else found[0], code)


class Outline:
    def __init__(self, text: str, *, triage: bool = True) -> None:
        self.text = text
        code: list[str] = []
        bare, done = ["\n"], 0
        for found in PROSE.finditer(text):
            start, end = found.span()
            is_comment = text[start] == "#"
            between, filler = text[done:start], " " if is_comment else "_"
            bare += between, filler * (end - start)
            code += between, " " * (end - start) if is_comment or _is_prose(found[0]) else found[0]
            done = end
        # One character longer than the text, so that every line follows a line end.
        self._bare = "".join(bare) + text[done:]
        self.code = "".join(code) + text[done:]
        """The text with spaces for its comments and docstrings, for triage to search."""
        self.is_understood = triage and not (
            # Indents cannot be compared by length, or a string was misread.
            any(map(self._bare.__contains__, "\f\"'"))
            or ("\n\t" in self._bare and "\n " in self._bare)
        )

    @cached_property
    def cuts(self) -> list[Cut]:
        return list(self._find_cuts()) if self.is_understood else []

    @cached_property
    def _cut_ends(self) -> list[int]:
        return [cut.end for cut in self.cuts]

    def skeleton(self) -> tuple[str, list[tuple[int, int]]]:
        """The text with a stub for each cut, and pairs of an offset in it and one in the file."""
        parts: list[str] = []
        pieces = [(0, 0)]
        size = done = 0
        for number, cut in enumerate(self.cuts):
            stub = f"def {cut.name}():{STUB}{number}" if cut.is_function else f"{cut.name}=..."
            stub = f"{cut.indent}{stub}\n"
            parts += self.text[done : cut.start], stub
            size += cut.start - done + len(stub)
            done = cut.end
            pieces.append((size, done))
        return "".join(parts) + self.text[done:], pieces

    def text_of(self, part: str) -> str:
        """Empty if there is no such part."""
        if part == SKELETON:
            return self.skeleton()[0]
        return "".join(self.text[start:end] for start, end in self._ranges(part))

    def cuts_with(self, pattern: str) -> frozenset[int]:
        """The numbers of the cuts whose code matches."""
        cuts, code, found = self.cuts, self.code, set()
        for each in alternatives(pattern, code) if cuts else ():
            position = cuts[0].start
            while position < cuts[-1].end and (hit := each.search(code, position, cuts[-1].end)):
                number = min(bisect_right(self._cut_ends, hit.start()), len(cuts) - 1)
                start, position = cuts[number][:2]
                is_inside = start <= hit.start() and hit.end() <= position
                if is_inside or each.search(code, start, position):
                    found.add(number)
        return frozenset(found)

    def anchor(self, offset: int) -> Anchor:
        number = bisect_right(self._cut_ends, offset)
        is_cut = number < len(self.cuts) and self.cuts[number].start <= offset
        part = str(number) if is_cut else SKELETON
        starts = self._lines(part)
        line = bisect_right(starts, offset) - 1
        return Anchor(part, line, offset - starts[line])

    def offset(self, anchor: Anchor) -> int:
        return self._lines(anchor.part)[anchor.line] + anchor.column

    def _ranges(self, part: str) -> list[tuple[int, int]]:
        if part != SKELETON:
            return [cut[:2] for cut in self.cuts[int(part) : int(part) + 1]]
        starts = [*(cut.start for cut in self.cuts), len(self.text)]
        return list(zip([0, *self._cut_ends], starts, strict=True))

    def _lines(self, part: str) -> list[int]:
        return [
            line.start()
            for start, end in self._ranges(part)
            for line in _LINE_OF_CODE.finditer(self._bare, start, end + 1)
        ]

    def _find_cuts(self) -> Iterator[Cut]:
        bare, position = self._bare, 0
        checked = depth = 0
        while found := _START.search(bare, position):
            start, indent, position = found.start(), found[1], found.end()
            depth += self._depth(checked, start)
            checked = start
            if depth or bare[start - 1 : start] == "\\":
                continue
            end = self._end(start, indent)
            position = checked = end
            if found[2] and not self._runs_code_on_import(found.end()):
                yield Cut(start, end, indent, found[2], True)
            elif found[3] and self._is_long(start, end) and self._is_plain_table(found, end):
                yield Cut(start, end, indent, found[3], False)

    def _depth(self, start: int, end: int) -> int:
        part = self._bare[start:end]
        return sum(map(part.count, "([{")) - sum(map(part.count, ")]}"))

    def _end(self, start: int, indent: str) -> int:
        """The offset in the text at which the statement after the one at `start` begins."""
        bare = self._bare
        not_deeper = re.compile(rf"\n[ \t]{{0,{len(indent)}}}\S")
        depth = 0
        for found in not_deeper.finditer(bare, start + 1):
            depth += self._depth(start, found.start())
            start = found.start()
            if not depth and bare[start - 1] != "\\":
                return start
        return len(self.text)

    def _runs_code_on_import(self, position: int) -> bool:
        """Whether the parameters that begin at `position` may hold a call."""
        bare = self._bare
        while (found := _BRACKET.search(bare, position)) and found[0] == "(":
            if bare[found.start() - 1] not in "= ([," or bare[found.end()] == "(":
                return True
            closing = _BRACKET.search(bare, found.end())
            if closing is None or closing[0] == "(":
                return True
            position = closing.end()
        return False

    def _is_long(self, start: int, end: int) -> bool:
        """By its code alone, so that a comment does not change what is cut."""
        return (
            end - start > _LONG_TABLE and len("".join(self._bare[start:end].split())) > _LONG_TABLE
        )

    def _is_plain_table(self, assignment: re.Match[str], end: int) -> bool:
        """Whether an assignment has one target, is alone on its lines and names no device."""
        start = assignment.start()
        is_compound = assignment[3] in ("else", "try", "finally", "except")
        return not (
            is_compound
            or re.search(r";|^\s*\w+ *= *\w+ *=", self._bare[start:end])
            or occurs(_MATTERS, without_comments(self.text[start:end]).lower())
        )


def _is_prose(string: str) -> bool:
    """Whether a literal is too long to name a device, and holds no f-string's fields."""
    return len(string) > 80 and "{" not in string
