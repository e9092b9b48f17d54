"""The text of the statement at a position, reduced to what a formatter leaves alone."""

from __future__ import annotations

import re
from bisect import bisect_right

from devlint.source.lexical import marks

_LAYOUT = re.compile(r"""[\s\\(),'"]+""")


class Statements:
    """The logical lines of a module."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._starts = [0, *(end for kind, _, end in marks(text) if kind == "end"), len(text) + 1]

    def normalised_at(self, offset: int) -> str:
        """Without comments, white space, quotes, commas and parentheses."""
        index = bisect_right(self._starts, offset)
        statement = self._text[self._starts[index - 1] : self._starts[index]]
        pieces = []
        done = 0
        for kind, start, end in marks(statement):
            if kind == "comment":
                pieces.append(statement[done:start])
                done = end
        return _LAYOUT.sub("", "".join([*pieces, statement[done:]]))
