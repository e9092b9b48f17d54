"""What a rule returns. The engine turns it into a finding, with positions."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from devlint.analysis.terms import Term
from devlint.findings import Severity


class Splice(NamedTuple):
    """Replace the text between two offsets of the file."""

    start: int
    end: int
    text: str


class SafeForm(Enum):
    """The closed list of safe fixes. Only the proofs in `fixes/safe/` hand one out."""

    CHOSEN_DEVICE = auto()
    OBEYED_OPTION = auto()
    SET_DEVICE = auto()
    LOCAL_RANK = auto()
    BESIDE_OPERAND = auto()
    CPU_BEFORE_NUMPY = auto()
    GUARDED_CALL = auto()
    LOAD_ONTO_CPU = auto()
    REFUSED_DEVICE = auto()


@dataclass(frozen=True, eq=False)
class Repair:
    title: str
    splices: tuple[Splice, ...]
    form: SafeForm | None = None
    """The safe form that it is proven to have. Without one, it is unsafe."""


def best_of(repairs: Iterable[Repair]) -> Repair | None:
    """The first that is safe, or else the first."""
    first = None
    for repair in repairs:
        if repair.form:
            return repair
        first = first or repair
    return first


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
