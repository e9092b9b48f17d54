"""A text parsed by libcst, and the offsets of its nodes. It does not know its place in a file."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cached_property
from itertools import accumulate

import libcst as cst
from libcst.metadata import CodePosition, CodeRange, MetadataWrapper, PositionProvider

from devlint.ir.refusals import refused_statements
from devlint.source.limits import MAX_CHAIN, check_nesting
from devlint.source.respelling import respelled
from devlint.source.text import splice

_BLANK = re.compile(r"[\s\\]+")


class Unparsable(Exception):
    def __init__(self, cause: str, offset: int) -> None:
        super().__init__(f"libcst cannot parse this: {cause}")
        self.offset = offset


def line_starts(text: str) -> list[int]:
    return [0, *accumulate(len(line) + 1 for line in text.split("\n"))]


class Tree:
    def __init__(self, text: str) -> None:
        """Raises Unparsable, or UnreadableSource if the text is beyond the limits."""
        self._text = text
        self.gaps: dict[tuple[int, int], str] = {}
        """The statements that had to be replaced, each with the cause."""
        if len(text) > 2 * MAX_CHAIN:
            check_nesting(text)
        self.root = self._parse()

    def _parse(self) -> cst.Module:
        try:
            return cst.parse_module(self._text)
        except (cst.ParserSyntaxError, cst.CSTLogicError, cst.CSTValidationError) as problem:
            simpler = respelled(self._text)
            if simpler == self._text:
                simpler = self._without_refused_statements()
            if simpler == self._text:
                raise self._refusal(problem) from None
            self._text = simpler
            return self._parse()

    def _without_refused_statements(self) -> str:
        refused = refused_statements(self._text)
        for start, end, cause, _ in refused:
            # libcst counts lines from the start of the statement.
            reason = re.sub(r" on line \d+| at byte range \S+", "", cause).rstrip(".")
            self.gaps[start, end] = (
                f"libcst cannot parse this valid Python ({reason}); this statement is not checked"
            )
        return splice(self._text, ((each.start, each.end, each.stand_in) for each in refused))

    def _refusal(self, problem: Exception) -> Unparsable:
        starts = line_starts(self._text)
        line = min(getattr(problem, "raw_line", 1), len(starts) - 1)
        cause = str(getattr(problem, "message", problem)).partition("\n")[0]
        return Unparsable(cause, starts[line - 1])

    def span(self, node: cst.CSTNode) -> tuple[int, int]:
        """The offsets of `node`, without its parentheses."""
        where = self._positions[node]
        return self._offset(where.start, is_end=False), self._offset(where.end, is_end=True)

    @cached_property
    def _positions(self) -> Mapping[cst.CSTNode, CodeRange]:
        return MetadataWrapper(self.root, unsafe_skip_copy=True).resolve(PositionProvider)

    @cached_property
    def _regenerated(self) -> tuple[str, list[int]]:
        code = self.root.code
        return code, line_starts(code)

    @cached_property
    def _ink(self) -> list[int]:
        return [found.start() for found in re.finditer(r"[^\s\\]", self._text)]

    def _offset(self, position: CodePosition, *, is_end: bool) -> int:
        code, starts = self._regenerated
        offset = starts[position.line - 1] + position.column
        if code == self._text:
            return offset
        # libcst counts in the code it would print, which can differ from ours in white space.
        before = len(_BLANK.sub("", code[:offset]))
        return self._ink[before - 1] + 1 if is_end else self._ink[before]
