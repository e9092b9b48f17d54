"""Asks whether text is valid Python, without running it."""

from __future__ import annotations

import ast
import re
import warnings

from devlint.findings import UnreadableSource
from devlint.source.limits import check_nesting
from devlint.source.respelling import respelled


def parses(text: str) -> bool:
    return _objection(text, ast.PyCF_ONLY_AST) is None


def compiles(text: str) -> bool:
    """Stricter than `parses`: also rejects a repeated keyword or a late `__future__` import."""
    return _objection(text, 0) is None


def syntax_error(text: str) -> UnreadableSource | None:
    """What is wrong with `text`, unless it is valid for the running Python or a newer one."""
    if "\0" in text:
        return UnreadableSource("a null character", text.count("\n", 0, text.index("\0")) + 1)
    try:
        check_nesting(text)
    except UnreadableSource as excess:
        return excess
    problem = _objection(text, ast.PyCF_ONLY_AST)
    if problem is None or (may_be_newer_syntax(problem) and not libcst_refusal(respelled(text))):
        return None
    if isinstance(problem, SyntaxError):
        return as_unreadable(problem)
    return UnreadableSource(f"Python cannot read this: {problem}")


def may_be_newer_syntax(problem: Exception) -> bool:
    return not isinstance(problem, IndentationError | ValueError)


def as_unreadable(problem: SyntaxError) -> UnreadableSource:
    # In a notebook, the lines that Python counts are not those that the user sees.
    message = re.sub(r" \(detected at line \d+\)| on line \d+", "", problem.msg)
    return UnreadableSource(f"syntax error: {message}", problem.lineno or 1, problem.offset or 1)


def libcst_refusal(text: str) -> str | None:
    """Why libcst cannot parse `text`, if it cannot."""
    # Imported here because it is slow to import, and a cached run rarely needs it.
    import libcst as cst

    try:
        cst.parse_module(text)
    except (cst.ParserSyntaxError, cst.CSTLogicError, cst.CSTValidationError) as problem:
        return str(getattr(problem, "message", problem)).partition("\n")[0]
    return None


def _objection(text: str, flags: int) -> Exception | None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            compile(text, "<source>", "exec", flags | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, True)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as problem:
            return problem
    return None
