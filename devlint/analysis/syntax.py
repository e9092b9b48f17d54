"""Text to libcst trees and back to positions, parsing a function only when it is asked for.

With triage on, the module is parsed with each outermost function cut down to a numbered stub.
"""

from __future__ import annotations

import ast
import re
import warnings
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path

import libcst as cst
from libcst.metadata import CodePosition, CodeRange, MetadataWrapper, PositionProvider

from devlint.findings import UnreadableSource
from devlint.source.limits import MAX_CHAIN, check_nesting, check_size

_STUB = "__devlint_cut_"
_LONG_TABLE = 800
_MATTERS = re.compile(r"(?i)cuda|gpu|cpu|device|torch\b|nn\.|rank|lambda")
_COMMENT_LINE = re.compile(r"\n[ \t]*#[^\n]*")
_BLANK = re.compile(r"[\s\\]+")
# Valid Python that libcst refuses, with a stand-in of the same length that means the same.
_REFUSED = (
    (re.compile(r"^([ \t]*)\\\n", re.M), r"\1 \n"),
    (re.compile(r"^([ \t]*)\(([\w.]+)\)([ \t]*:)", re.M), r"\1\2  \3"),
)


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
            respelled = self._text
            for pattern, stand_in in _REFUSED:
                respelled = pattern.sub(stand_in, respelled)
            if respelled == self._text:
                raise self._refusal(problem) from None
            self._text = respelled
            return self._parse()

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
    code: str = ""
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
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                tree = ast.parse(text)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as problem:
            self._accept_newer_syntax(problem)
        else:
            if triage:
                self._plan_cuts(tree)

    def _accept_newer_syntax(self, problem: Exception) -> None:
        check_nesting(self.text)
        try:
            self.skeleton  # noqa: B018
        except UnreadableSource:
            if isinstance(problem, SyntaxError):
                place = problem.lineno or 1, problem.offset or 1
                raise UnreadableSource(f"syntax error: {problem.msg}", *place) from None
            raise

    def _plan_cuts(self, tree: ast.Module) -> None:
        for function in _outermost(tree.body):
            if isinstance(function, ast.Assign | ast.AnnAssign):
                self._cut_table(function)
                continue
            defaults = (*function.args.defaults, *filter(None, function.args.kw_defaults))
            if any(isinstance(n, ast.Call) for default in defaults for n in ast.walk(default)):
                continue  # It runs code at import time.
            start = self._starts[function.lineno - 1]
            end = min(self._starts[function.end_lineno or function.lineno], len(self.text))
            indent = self.text[start : start + function.col_offset]
            if indent.strip(" \t") or self.text.endswith("\\\n", start, end):
                continue
            self._stubs.append(f"{indent}def {function.name}():{_STUB}{len(self._cuts)}\n")
            self._cuts.append(_Cut(start, end, self._without_prose(start, end, function.body[0])))

    def _without_prose(self, start: int, end: int, first: ast.stmt) -> str:
        """The text of a function less its docstring and comment lines, for triage to search."""
        text = self.text[start:end]
        is_docstring = isinstance(first, ast.Expr) and isinstance(first.value, ast.Constant)
        if is_docstring and (last := first.end_lineno or 0) > first.lineno:
            text = (
                self.text[start : self._starts[first.lineno]]
                + self.text[self._starts[last - 1] : end]
            )
        return _COMMENT_LINE.sub("", text) if "#" in text else text

    @cached_property
    def code(self) -> str:
        """The file's text less most of its prose, for triage to search."""
        parts: list[str] = []
        done = 0
        for cut in self._cuts:
            parts += self.text[done : cut.start], cut.code
            done = cut.end
        return _COMMENT_LINE.sub("", "".join(parts) + self.text[done:])

    def _cut_table(self, node: ast.Assign | ast.AnnAssign) -> None:
        """Leave out the value of a long table that says nothing of devices."""
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        start = self._starts[node.lineno - 1]
        end = min(self._starts[node.end_lineno or node.lineno], len(self.text))
        if end - start < _LONG_TABLE or len(targets) > 1 or not isinstance(targets[0], ast.Name):
            return
        text = self.text[start:end]
        indent = text[: node.col_offset]
        if (
            not indent.strip(" \t")
            and not _MATTERS.search(text)
            and ";" not in text[text.rfind("\n", 0, -1) :]
        ):
            self._stubs.append(f"{indent}{targets[0].id}=...\n")
            self._cuts.append(_Cut(start, end))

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
        return cut.code if cut else None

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
            fragment = Fragment(self, opener + text, [(0, cut.start - len(opener))])
            first: cst.CSTNode = fragment.tree.body[0]
            if isinstance(first, cst.If):
                first = first.body.body[0]
            cut.parsed = fragment, cst.ensure_type(first, cst.FunctionDef)
        return cut.parsed

    def position(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._starts, offset)
        return line, offset - self._starts[line - 1] + 1


def _outermost(
    body: list[ast.stmt],
) -> Iterator[ast.FunctionDef | ast.AsyncFunctionDef | ast.Assign | ast.AnnAssign]:
    pending: list[ast.AST] = list(reversed(body))
    while pending:
        node = pending.pop()
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Assign | ast.AnnAssign):
            yield node
        else:
            for field in ("finalbody", "orelse", "handlers", "body"):
                pending += reversed(getattr(node, field, ()))
