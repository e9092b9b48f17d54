"""A device error that a run met, with what the back end knew of its operands."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from devlint.runtime.agent import categories

Record = dict[str, Any]


@dataclass(frozen=True)
class Line:
    path: Path
    number: int
    span: tuple[int, ...] | None = field(default=None, compare=False)
    """Of the expression: its first and last line, and its UTF-8 offsets in those."""


@dataclass(frozen=True)
class Note:
    line: Line | None
    message: str


@dataclass(frozen=True)
class Operand:
    device: str
    made: Line | None
    """Where it, or the tensor that it was computed from, got onto that device."""
    how: str = ""
    """`default` if no device was named, and `current` for a GPU without an index."""
    operation: str = ""
    is_direct: bool = False
    """Whether that line made the call itself, and not through a library."""
    is_random: bool = False
    is_weight: bool = False
    is_attribute: bool = False
    in_constructor: bool = False
    in_test_code: bool = False

    @property
    def lacks_device(self) -> bool:
        return self.how == "default" and self.is_direct and self.device == "cpu"

    @property
    def note(self) -> Note:
        subject = f"the {'weight' if self.is_weight else 'tensor'} on {self.device}"
        if self.made is None:
            return Note(None, f"{subject} comes from outside your code")
        verb = (
            "moved"
            if self.operation == "to"
            else "loaded"
            if self.how in ("loaded", "batch")
            else "made"
        )
        return Note(self.made, f"{subject} was {verb} here")


@dataclass(frozen=True)
class Argument:
    """A tensor among the arguments of the failing call."""

    position: int | None
    """-1 for a method's receiver."""
    keyword: str | None
    element: int | None
    """Its place, if the argument is a list."""
    device: str
    is_stray: bool
    has_dimensions: bool


@dataclass(frozen=True)
class Anchor:
    """A variable that was on the GPU where the stray tensor belongs."""

    name: str
    kind: str
    """`tensor`, `device` or `module`."""
    is_related: bool
    """Whether it has the same origin as the tensor that the stray one met."""


@dataclass(frozen=True)
class Sight:
    """What the frames showed. Only `verify` asks for it."""

    line: Line | None
    """The call at which to move it: the use or, for a batch, the loop's call that led there."""
    operation: str
    callee: str
    """The function that received `arguments`; `__call__` for a module."""
    arguments: tuple[Argument, ...]
    names: tuple[str, ...]
    """The variables that held the stray tensor."""
    at_use: tuple[Anchor, ...]
    at_origin: tuple[Anchor, ...]


@dataclass(frozen=True)
class Fault:
    category: str
    message: str
    use: Line | None
    operands: tuple[Operand, ...] = ()
    """The stray one first."""
    in_test_code: bool = False
    mask: str | None = None
    ordinal: int | None = None
    visible: tuple[int, ...] | None = None
    sight: Sight | None = None

    @property
    def notes(self) -> tuple[Note, ...]:
        numbering = self.numbering
        return (Note(None, numbering),) if numbering else tuple(o.note for o in self.operands)

    @property
    def numbering(self) -> str | None:
        """Why the GPU that was asked for is not there."""
        mask = f"CUDA_VISIBLE_DEVICES={self.mask}"
        if self.category == "no-gpu" and self.mask is not None:
            return f"{mask} names none of this node's GPUs"
        if self.category != "invalid-ordinal":
            return None
        if self.visible is None:
            return self.mask and f"{mask} hides the other GPUs, and numbers these from cuda:0"
        count, asked = len(self.visible), f"cuda:{self.ordinal} was asked for"
        if self.mask is None:
            return f"{asked}, but the node has {count} GPU{'s' * (count != 1)}, numbered from 0"
        known = ", ".join(f"GPU {gpu} as cuda:{index}" for index, gpu in enumerate(self.visible))
        return (
            f"{asked}, but {mask} shows this process only {known}: an index counts within the mask"
        )


def line_from(record: Record) -> Line | None:
    if not record["at"]:
        return None
    return Line(Path(record["at"][0]), record["at"][1], tuple(record.get("span") or ()) or None)


def fault_from(record: Record) -> Fault:
    """`record` is the agent's account of an exception."""
    sight = record.get("sight")
    return Fault(
        categories.categorise(record["message"]),
        _summary(record["message"], record["type"]),
        line_from(record),
        tuple(map(_operand_from, record.get("operands", ()))),
        record.get("in_test_code", False),
        record["mask"],
        record.get("ordinal"),
        tuple(record["visible"]) if "visible" in record else None,
        sight
        and Sight(
            line_from(sight),
            sight["operation"],
            sight["callee"],
            tuple(Argument(**each) for each in sight["arguments"]),
            tuple(sight["names"]),
            tuple(Anchor(*each) for each in sight["at_use"]),
            tuple(Anchor(*each) for each in sight["at_origin"]),
        ),
    )


def _operand_from(record: Record) -> Operand:
    details = {key: value for key, value in record.items() if key not in ("at", "span")}
    return Operand(made=line_from(record), **details)


def _summary(text: str, kind: str) -> str:
    """One line. An error passed on from a worker holds a traceback, which ends with the cause."""
    lines = [line for line in text.splitlines() if line.strip()]
    if "Traceback (most recent call last)" in text:
        return next((line for line in reversed(lines) if re.match(r"[\w.]+: ", line)), lines[-1])
    return next((line for line in lines if line.partition(":")[0].endswith(kind)), lines[0])
