"""Colour, and keeping the user's text from steering the terminal."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal

Role = Literal["error", "warning", "strong", "gutter", "good"]

_CODES: dict[Role, str] = {
    "error": "1;31",
    "warning": "1;33",
    "strong": "1",
    "gutter": "34",
    "good": "32",
}
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class Style:
    colour: bool = False

    def paint(self, role: Role, text: str) -> str:
        return f"\x1b[{_CODES[role]}m{text}\x1b[0m" if self.colour else text


def printable(text: str) -> str:
    """One line of text in which control characters are spelled out."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)
