"""Triage: the names that a file's import statements spell, found without parsing it."""

from __future__ import annotations

import re
from collections.abc import Iterator

_IMPORTED = re.compile(rb"import\b[ \t]*(?:\([^)]*\)|[^\r\n\\]*(?:\\\r?\n[^\r\n\\]*)*)")
_STATEMENT = re.compile(r"[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]+)?import\b(.*)", re.DOTALL)
_NAME = re.compile(r"(?:^|[,(])[\s\\]*([\w.]+)")
_COMMENT = re.compile(r"#[^\r\n]*")
_LONGEST_LEAD = 200

Import = tuple[str, int]
"""A dotted name, and the dots before it."""


def import_statements(data: bytes) -> bytes:
    """All that may be an import statement, each ending in a byte that no source has."""
    statements = []
    for found in _IMPORTED.finditer(data):
        lead = data[max(found.start() - _LONGEST_LEAD, 0) : found.start()]
        statements.append(lead[max(lead.rfind(b"\n"), lead.rfind(b"\r")) + 1 :] + found[0])
    return b"\1".join(statements)


def imported_names(statements: bytes, word: str) -> Iterator[Import]:
    """What is imported by those statements that have `word`."""
    for statement in statements.decode(errors="replace").split("\1"):
        found = _STATEMENT.match(statement) if word in statement else None
        if found is None:
            continue
        dots, package, members = found.groups()
        names = _NAME.findall(_COMMENT.sub("", members))
        if dots is None:
            yield from ((name, 0) for name in names if name[0] != ".")
        elif dots or package:
            yield package, len(dots)
            yield from ((f"{package}.{name}".lstrip("."), len(dots)) for name in names)
