"""A finding as a rule gives it. The engine adds the rule's code and the positions."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from devlint.findings import Fix, Related, Severity
from devlint.ir.terms import Term

Note = tuple[Term, str] | Related
"""A `Related` is a note in a file that is not Python."""


@dataclass(frozen=True)
class Draft:
    severity: Severity
    term: Term
    message: str
    notes: tuple[Note, ...]
    fix: Callable[[], Fix | None] | None
    claims: tuple[Term, ...]
    exclusive: bool


def finding(
    severity: Severity,
    term: Term,
    message: str,
    *notes: Note,
    fix: Callable[[], Fix | None] | None = None,
    claims: Iterable[Term] = (),
    exclusive: bool = True,
) -> Draft:
    """A finding at `term`.

    `fix` is called later, so that a fault in it costs no finding. `claims` are further places that
    this finding explains, and that a less specific rule must not report. One that is not
    `exclusive` comes in addition to any other at the same place.
    """
    return Draft(severity, term, message, notes, fix, tuple(claims), exclusive)


error = partial(finding, "error")
warning = partial(finding, "warning")
