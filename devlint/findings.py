"""What a lint run produces. Lines and columns count from 1, in characters; ends are exclusive."""

from __future__ import annotations

import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Severity = Literal["error", "warning"]
Safety = Literal["safe", "unsafe"]


@dataclass(frozen=True, order=True)
class Edit:
    """Replace a range of the source with `text`."""

    line: int
    column: int
    end_line: int
    end_column: int
    text: str
    cell: int | None = None


@dataclass(frozen=True)
class Fix:
    """Edits that are applied together or not at all. Two fixes may hold the same edit."""

    title: str
    safety: Safety
    edits: tuple[Edit, ...]


@dataclass(frozen=True)
class Related:
    """A place that holds evidence for a finding."""

    path: Path
    line: int
    column: int
    message: str
    cell: int | None = None


@dataclass(frozen=True)
class Finding:
    """One place that needs an edit."""

    path: Path
    line: int
    column: int
    end_line: int
    end_column: int
    code: str
    rule: str
    severity: Severity
    message: str
    related: tuple[Related, ...] = ()
    fix: Fix | None = None
    cell: int | None = None
    scope: str = ""
    """The dotted name of the enclosing function, or "" at module level."""


class UnreadableSource(Exception):
    """A file cannot be read, decoded, parsed or analysed. The message names the cause."""

    def __init__(self, cause: str, line: int = 1, column: int = 1) -> None:
        super().__init__(cause)
        self.line = line
        self.column = column


def internal_error(fault: BaseException) -> UnreadableSource:
    """Names the type and the place only: printing a libcst node can take minutes."""
    place = ""
    for frame, line in traceback.walk_tb(fault.__traceback__):
        if (module := frame.f_globals.get("__name__", "")).startswith("devlint"):
            place = f" at {module}:{line}"
    return UnreadableSource(f"internal error in devlint: {type(fault).__name__}{place}")
