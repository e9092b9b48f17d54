"""One file's trees and positions, parsing a function only when it is asked for.

With triage on, the module is parsed with each outermost function cut down to a numbered stub.
"""

from __future__ import annotations

import ast
import symtable
import warnings
from bisect import bisect_right
from functools import cached_property
from pathlib import Path

import libcst as cst

from devlint.findings import UnreadableSource
from devlint.ir.outline import STUB, Outline, without_comments
from devlint.ir.reads import SKELETON, Read, read_since, record
from devlint.ir.trees import Tree, Unparsable, line_starts
from devlint.source.limits import check_nesting
from devlint.source.syntax import as_unreadable, may_be_newer_syntax

_OPENER = "if 1:\n"


class Fragment:
    """A parsed text made of pieces of a file."""

    def __init__(self, tree: Tree, pieces: list[tuple[int, int]], path: str, part: str) -> None:
        self.tree = tree.root
        self.parsed = tree
        self.pieces = pieces
        """Pairs of an offset in this text and one in the file."""
        self._lines, self._all = Read(path, "lines", part), Read(path, "all")

    def span(self, node: cst.CSTNode) -> tuple[int, int]:
        """The offsets of `node` in the file, without its parentheses."""
        record(self._all)
        return _range_in_file(self.pieces, *self.parsed.span(node))

    def code(self, node: cst.CSTNode) -> str:
        """The source of `node`, less its comments."""
        record(self._lines)
        return without_comments(self.tree.code_for_node(node))


def _in_file(pieces: list[tuple[int, int]], offset: int) -> int:
    here, there = pieces[bisect_right(pieces, offset, key=lambda piece: piece[0]) - 1]
    return there + offset - here


def _range_in_file(pieces: list[tuple[int, int]], start: int, end: int) -> tuple[int, int]:
    return _in_file(pieces, start), _in_file(pieces, end - 1) + 1


