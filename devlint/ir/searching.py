"""Searches long texts for a pattern with many alternatives.

`re` skips quickly to a literal start, but tries a list of alternatives at each character.
"""

from __future__ import annotations

import re
from functools import lru_cache

_STRUCTURE = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|[()|]", re.DOTALL)
_GLOBAL_FLAGS = re.compile(r"\(\?[a-zA-Z]+\)")
_BOUNDARY_THEN_WORD = re.compile(r"\\b(\w+)(?![\w?*+{])")


@lru_cache(maxsize=4096)
def alternatives(pattern: str) -> tuple[re.Pattern[str], ...]:
    """Patterns of which one matches wherever `pattern` does."""
    bars, depth = [-1], 0
    for found in () if _GLOBAL_FLAGS.match(pattern) else _STRUCTURE.finditer(pattern):
        depth += (found[0] == "(") - (found[0] == ")")
        if found[0] == "|" and not depth:
            bars.append(found.start())
    ends = [*bars[1:], len(pattern)]
    return tuple(_compiled(pattern[bar + 1 : end]) for bar, end in zip(bars, ends, strict=True))


def _compiled(pattern: str) -> re.Pattern[str]:
    if found := _BOUNDARY_THEN_WORD.match(pattern):
        pattern = rf"{found[1]}(?<!\w{found[1]}){pattern[found.end() :]}"
    return re.compile(pattern)


def occurs(pattern: str, text: str) -> bool:
    return any(each.search(text) for each in alternatives(pattern))
