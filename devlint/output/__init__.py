"""Output formats, one module each."""

from __future__ import annotations

import importlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from devlint.output.entries import Entry
    from devlint.output.style import Style

FORMATS = ("full", "concise", "json", "sarif", "github", "gitlab")


def render(output_format: str, entries: Sequence[Entry], style: Style) -> str:
    text: str = importlib.import_module(f"{__name__}.{output_format}").render(entries, style)
    return text
