"""Takes out the checks that end a program for want of CUDA."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from devlint.devices.conditions import Proof, facts
from devlint.fixes.edits import after, edit, span
from devlint.fixes.port.guarding import Edits, also, cuda_test
from devlint.ir.terms import Guard, Term, written_parts


def port_refusal(test: Term) -> Edits | None:
    run = test.run
    fails_if = Guard(test, True) in run.raising
    passing = facts((Guard(test, not fails_if),))
    asks_for_more = any(
        getattr(part, "operator", "") in ("and", "or") for part in written_parts(test)
    ) or any(fact.proof is Proof.SOME_COUNT or fact.subject is not None for fact in passing)
    if asks_for_more:
        return _only_where_cuda_is(test, fails_if=fails_if)
    body = run.function.parse()[1] if run.function else run.fragment.tree
    found = next(_owners(body, test.node), None)
    if found is None:
        return None
    node, parent = found
    if type(node).__name__ == "SimpleStatementLine":
        return _removed(test, node, parent) if len(node.body) == 1 else None
    is_elif = getattr(parent, "orelse", None) is node
    if node.orelse is None:
        return _removed(test, node, None if is_elif else parent) if fails_if else None
    if type(node.orelse).__name__ != "Else":
        return None
    kept = node.orelse.body if fails_if else node.body
    if type(kept).__name__ != "IndentedBlock":
        return None
    text = run.module.syntax.text
    start, end, indent = _lines(test, node)
    header = text.find("\n", span(test, node.orelse)[0] if fails_if else span(test)[1]) + 1
    _, last, inner = _lines(test, kept.body[-1])
    lines = text[header:last]
    if is_elif:
        return (edit(run.module, start, end, f"{indent}else:\n{lines}"),)
    if re.search(r"\"\"\"|'''|\\\n", lines):
        return None  # Taking the indent away could change a string.
    return (edit(run.module, start, end, re.sub(f"(?m)^{inner}", indent, lines)),)


def _only_where_cuda_is(check: Term, *, fails_if: bool) -> Edits | None:
    """A check that a CUDA host can fail too is kept for such hosts."""
    test = cuda_test(check)
    if test is None:
        return None
    return *(also(check, test[0]) if fails_if else (after(check, f" or not {test[0]}"),)), *test[1]


def _owners(node: Any, test: object) -> Iterator[tuple[Any, Any]]:
    """The `if` or the line of the `assert` that has this test, with what holds it."""
    for child in node.children:
        kind = type(child).__name__
        checks = child.body if kind == "SimpleStatementLine" else [child] * (kind == "If")
        if any(getattr(check, "test", None) is test for check in checks):
            yield child, node
        elif kind != "SimpleStatementLine":
            yield from _owners(child, test)


def _lines(at: Term, node: Any) -> tuple[int, int, str]:
    text = at.run.module.syntax.text
    start, end = span(at, node)
    first = text.rfind("\n", 0, start) + 1
    return first, text.find("\n", end - 1) + 1 or len(text), text[first:start]


def _removed(at: Term, node: Any, block: Any) -> Edits:
    start, end, indent = _lines(at, node)
    is_alone = block is not None and len(block.body) == 1
    return (edit(at.run.module, start, end, f"{indent}pass\n" * is_alone),)
