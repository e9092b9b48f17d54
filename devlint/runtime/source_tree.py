"""A file's libcst tree, and the expression that a run was evaluating in it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import libcst as cst
from libcst.metadata import CodeRange, MetadataWrapper, ParentNodeProvider, PositionProvider

from devlint.findings import Edit
from devlint.runtime.faults import Line
from devlint.source.document import Document

_OPERATIONS = (cst.Call, cst.BinaryOperation, cst.Comparison, cst.Subscript, cst.AugAssign)


class SourceTree:
    """Empty if libcst cannot read the file, or would count its positions in another way."""

    def __init__(self, document: Document) -> None:
        self.document = document
        try:
            self.module = cst.parse_module(document.text)
        except (cst.ParserSyntaxError, cst.CSTLogicError, cst.CSTValidationError, RecursionError):
            self.module = cst.Module([])
        if self.module.code != document.text:
            self.module = cst.Module([])
        wrapper = MetadataWrapper(self.module, unsafe_skip_copy=True)
        self._ranges = wrapper.resolve(PositionProvider)
        self._parents = wrapper.resolve(ParentNodeProvider)

    def range(self, node: cst.CSTNode) -> CodeRange:
        """Without its parentheses; columns count from 0."""
        return self._ranges[node]

    def code(self, node: cst.CSTNode) -> str:
        return self.module.code_for_node(node)

    def parent(self, node: cst.CSTNode) -> cst.CSTNode | None:
        return self._parents.get(node)

    def ancestors(self, node: cst.CSTNode) -> Iterator[cst.CSTNode]:
        while (above := self.parent(node)) is not None:
            yield (node := above)

    def within(self, top: cst.CSTNode) -> Iterator[cst.CSTNode]:
        yield top
        for child in top.children:
            yield from self.within(child)

    def body_around(self, node: cst.CSTNode) -> cst.CSTNode:
        """The function, or else the module."""
        functions = (each for each in self.ancestors(node) if isinstance(each, cst.FunctionDef))
        return next(functions, self.module)

    def precedes(self, one: cst.CSTNode, other: cst.CSTNode) -> bool:
        end, start = self.range(one).end, self.range(other).start
        return (end.line, end.column) <= (start.line, start.column)

    def after(self, node: cst.CSTNode, text: str) -> Edit:
        end = self.range(node).end
        return Edit(end.line, end.column + 1, end.line, end.column + 1, text)

    def before(self, node: cst.CSTNode, text: str) -> Edit:
        start = self.range(node).start
        return Edit(start.line, start.column + 1, start.line, start.column + 1, text)

    def scope_at(self, line: int) -> str:
        """The dotted name of the function, as the linter gives it."""
        inner = [each for each in self._functions if self._covers(each, line)]
        if not inner:
            return ""
        function = max(inner, key=lambda each: self.range(each).start.line)
        nested = (function, *self.ancestors(function))
        names = [n.name.value for n in nested if isinstance(n, cst.FunctionDef | cst.ClassDef)]
        return ".".join(reversed(names))

    def operation_at(self, line: Line, name: str = "") -> cst.CSTNode | None:
        """Where Python gave no columns, the only call of `name` there, or the only operation."""
        if line.span is None:
            found = [
                node for node in self._operations if self.range(node).start.line == line.number
            ]
            named: list[cst.CSTNode] = [
                n for n in found if isinstance(n, cst.Call) and called_name(n) == name
            ]
            found = named or [n for n in found if not isinstance(n, cst.Call)] or found
            return found[0] if len(found) == 1 else None
        first, last, start, end = line.span
        start, end = self._column(first, start), self._column(last, end)
        # For a method on a later line than its receiver, Python starts the span at the name.
        ending = [
            node
            for node in self._operations
            if ((where := self.range(node)).end.line, where.end.column) == (last, end)
            and (where.start.line, where.start.column) <= (first, start)
        ]
        return min(ending, key=lambda node: len(self.code(node)), default=None)

    def _column(self, line: int, offset: int) -> int:
        return len(self.document.lines[line].encode()[:offset].decode(errors="ignore"))

    def _covers(self, node: cst.CSTNode, line: int) -> bool:
        return self.range(node).start.line <= line <= self.range(node).end.line

    @cached_property
    def _operations(self) -> list[cst.CSTNode]:
        return [node for node in self._ranges if isinstance(node, _OPERATIONS)]

    @cached_property
    def _functions(self) -> list[cst.FunctionDef]:
        return [node for node in self._ranges if isinstance(node, cst.FunctionDef)]


def called_name(call: cst.Call) -> str:
    name = call.func.attr if isinstance(call.func, cst.Attribute) else call.func
    return name.value if isinstance(name, cst.Name) else ""
