"""What a term may be to torch: a tensor, a module or neither, and on which device."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

from devlint.analysis.devices import Device, Where
from devlint.analysis.terms import Call, Term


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


def unplaced(term: Term, kind: Kind = Kind.MAYBE) -> Value:
    return Value(kind, Device(Where.UNKNOWN, term))
