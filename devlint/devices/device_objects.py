"""Whether a value is a `torch.device`, as opposed to a string or a number that names one."""

from __future__ import annotations

from devlint.devices.devices import devices
from devlint.devices.flow import values
from devlint.ir.terms import Attribute, Call, Param, Term
from devlint.project.callers import arguments_for
from devlint.project.names import api, qualified
from devlint.project.resolve import constant, is_none, leaves


def is_device_object(term: Term, budget: int = 2) -> bool:
    """Whether a value is certainly a `torch.device`, where it is not None."""
    found = [leaf for leaf in leaves(term) if not is_none(leaf)]
    return bool(found) and all(_is_device_leaf(leaf, budget) for leaf in found)


def _is_device_leaf(leaf: Term, budget: int) -> bool:
    if isinstance(leaf, Attribute):
        held = values(leaf.base) if leaf.name == "device" else ()
        return bool(held) and all(value.is_tensor for value in held)
    if isinstance(leaf, Param):
        is_declared = qualified(leaf.annotation) == "torch.device" and not isinstance(
            constant(leaf.default), str
        )
        return (
            is_declared
            and budget > 0
            and not any(
                isinstance(constant(given), str)
                or (
                    any(d.option for d in devices(given))
                    and not is_device_object(given, budget - 1)
                )
                for given in arguments_for(leaf)
            )
        )
    return isinstance(leaf, Call) and api(leaf) == "torch.device"
