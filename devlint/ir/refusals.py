"""Cuts out of valid Python the statements that libcst refuses however they are spelled."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from devlint.source.syntax import libcst_refusal
from devlint.source.text import Lines

_UNKNOWN = "_()"


class Refused(NamedTuple):
    start: int
    end: int
    cause: str
    stand_in: str
    """As long as the statement. It binds the same names, to values that are not known."""


def refused_statements(text: str) -> list[Refused]:
    """The innermost ones. There are none if the running Python does not accept `text` either."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    return list(_refused_in(tree, Lines(text)))


def _refused_in(parent: ast.AST, lines: Lines) -> Iterator[Refused]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.ExceptHandler | ast.match_case):
            yield from _refused_in(node, lines)
        elif isinstance(node, ast.stmt):
            start, end = _span(node, lines)
            code = lines.text[start:end]
            is_elif = isinstance(node, ast.If) and code.startswith("elif")
            indent = " " * (lines.position(start)[1] - 1)
            alone = "if 1:\n" * bool(indent) + indent + code[2 * is_elif :] + "\n"
            if cause := libcst_refusal(alone):
                stand_in = "else:0" if is_elif else _stand_in(node, len(code))
                inner = list(_refused_in(node, lines))
                yield from inner or [Refused(start, end, cause, stand_in.ljust(len(code)))]


def _span(node: ast.stmt, lines: Lines) -> tuple[int, int]:
    def offset(line: int, utf8_bytes: int) -> int:
        return lines.offset(line, len(lines[line].encode()[:utf8_bytes].decode()) + 1)

    start = offset(node.lineno, node.col_offset)
    for first in getattr(node, "decorator_list", ())[:1]:
        start = lines.text.rfind("@", 0, offset(first.lineno, first.col_offset))
    return start, offset(node.end_lineno or node.lineno, node.end_col_offset or 0)


def _stand_in(node: ast.stmt, room: int) -> str:
    if isinstance(node, ast.Return):
        return "return _"
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return f"{node.name}={_UNKNOWN}"
    stored = (
        name.id
        for name in ast.walk(node)
        if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store)
    )
    assignment = "=".join([*dict.fromkeys(stored), _UNKNOWN])
    return assignment if len(assignment) <= room else "0"
