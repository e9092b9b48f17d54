"""Triage: where a file's outermost functions and long tables are, found without parsing it.

This decides only what is parsed when. Whatever looks unusual stays in the skeleton.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

_LONG_TABLE = 800
_PROSE = re.compile(
    r"#[^\n]*"
    r'|"""[^"\\]*(?:(?:\\.|"(?!""))[^"\\]*)*"""|"[^"\\\n]*(?:\\.[^"\\\n]*)*"'
    r"|'''[^'\\]*(?:(?:\\.|'(?!''))[^'\\]*)*'''|'[^'\\\n]*(?:\\.[^'\\\n]*)*'",
    re.DOTALL,
)
_START = re.compile(r"\n([ \t]*)(?:(?:async +)?def +(\w+) *\(|(\w+)(?: *:[^=\n(]+)? *= *[(\[{\w])")
_BRACKET = re.compile(r"[()]")
_MATTERS = re.compile(r"(?i)cuda|gpu|cpu|device|torch\b|nn\.|rank|lambda|:=")


class Piece(NamedTuple):
    """Whole lines that can be left out of the skeleton."""

    start: int
    end: int
    indent: str
    name: str
    is_function: bool


class Outline:
    def __init__(self, text: str) -> None:
        self._text = text
        code: list[str] = []
        bare, done = ["\n"], 0
        for found in _PROSE.finditer(text):
            start, end = found.span()
            is_comment = text[start] == "#"
            between, filler = text[done:start], " " if is_comment else "_"
            bare += between, filler * (end - start)
            code += between, " " * (end - start) if is_comment or _is_prose(found[0]) else found[0]
            done = end
        # One character longer than the text, so that every line follows a line end.
        self._bare = "".join(bare) + text[done:]
        self._code = "".join(code) + text[done:]

    def code(self, start: int = 0, end: int | None = None) -> str:
        """A part of the text less its comments and docstrings, for triage to search."""
        return re.sub(r"         +", " ", self._code[start:end])

    def pieces(self) -> Iterator[Piece]:
        bare, position = self._bare, 0
        if "\f" in bare or ("\n\t" in bare and "\n " in bare) or '"' in bare or "'" in bare:
            return  # Indents cannot be compared by length, or a string was misread.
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
                yield Piece(start, end, indent, found[2], True)
            elif found[3] and end - start > _LONG_TABLE and self._is_plain_table(found, end):
                yield Piece(start, end, indent, found[3], False)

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
        return len(self._text)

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

    def _is_plain_table(self, assignment: re.Match[str], end: int) -> bool:
        """Whether an assignment has one target, is alone on its lines and names no device."""
        start = assignment.start()
        is_compound = assignment[3] in ("else", "try", "finally", "except")
        return not (
            is_compound
            or re.search(r";|^\s*\w+ *= *\w+ *=", self._bare[start:end])
            or _MATTERS.search(self._text, start, end)
        )


def _is_prose(string: str) -> bool:
    """Whether a literal is too long to name a device, and holds no f-string's fields."""
    return len(string) > 80 and "{" not in string
