"""The closed list of safe fixes, and the one way to make a fix."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum, auto

from devlint.findings import Edit, Fix


class SafeForm(Enum):
    """Only the proofs in `fixes/safe/` hand one out."""

    CHOSEN_DEVICE = auto()
    OBEYED_OPTION = auto()
    SET_DEVICE = auto()
    LOCAL_RANK = auto()
    BESIDE_OPERAND = auto()
    CPU_BEFORE_NUMPY = auto()
    GUARDED_CALL = auto()
    LOAD_ONTO_CPU = auto()
    REFUSED_DEVICE = auto()
    CAST_BEFORE_MOVE = auto()


def make_fix(title: str, edits: Iterable[Edit], form: SafeForm | None = None) -> Fix:
    """It is unsafe unless it is proven to have one of the safe forms."""
    return Fix(title, "safe" if form else "unsafe", tuple(sorted(set(edits))))


def best_of(fixes: Iterable[Fix]) -> Fix | None:
    """The first that is safe, or else the first."""
    first = None
    for fix in fixes:
        if fix.safety == "safe":
            return fix
        first = first or fix
    return first
