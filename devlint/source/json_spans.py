"""Finds where values lie in valid JSON text, so that one can be edited and the rest kept."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

Span = tuple[int, int]

_DECODER = json.JSONDecoder()
_FILLER = re.compile(r"[ \t\r\n,:]*")
_CHARACTER = re.compile(
    r"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\u\w{4}|\\.|.", re.DOTALL | re.ASCII
)


def items(text: str, start: int) -> Iterator[Span]:
    """The elements of the array at `start`, or the keys and values of the object there."""
    position = start + 1
    while text[position := _skip_filler(text, position)] not in "]}":
        end = _DECODER.raw_decode(text, position)[1]
        yield position, end
        position = end


def member(text: str, start: int, key: str) -> Span:
    """The value of `key` in the object at `start`; the last one, as `json.loads` has it."""
    spans = list(items(text, _skip_filler(text, start)))
    pairs = zip(spans[::2], spans[1::2], strict=True)
    return {json.loads(text[name[0] : name[1]]): value for name, value in pairs}[key]


def character_offsets(text: str, string: Span) -> list[int]:
    """Where each character of a string starts in `text`, however it is escaped."""
    return [found.start() for found in _CHARACTER.finditer(text, string[0] + 1, string[1] - 1)]


def _skip_filler(text: str, position: int) -> int:
    filler = _FILLER.match(text, position)
    return filler.end() if filler else position
