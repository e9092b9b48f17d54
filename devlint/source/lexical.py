"""Tells code from strings and comments.

The standard `tokenize` would do, but it is slow, rejects the syntax of newer Pythons and stops at
the first fault. This accepts any text.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

_QUOTES = ("'''", '"""', "'", '"')
# One leading character class lets `re` skip ahead several times faster than alternatives do.
_REST = r"""(?:(?<=#)[^\n]*|(?<=')''|(?<=")""|(?<=\\)\n|)"""
_CODE = re.compile(r"""[#'"\\()\[\]{}\n]""" + _REST)
_FIELD = re.compile(r"""[#'"\\()\[\]{}\n:]""" + _REST)
_TEMPLATE_PREFIX = re.compile(r"(?<!\w)(?:[ft]r?|r[ft])\Z", re.IGNORECASE)
_PLAIN_STOP = {
    quote: re.compile(rf"\\.|{quote}" + (r"|\n" if len(quote) == 1 else ""), re.DOTALL)
    for quote in _QUOTES
}
_TEMPLATE_STOP = {
    quote: re.compile(rf"\\[^{{}}]|{quote}|[{{}}]" + (r"|\n" if len(quote) == 1 else ""))
    for quote in _QUOTES
}

Kind = Literal["comment", "string", "open", "close", "continuation", "break", "end"]
"""A "break" is a line end inside brackets; an "end" closes a logical line."""
Mark = tuple[Kind, int, int]


@dataclass
class _Field:
    """An open replacement field of an f-string or t-string."""

    quote: str
    depth: int


def marks(text: str, position: int = 0) -> Iterator[Mark]:
    """Strings, comments, brackets and line ends, in order. The fields of an f-string are code."""
    depth = 0
    fields: list[_Field] = []
    while found := (_FIELD if fields else _CODE).search(text, position):
        start, position = found.span()
        token = found[0]
        if token == "\n":
            yield "break" if depth else "end", start, position
        elif token in "([{":
            depth += 1
            yield "open", start, position
        elif token[0] == "#":
            yield "comment", start, position
        elif token[0] == "\\":
            yield "continuation", start, position
        elif token in _QUOTES and not _TEMPLATE_PREFIX.search(text, max(start - 2, 0), start):
            position = _end_of_string(text, position, token)
            yield "string", start, position
        elif token in _QUOTES or (token in ":}" and fields and fields[-1].depth == depth):
            quote = token
            if token not in _QUOTES:
                # A format specification is read as more of the string.
                quote = fields.pop().quote
                depth -= 1
                yield "close", start, position
                start = position
            position, opens_field = _end_of_literal_part(text, position, quote)
            yield "string", start, position
            if opens_field:
                depth += 1
                fields.append(_Field(quote, depth))
                yield "open", position, position + 1
                position += 1
        elif token != ":":
            depth = max(depth - 1, fields[-1].depth if fields else 0)
            yield "close", start, position


def end_of_logical_line(text: str, position: int) -> int:
    """The offset after the logical line that starts at `position`."""
    return next((end for kind, _, end in marks(text, position) if kind == "end"), len(text))


def _end_of_string(text: str, position: int, quote: str) -> int:
    for found in _PLAIN_STOP[quote].finditer(text, position):
        if found[0] == quote:
            return found.end()
        if found[0] == "\n":
            return found.start()
    return len(text)


def _end_of_literal_part(text: str, position: int, quote: str) -> tuple[int, bool]:
    """Where an f-string's literal text stops, and whether a replacement field opens there."""
    while found := _TEMPLATE_STOP[quote].search(text, position):
        position = found.end()
        if found[0] == quote:
            return position, False
        if found[0] == "\n":
            return found.start(), False
        if found[0] == "{":
            if not text.startswith("{", position):
                return found.start(), True
            position += 1
    return len(text), False
