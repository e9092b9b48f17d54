"""What a term may be to torch: a tensor, a module or neither, and on which device."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum

from devlint.devices.devices import ON_HOST, Device, Where
from devlint.ir.terms import Call, Term
from devlint.project.resolve import is_none


class Kind(Enum):
    TENSOR = "tensor"
    PARAMETER = "parameter"
    MODULE = "module"
    MAYBE = "perhaps a tensor or a module; if so, on this device"
    NUMBER = "certainly neither"


@dataclass(frozen=True, eq=False)
class Value:
    kind: Kind
    device: Device
    has_dimensions: bool | None = None
    made_by: Call | None = None
    """For a module, the call that built it."""

    @property
    def is_tensor(self) -> bool:
        return self.kind in (Kind.TENSOR, Kind.PARAMETER)


Values = Callable[[Term, int], Sequence[Value]]
"""`tensors.values`, for the modules that it asks in its turn, and which so cannot import it."""


def are_tensors(found: Iterable[Value]) -> bool:
    """Where they are not None."""
    real = [value for value in found if not is_none(value.device.source)]
    return bool(real) and all(value.is_tensor for value in real)


def unplaced(term: Term, kind: Kind = Kind.MAYBE) -> Value:
    return Value(kind, Device(Where.UNKNOWN, term))


def beside(given: Term, found: Iterable[Value], kind: Kind) -> list[Value]:
    """The result of a call that is not in the tables, but that leaves a GPU tensor where it is."""
    return [
        Value(kind, value.device)
        if value.is_tensor and value.device.where not in ON_HOST
        else unplaced(given, kind)
        for value in found
    ]
