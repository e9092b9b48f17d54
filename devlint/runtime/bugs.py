"""Gathers the faults of many tests into the few bugs behind them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from devlint.runtime.faults import Fault, Line, Note

MIXED = "mixed-devices"
NO_DEVICE_GIVEN = "no-device-given"
PLAIN_ATTRIBUTE = "plain-attribute"
CURRENT_GPU = "current-gpu"
_MOST_NOTES = 3


@dataclass(frozen=True)
class Bug:
    kind: str
    """A category of error, or one of the three causes of mixed devices above."""
    line: Line
    """Where the linter would report it: at the cause, if one line is plainly that."""
    faults: tuple[Fault, ...]
    tests: tuple[str, ...] = ()

    @property
    def message(self) -> str:
        fault = self.faults[0]
        if len(fault.operands) < 2:
            return "; ".join(filter(None, [fault.message.partition(": ")[2], fault.numbering]))
        stray, partner = fault.operands
        meets = f"meets one on {partner.device}"
        return {
            NO_DEVICE_GIVEN: f"`{stray.operation}` is given no device, and its CPU tensor {meets}",
            PLAIN_ATTRIBUTE: f"`Module.to` leaves this attribute on the CPU, where it {meets}",
            CURRENT_GPU: f"this goes to the current GPU, {stray.device}, and the tensor {meets}",
        }.get(self.kind, f"a tensor on {stray.device} {meets}")

    @property
    def notes(self) -> list[Note]:
        """The other end: where the stray tensor was used, or where it was made."""
        if self.kind == self.faults[0].category:
            ends = [fault.operands[0].note for fault in self.faults if fault.operands]
        else:
            ends = [Note(fault.use, "it is used here") for fault in self.faults]
        partners = [operand.note for operand in self.faults[0].operands[1:]]
        return [note for note in (*list(dict.fromkeys(ends))[:_MOST_NOTES], *partners) if note.line]


def bug_of(fault: Fault) -> Bug:
    """Of a fault that has a line."""
    assert fault.use is not None
    if len(fault.operands) == 2 and (stray := fault.operands[0]).made and not stray.is_weight:
        if stray.is_attribute and stray.lacks_device:
            return Bug(PLAIN_ATTRIBUTE, stray.made, (fault,))
        if stray.lacks_device and not stray.in_constructor:
            return Bug(NO_DEVICE_GIVEN, stray.made, (fault,))
        if stray.how == "current" and stray.is_direct:
            return Bug(CURRENT_GPU, stray.made, (fault,))
    return Bug(fault.category, fault.use, (fault,))


def gather(failures: Iterable[tuple[str, Fault]]) -> list[Bug]:
    """Takes pairs of a test and its fault. The bugs with the most tests come first."""
    singles = [(test, bug_of(fault)) for test, fault in failures if fault.use]
    # A use that needs a move for one stray tensor is mended by it for all.
    moves = {bug.line for _, bug in singles if bug.kind == MIXED}
    groups: dict[tuple[str, Line], list[tuple[str, Fault]]] = defaultdict(list)
    for test, bug in singles:
        [fault] = bug.faults
        needs_move = fault.use in moves and fault.category == MIXED
        groups[(MIXED, fault.use) if fault.use and needs_move else (bug.kind, bug.line)].append(
            (test, fault)
        )
    bugs = [
        Bug(kind, line, tuple(f for _, f in found), tuple(dict.fromkeys(t for t, _ in found)))
        for (kind, line), found in groups.items()
    ]
    return sorted(bugs, key=lambda bug: (-len(bug.tests), bug.line.path, bug.line.number))
