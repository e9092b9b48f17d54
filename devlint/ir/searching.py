"""Searches long texts for a pattern with many alternatives.

`re` tries a list of alternatives at each character, and is slow to compile it. Most alternatives
begin with a word that the text lacks, which `in` tells much sooner.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

_STRUCTURE = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|[()|]", re.DOTALL)
_GLOBAL_FLAGS = re.compile(r"\(\?[a-zA-Z]+\)")
_LITERAL_START = re.compile(r"(\\b(?=\w))?((?:(?:[\w ]|\\\W)(?![?*+{]))*)")


def occurs(pattern: str, text: str) -> bool:
    return any(
        start in text and (each is None or _compiled(each).search(text))
        for start, each in _split(pattern)
    )


def alternatives(pattern: str, text: str) -> Iterator[re.Pattern[str]]:
    """Patterns of which one matches wherever in `text` this one does."""
    for start, each in _split(pattern):
        if start in text:
            yield _compiled(re.escape(start) if each is None else each)


@lru_cache(maxsize=4096)
def _split(pattern: str) -> list[tuple[str, str | None]]:
    """Each alternative's literal start, and its pattern unless that is all there is to it."""
    bars, depth = [-1], 0
    for found in () if _GLOBAL_FLAGS.match(pattern) else _STRUCTURE.finditer(pattern):
        depth += (found[0] == "(") - (found[0] == ")")
        if found[0] == "|" and not depth:
            bars.append(found.start())
    ends = [*bars[1:], len(pattern)]
    return [_with_start(pattern[bar + 1 : end]) for bar, end in zip(bars, ends, strict=True)]


def _with_start(pattern: str) -> tuple[str, str | None]:
    found = _LITERAL_START.match(pattern)
    if found is None or not found[2]:
        return "", pattern
    start, rest = re.sub(r"\\(.)", r"\1", found[2]), pattern[found.end() :]
    if found[1]:
        # With the literal first, `re` skips to it.
        return start, rf"{found[2]}(?<!\w{found[2]}){rest}"
    return start, pattern if rest else None


_compiled = lru_cache(maxsize=4096)(re.compile)
