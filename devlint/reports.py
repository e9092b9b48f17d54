"""What a rule returns. The engine turns it into a finding, with positions."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from devlint.analysis.terms import Term
from devlint.findings import Severity


class Splice(NamedTuple):
    """Replace the text between two offsets of the file."""

    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Repair:
    title: str
    splices: tuple[Splice, ...]
    safe: bool


@dataclass(frozen=True)
class Report:
    term: Term
    severity: Severity
    message: str
    notes: tuple[tuple[Term, str], ...] = ()
    repair: Repair | None = None
    claims: tuple[Term, ...] = ()
    """Further places that this report explains, which a less specific rule must not report."""
    exclusive: bool = True
    """False for a report that comes in addition to any other at the same place."""


def shorten(code: str, width: int = 40) -> str:
    """A piece of code that fits in a message."""
    return code if len(code) <= width else code[: width - 3] + "..."
