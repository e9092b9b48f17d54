"""Between devlint's lines and columns and the protocol's, in the encoding that was agreed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate

from lsprotocol import types
from pygls.workspace import PositionCodec

from devlint.findings import Edit
from devlint.source.text import LINE_END

_AFTER_A_LINE = re.compile(r"(?<=\n)|(?<=\r)(?!\n)")
_BOM = "\ufeff"


class Positions:
    """For one text as the editor has it. pygls would also end a line at a form feed or U+2028."""

    def __init__(self, text: str, codec: PositionCodec) -> None:
        self._text = text
        self._codec = codec

    @cached_property
    def _lines(self) -> list[str]:
        return _AFTER_A_LINE.split(self._text)

    def position(self, line: int, column: int) -> types.Position:
        if line > len(self._lines):
            line, column = len(self._lines), len(self._lines[-1]) + 1
        before = self._lines[line - 1].rstrip("\r\n")[: column - 1 + self._hidden(line)]
        return types.Position(line - 1, self._codec.client_num_units(before))

    def range(self, line: int, column: int, end_line: int, end_column: int) -> types.Range:
        return types.Range(self.position(line, column), self.position(end_line, end_column))

    def line_and_column(self, position: types.Position) -> tuple[int, int]:
        line = position.line + 1
        return line, self._characters_before(position) + 1 - self._hidden(line)

    def offset(self, position: types.Position) -> int:
        return sum(map(len, self._lines[: position.line])) + self._characters_before(position)

    def text_edit(self, edit: Edit) -> types.TextEdit:
        # As under `--fix`, new lines end like the line they are put at.
        ends = LINE_END.findall("".join(self._lines[: edit.line])) or ["\n"]
        where = self.range(edit.line, edit.column, edit.end_line, edit.end_column)
        return types.TextEdit(where, edit.text.replace("\n", ends[-1]))

    def edits_to(self, wanted: str) -> Iterator[types.TextEdit]:
        """Only the lines that differ, so that the cursor, folds and marks stay."""
        lines = _AFTER_A_LINE.split(wanted.removeprefix(_BOM))
        present = _AFTER_A_LINE.split(self._text.removeprefix(_BOM))
        for kind, start, end, first, last in SequenceMatcher(None, present, lines).get_opcodes():
            if kind != "equal":
                where = self.range(start + 1, 1, end + 1, 1)
                yield types.TextEdit(where, "".join(lines[first:last]))

    def _characters_before(self, position: types.Position) -> int:
        line = "".join(self._lines[position.line : position.line + 1]).rstrip("\r\n")
        units = accumulate(map(self._codec.client_num_units, line))
        return sum(end <= position.character for end in units)

    def _hidden(self, line: int) -> int:
        """devlint does not count a byte order mark, and an editor that sends one does."""
        return int(line == 1 and self._text.startswith(_BOM))
