"""A fix as a rule builds it, with offsets. The engine turns it into one with lines and columns."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple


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
