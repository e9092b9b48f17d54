"""Text to libcst trees and back to positions, parsing a function only when it is asked for.

With triage on, the module is parsed with each outermost function cut down to a numbered stub.
"""

from __future__ import annotations

import ast
import re
import symtable
import warnings
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path

import libcst as cst
from libcst.metadata import CodePosition, CodeRange, MetadataWrapper, PositionProvider

from devlint.findings import UnreadableSource
from devlint.ir.outline import Outline
from devlint.ir.refusals import refused_statements
from devlint.source.limits import MAX_CHAIN, check_nesting, check_size
from devlint.source.respelling import respelled
from devlint.source.syntax import as_unreadable, may_be_newer_syntax
from devlint.source.text import splice

_STUB = "__devlint_cut_"
_BLANK = re.compile(r"[\s\\]+")


def _line_starts(text: str) -> list[int]:
    return [0, *accumulate(len(line) + 1 for line in text.split("\n"))]


class Fragment:
    """A parsed text made of pieces of a file."""

    def __init__(self, syntax: Syntax, text: str, pieces: list[tuple[int, int]]) -> None:
        self.syntax = syntax
        self._text = text
        self._pieces = pieces  # (offset in this text, offset in the file)
        if len(text) > 2 * MAX_CHAIN:
            check_nesting(text)
        self.tree = self._parse()
        syntax.parsed_size += len(text)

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
            self.syntax.gaps[self._in_file(start), self._in_file(end - 1) + 1] = (
                f"libcst cannot parse this valid Python ({reason}); this statement is not checked"
            )
        return splice(self._text, ((each.start, each.end, each.stand_in) for each in refused))

    def _refusal(self, problem: Exception) -> UnreadableSource:
        starts = _line_starts(self._text)
        line = min(getattr(problem, "raw_line", 1), len(starts) - 1)
        place = self.syntax.position(max(self._in_file(starts[line - 1]), 0))
        cause = str(getattr(problem, "message", problem)).partition("\n")[0]
        return UnreadableSource(f"libcst cannot parse this: {cause}", *place)

    def span(self, node: cst.CSTNode) -> tuple[int, int]:
        """The offsets of `node` in the file, without its parentheses."""
        where = self._positions[node]
        start, end = self._offset(where.start, is_end=False), self._offset(where.end, is_end=True)
        return self._in_file(start), self._in_file(end - 1) + 1

    def code(self, node: cst.CSTNode) -> str:
        return self.tree.code_for_node(node)

    def _in_file(self, offset: int) -> int:
        here, there = self._pieces[bisect_right(self._pieces, offset, key=lambda p: p[0]) - 1]
        return there + offset - here

    @cached_property
    def _positions(self) -> Mapping[cst.CSTNode, CodeRange]:
        return MetadataWrapper(self.tree, unsafe_skip_copy=True).resolve(PositionProvider)

    @cached_property
    def _regenerated(self) -> tuple[str, list[int]]:
        code = self.tree.code
        return code, _line_starts(code)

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


@dataclass
class _Cut:
    start: int
    end: int
    name: str
    is_function: bool
    code: str | None = None
    parsed: tuple[Fragment, cst.FunctionDef] | None = None


class Syntax:
    """One file's text and trees."""

    def __init__(self, path: Path, text: str, *, triage: bool) -> None:
        check_size(text)
        self.path = path
        self.text = text
        self.parsed_size = 0
        self._starts = _line_starts(text)
        self._cuts: list[_Cut] = []
        self._stubs: list[str] = []
        self.gaps: dict[tuple[int, int], str] = {}
        """The ranges that were wanted but could not be parsed, each with the cause."""
        self._outline = Outline(text)
        for piece in self._outline.pieces() if triage else ():
            stub = f"def {piece.name}():{_STUB}{len(self._cuts)}"
            self._stubs.append(
                piece.indent + (stub if piece.is_function else f"{piece.name}=...") + "\n"
            )
            self._cuts.append(_Cut(piece.start, piece.end, piece.name, piece.is_function))

    def check(self) -> None:
        """Raise UnreadableSource unless the text is valid, for this Python or a newer one."""
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                _python_accepts(self.text)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as problem:
            check_nesting(self.text)
            try:
                Fragment(self, self.text, [(0, 0)])
            except UnreadableSource:
                if not isinstance(problem, SyntaxError):
                    raise
            else:
                if may_be_newer_syntax(problem):
                    return
            if isinstance(problem, SyntaxError):
                raise as_unreadable(problem) from None

    @cached_property
    def code(self) -> str:
        """The file's text less most of its prose, for triage to search."""
        return self._outline.code()

    def _code_of(self, cut: _Cut) -> str:
        if cut.code is None:
            cut.code = self._outline.code(cut.start, cut.end)
        return cut.code

    @cached_property
    def skeleton(self) -> Fragment:
        parts: list[str] = []
        pieces = [(0, 0)]
        size = done = 0
        for cut, stub in zip(self._cuts, self._stubs, strict=True):
            parts += self.text[done : cut.start], stub
            size += cut.start - done + len(stub)
            done = cut.end
            pieces.append((size, done))
        return Fragment(self, "".join(parts) + self.text[done:], pieces)

    def _cut_of(self, node: cst.FunctionDef | cst.Lambda) -> _Cut | None:
        if isinstance(node.body, cst.SimpleStatementSuite):
            only = node.body.body[0]
            if isinstance(only, cst.Expr) and isinstance(only.value, cst.Name):
                prefix, _, number = only.value.value.partition(_STUB)
                if not prefix and number.isdigit() and int(number) < len(self._cuts):
                    return self._cuts[int(number)]
        return None

    def cut_text(self, node: cst.FunctionDef | cst.Lambda) -> str | None:
        """The text that a stub stands for; None if `node` is no stub."""
        cut = self._cut_of(node)
        return self._code_of(cut) if cut else None

    def whole(
        self, node: cst.FunctionDef | cst.Lambda, home: Fragment
    ) -> tuple[Fragment, cst.FunctionDef | cst.Lambda]:
        """The function that `node` is, or is a stub for."""
        cut = self._cut_of(node)
        if cut is None:
            return home, node
        if cut.parsed is None:
            text = self.text[cut.start : cut.end]
            opener = "if 1:\n" if text[0] in " \t" else ""
            try:
                fragment = Fragment(self, opener + text, [(0, cut.start - len(opener))])
            except UnreadableSource as problem:
                start = cut.start + len(text) - len(text.lstrip())
                end = cut.start + len(text.rstrip())
                self.gaps[start, end] = f"{problem}; this function is not checked"
                return home, node
            first: cst.CSTNode = fragment.tree.body[0]
            if isinstance(first, cst.If):
                first = first.body.body[0]
            cut.parsed = fragment, cst.ensure_type(first, cst.FunctionDef)
        return cut.parsed

    def offset(self, line: int, column: int) -> int:
        return self._starts[line - 1] + column - 1

    def position(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._starts, offset)
        return line, offset - self._starts[line - 1] + 1


def _python_accepts(text: str) -> None:
    try:
        # The quickest way through Python's parser, as it builds no objects for the tree.
        symtable.symtable(text, "<source>", "exec")
    except SyntaxError:
        ast.parse(text)
