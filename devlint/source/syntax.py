"""Asks the running Python whether text is valid, without running it."""

from __future__ import annotations

import ast
import warnings


def parses(text: str) -> bool:
    return _accepted(text, ast.PyCF_ONLY_AST)


def compiles(text: str) -> bool:
    """Stricter than `parses`: also rejects a repeated keyword or a late `__future__` import."""
    return _accepted(text, 0)


def _accepted(text: str, flags: int) -> bool:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            compile(text, "<source>", "exec", flags | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, True)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return False
    return True
