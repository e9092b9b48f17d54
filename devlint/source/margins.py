"""What IPython takes off the left of pasted code: prompts, and an indent of the whole cell."""

from __future__ import annotations

import re
from collections.abc import Sequence

from devlint.source.lexical import marks
from devlint.source.text import splice

_DOCTEST_START = re.compile(r"^[ \t]*>>>", re.MULTILINE)
_DOCTEST_PROMPT = re.compile(r"[ \t]*(?:>>>|\.\.\.(?!:))[ \t]?")
_IPYTHON_PROMPT = re.compile(r"(?:(?:\[nav\]|\[ins\])? )?In \[\d+\]: |[ \t]*\.{3,}: ?")


def first_code_line(lines: Sequence[str]) -> int | None:
    is_code = (line.strip() and not line.lstrip().startswith("#") for line in lines)
    return next((index for index, found in enumerate(is_code) if found), None)


def without_margins(lines: Sequence[str]) -> list[str]:
    """The end of each line, as much of it as IPython runs."""
    if _has_doctest_prompts("\n".join(lines)):
        lines = _without(_DOCTEST_PROMPT, lines)
    first_two = [line for line in lines if line.strip()][:2]
    if any(_IPYTHON_PROMPT.match(line.lstrip()) for line in first_two):
        lines = _without(_IPYTHON_PROMPT, _dedented(lines))
    return _dedented(lines)


def _has_doctest_prompts(text: str) -> bool:
    if ">>>" not in text:
        return False
    strings = ((start, end, '""') for kind, start, end in marks(text) if kind == "string")
    return bool(_DOCTEST_START.search(splice(text, strings)))


def _without(prompt: re.Pattern[str], lines: Sequence[str]) -> list[str]:
    return [line[found.end() :] if (found := prompt.match(line)) else line for line in lines]


def _dedented(lines: Sequence[str]) -> list[str]:
    index = first_code_line(lines)
    first = "" if index is None else lines[index]
    indent = first[: len(first) - len(first.lstrip(" \t"))]
    return [line.removeprefix(indent) for line in lines]
