"""Hashes what a program executes, so that a result outlives edits to comments and layout."""

from __future__ import annotations

import ast
import hashlib
import itertools
import json
from collections.abc import Iterable

from devlint.runtime.scenario import Scenario

_NOT_EXECUTED = ("ctx", "kind", "type_comment", "type_ignores")
_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


def digest(*parts: object) -> str:
    """Of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def launch(scenario: Scenario) -> object:
    return [
        *(scenario.gpus, scenario.ranks, scenario.nodes, scenario.expect),
        *(scenario.arguments, dict(scenario.environment), float(scenario.timeout)),
        *(["mps"] if scenario.has_mps else []),
    ]


def code(tree: ast.AST) -> object:
    """The tree in a form that, unlike `ast.dump` or the tokens, is the same under every Python."""
    reads_docstrings = any(
        "__doc__" in (getattr(node, "id", None), getattr(node, "attr", None))
        for node in ast.walk(tree)
    )

    def plain(node: object) -> object:
        if isinstance(node, list):
            return [plain(item) for item in node]
        if not isinstance(node, ast.AST):
            return ascii(node)  # What `repr` escapes depends on the version of Unicode.
        fields = dict(ast.iter_fields(node))
        if isinstance(node, ast.JoinedStr):
            fields["values"] = _joined_text(node.values)
        elif isinstance(node, _DOCUMENTED) and not reads_docstrings:
            fields["body"] = node.body[ast.get_docstring(node) is not None :]
        # A field that a newer Python adds is empty in a program that an older one accepts.
        return {"node": type(node).__name__} | {
            name: plain(value)
            for name, value in fields.items()
            if name not in _NOT_EXECUTED and value not in (None, [])
        }

    return plain(tree)


def _joined_text(parts: Iterable[ast.expr]) -> list[object]:
    """Some releases of 3.12 split the text of an f-string, and leave empty pieces in it."""
    joined: list[object] = []
    for is_text, run in itertools.groupby(parts, lambda part: isinstance(part, ast.Constant)):
        if not is_text:
            joined += run
        elif text := "".join(ast.literal_eval(part) for part in run):
            joined.append(text)
    return joined


def with_dependencies(module: ast.Module, name: str) -> ast.Module:
    """The part of a module that runs for one of its functions: what that reaches by name, and
    the statements that define nothing."""
    wanted: set[str] = set()
    kept: list[ast.stmt] = []
    reached = {name}
    while not reached <= wanted:
        wanted |= reached
        kept = [each for each in module.body if not _defined(each) or _defined(each) & wanted]
        reached = {n.id for each in kept for n in ast.walk(each) if isinstance(n, ast.Name)}
    return ast.Module(kept, [])


def _defined(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return {alias.asname or alias.name.partition(".")[0] for alias in statement.names}
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
        return {node.id for node in names if isinstance(node.ctx, ast.Store)}
    return set()
