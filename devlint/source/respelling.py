"""Rewrites valid Python that libcst refuses. The length stays, so every offset still holds."""

from __future__ import annotations

import re

from devlint.source.lexical import marks
from devlint.source.text import splice

_INDENT = re.compile(r"(?:[ \t\f]|\\\n)*")
_TEMPLATE_PREFIX = re.compile(r"""\bt(?=r?["'])|(?<=\br)t(?=["'])""", re.IGNORECASE)
_ANNOTATED_IN_PARENTHESES = re.compile(
    r"(?:^|[;:])[ \t]*((?:\( *)+([\w.]+(?:\[[^][()\n]*\])*)(?: *\))+)[ \t]*:", re.MULTILINE
)


def respelled(text: str) -> str:
    changes = [_plain_indent(text, 0)]
    hidden = []
    for kind, start, end in marks(text):
        if kind == "end":
            changes.append(_plain_indent(text, end))
        elif kind in ("string", "comment") and start < end:
            hidden.append((start + 1, end, "_" * (end - start - 1)))
    code = splice(text, hidden)
    # libcst cannot join t-strings. As f-strings they hold the same expressions.
    changes += ((*found.span(), "f") for found in _TEMPLATE_PREFIX.finditer(code))
    for found in _ANNOTATED_IN_PARENTHESES.finditer(code):
        if found[1].count("(") == found[1].count(")"):
            changes.append((*found.span(1), text[slice(*found.span(2))].ljust(len(found[1]))))
    return splice(text, changes)


def _plain_indent(text: str, start: int) -> tuple[int, int, str]:
    """libcst wants each indent to begin with the one around it, character for character.

    Python only wants the same blocks whether a tab is one column wide or eight, so a space can
    stand for a tab. A form feed resets the count, and a backslash ends it.
    """
    found = _INDENT.match(text, start)
    written = found[0] if found else ""
    widths = (len(part.rpartition("\f")[2]) for part in written.split("\\\n"))
    width = next(filter(None, widths), 0)
    blank_line = "\n".rjust(len(written) - width) if width < len(written) else ""
    return start, start + len(written), blank_line + " " * width