class Syntax:
    def __init__(self, path: Path, outline: Outline, earlier: Syntax | None = None) -> None:
        """`earlier` is another version of the file, whose trees are taken over where they fit."""
        self.path = path
        self.outline = outline
        self.parsed_size = 0
        self._name = str(path)
        self._functions: dict[int, tuple[Fragment, cst.FunctionDef] | None] = {}
        self._gaps: dict[str, dict[tuple[int, int], str]] = {}
        self._fragments: dict[str, tuple[str, Fragment]] = {}
        # A node stands for one place, so two functions with the same text cannot share a tree.
        self._spare: dict[str, list[Tree]] = {}
        if earlier:
            self._take_over(earlier)

    def _take_over(self, earlier: Syntax) -> None:
        wanted = {self.outline.skeleton()[0], *map(self._alone, range(len(self.outline.cuts)))}
        spare = ((text, tree) for text, trees in earlier._spare.items() for tree in trees)
        used = ((text, fragment.parsed) for text, fragment in earlier._fragments.values())
        for text, tree in (*used, *spare):
            # Half-typed code can hide the functions below it for a moment.
            if text in wanted or text.removeprefix(_OPENER) in self.outline.text:
                self._spare.setdefault(text, []).append(tree)
                self.parsed_size += len(text)

    def revise(self, outline: Outline) -> set[int] | None:
        """Become another version that differs only inside cuts, and say in which; else None."""
        text, pieces = outline.skeleton()
        if self._gaps or SKELETON not in self._fragments or self._fragments[SKELETON][0] != text:
            return None
        if len(outline.cuts) != len(self.outline.cuts):
            return None
        earlier = list(map(self._alone, range(len(outline.cuts))))
        self.outline, self.skeleton.pieces = outline, pieces
        vars(self).pop("_starts", None)
        changed = {number for number, old in enumerate(earlier) if old != self._alone(number)}
        for number in list(self._functions):
            if number in changed:
                del self._functions[number], self._fragments[str(number)]
            else:
                start = outline.cuts[number].end - len(earlier[number])
                self._fragments[str(number)][1].pieces = [(0, start)]
        return changed

    @property
    def text(self) -> str:
        """Whatever reads this depends on every byte of the file. `Module.has` depends on less."""
        record(Read(self._name, "all"))
        return self.outline.text

    def check(self) -> None:
        """Raise UnreadableSource unless the text is valid, for this Python or a newer one."""
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                _python_accepts(self.outline.text)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as problem:
            check_nesting(self.outline.text)
            try:
                self._tree(self.outline.text, [(0, 0)])
            except UnreadableSource:
                if not isinstance(problem, SyntaxError):
                    raise
            else:
                if may_be_newer_syntax(problem):
                    return
            if isinstance(problem, SyntaxError):
                raise as_unreadable(problem) from None

    def _tree(self, text: str, pieces: list[tuple[int, int]]) -> Tree:
        try:
            return Tree(text)
        except Unparsable as problem:
            place = self.position(max(_in_file(pieces, problem.offset), 0))
            raise UnreadableSource(str(problem), *place) from None

    def _fragment(self, part: str, text: str, pieces: list[tuple[int, int]]) -> Fragment:
        spare = self._spare.get(text)
        self.parsed_size += 0 if spare else len(text)
        tree = spare.pop() if spare else self._tree(text, pieces)
        if tree.gaps:
            self._gaps[part] = {_range_in_file(pieces, *at): why for at, why in tree.gaps.items()}
        self._fragments[part] = text, Fragment(tree, pieces, self._name, part)
        return self._fragments[part][1]

    @cached_property
    def skeleton(self) -> Fragment:
        return self._fragment(SKELETON, *self.outline.skeleton())

    def gaps(self) -> dict[tuple[int, int], str]:
        """The ranges that this analysis wanted but that could not be parsed, with the causes."""
        reads = read_since(0) if self._gaps else set()
        return {
            where: cause
            for part, gaps in self._gaps.items()
            if part == SKELETON or Read(self._name, "tokens", part) in reads
            for where, cause in gaps.items()
        }

    def cut_of(self, node: cst.FunctionDef | cst.Lambda) -> int | None:
        """The number of the cut that a stub stands for; None if `node` is no stub."""
        if type(node.body) is cst.SimpleStatementSuite:
            only = node.body.body[0]
            if isinstance(only, cst.Expr) and isinstance(only.value, cst.Name):
                prefix, _, number = only.value.value.partition(STUB)
                if not prefix and number.isdigit() and int(number) < len(self.outline.cuts):
                    return int(number)
        return None

    def function(self, number: int) -> tuple[Fragment, cst.FunctionDef] | None:
        """The function in a cut; None if it cannot be parsed."""
        if number not in self._functions:
            self._functions[number] = self._parse_function(number)
        return self._functions[number]

    def _alone(self, number: int) -> str:
        cut = self.outline.cuts[number]
        return _OPENER * bool(cut.indent) + self.outline.text[cut.start : cut.end]

    def _parse_function(self, number: int) -> tuple[Fragment, cst.FunctionDef] | None:
        cut, text = self.outline.cuts[number], self._alone(number)
        try:
            fragment = self._fragment(str(number), text, [(0, cut.end - len(text))])
        except UnreadableSource as problem:
            where = cut.start + len(cut.indent), cut.end - len(text) + len(text.rstrip())
            self._gaps[str(number)] = {where: f"{problem}; this function is not checked"}
            return None
        first: cst.CSTNode = fragment.tree.body[0]
        if isinstance(first, cst.If):
            first = first.body.body[0]
        return fragment, cst.ensure_type(first, cst.FunctionDef)

    @cached_property
    def _starts(self) -> list[int]:
        return line_starts(self.outline.text)

    def offset(self, line: int, column: int) -> int:
        record(Read(self._name, "all"))
        return self._starts[line - 1] + column - 1

    def position(self, offset: int) -> tuple[int, int]:
        record(Read(self._name, "all"))
        line = bisect_right(self._starts, offset)
        return line, offset - self._starts[line - 1] + 1


def _python_accepts(text: str) -> None:
    try:
        # The quickest way through Python's parser, as it builds no objects for the tree.
        symtable.symtable(text, "<source>", "exec")
    except SyntaxError:
        ast.parse(text)
