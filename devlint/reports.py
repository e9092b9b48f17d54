"""What a rule returns. The engine turns it into a finding, with positions."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from devlint.findings import Severity
from devlint.fixes.repairs import Repair
from devlint.ir.terms import Term


@dataclass(frozen=True)
class Report:
    term: Term
    severity: Severity
    message: str
    notes: tuple[tuple[Term, str], ...] = ()
    repair: Repair | Callable[[], Repair | None] | None = None
    """Or how to work it out, so that a fault there costs no finding."""
    claims: tuple[Term, ...] = ()
    """Further places that this report explains, which a less specific rule must not report."""
    exclusive: bool = True
    """False for a report that comes in addition to any other at the same place."""


def shorten(code: str, width: int = 40) -> str:
    """A piece of code that fits in a message."""
    return code if len(code) <= width else code[: width - 3] + "..."
