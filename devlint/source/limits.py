"""Refuses input that would exhaust the parser's memory or overflow its native stack."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from devlint.findings import UnreadableSource
from devlint.source.lexical import marks

MAX_CHARACTERS = 4_000_000
MAX_FILE_BYTES = 256 * 1024 * 1024
"""For notebooks, whose outputs are not code."""
MAX_BRACKET_DEPTH = 200
"""CPython's own limit."""
MAX_CHAIN = 2_500
"""Operators, attributes and calls in one expression, or `elif` branches around one statement."""

_LINK = re.compile(r"[-+*/%@&|^~.,;:]|<<|>>|\b(?:and|or|not|if|for|lambda|await)\b")
_BRANCH = re.compile(r"^([ \t\f]*)(if|elif)\b", re.MULTILINE)


def check_size(text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise UnreadableSource(
            f"the file has {len(text):,} characters of code; the limit is {MAX_CHARACTERS:,}"
        )


def check_nesting(text: str) -> None:
    if len(text) <= MAX_CHAIN and sum(map(text.count, "([{")) <= MAX_BRACKET_DEPTH:
        return
    _check_brackets_and_chains(text)
    if text.count("elif") > MAX_CHAIN:
        _check_branches(text)


@dataclass
class _Level:
    """An upper bound on the depth of the syntax tree inside one pair of brackets."""

    links: int = 0
    deepest_operand: int = 0
    deepest_item: int = 0
    open_lambdas: int = 0

    def end_item(self) -> None:
        self.deepest_item = max(self.deepest_item, self.links + self.deepest_operand)
        self.links = self.deepest_operand = 0


def _check_brackets_and_chains(text: str) -> None:
    for start, end in _suspect_statements(text):
        levels = [_Level()]
        for token in _links(text[start:end]):
            level = levels[-1]
            if token in ("(", "[", "{"):
                # A call or a subscript chains; the many fields of an f-string do not.
                level.links += token != "{"
                levels.append(_Level())
            elif token == "close" and len(levels) > 1:
                levels.pop().end_item()
                levels[-1].deepest_operand = max(levels[-1].deepest_operand, level.deepest_item)
            elif token == ":":
                level.open_lambdas = max(level.open_lambdas - 1, 0)
            elif token in (",", ";"):
                if not level.open_lambdas:
                    level.end_item()
            else:
                level.links += 1
                level.open_lambdas += token == "lambda"
            if levels[-1].links + levels[-1].deepest_operand > MAX_CHAIN:
                raise _refusal(
                    f"an expression chains more than {MAX_CHAIN:,} operators or calls", text, start
                )


def _suspect_statements(text: str) -> Iterator[tuple[int, int]]:
    """Check bracket depth, and yield the few logical lines long enough to break the chain limit."""
    start = depth = 0
    for kind, mark_start, mark_end in marks(text):
        if kind == "open":
            depth += 1
            if depth > MAX_BRACKET_DEPTH:
                raise _refusal(
                    f"brackets nest more than {MAX_BRACKET_DEPTH} deep", text, mark_start
                )
        elif kind == "close":
            depth = max(depth - 1, 0)
        elif kind == "end":
            if mark_end - start > MAX_CHAIN:
                yield start, mark_end
            start = mark_end
    yield start, len(text)


def _links(statement: str) -> Iterator[str]:
    done = 0
    for kind, start, end in marks(statement):
        yield from _LINK.findall(statement, done, start)
        if kind in ("open", "close"):
            yield statement[start] if kind == "open" else kind
        done = end
    yield from _LINK.findall(statement, done)


def _check_branches(text: str) -> None:
    # Each `elif` is a child of the one before, and chains at deeper indents hang below it.
    chains: list[tuple[int, int]] = []
    for found in _BRANCH.finditer(text):
        indent = len(found[1])
        continues = found[2] == "elif"
        while chains and chains[-1][0] >= indent + continues:
            chains.pop()
        depth = chains[-1][1] + 1 if chains else 0
        if depth > MAX_CHAIN:
            raise _refusal(f"more than {MAX_CHAIN:,} `elif` branches in a row", text, found.end(1))
        chains.append((indent, depth))


def _refusal(cause: str, text: str, offset: int) -> UnreadableSource:
    column = offset - text.rfind("\n", 0, offset)
    return UnreadableSource(cause, text.count("\n", 0, offset) + 1, column)
