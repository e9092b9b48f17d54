"""The other places that name a GPU, and that a repair of one place may leave behind."""

from __future__ import annotations

from collections.abc import Iterator

from devlint.devices.devices import Device, Where
from devlint.devices.flow import encounters, local_dependants
from devlint.devices.targets import Target, targets
from devlint.devices.tensors import values
from devlint.ir.terms import Call, Name, Param, Term
from devlint.project.callers import arguments_for
from devlint.project.resolve import leaves

_NAMED = (Where.INDEX, Where.CURRENT)


def partners(target: Target) -> list[Target]:
    """The targets in other bodies whose values meet this one's. Those of its own move with it."""
    met = {
        device.source.node: device
        for device in _devices_met(target)
        if _body(device.source) != _body(target.site)
    }
    return [
        other
        for node, device in met.items()
        for other in targets(device.source.run.module, device.where)
        if other.site.node is node and other is not target and not other.is_default
    ]


def _body(term: Term) -> object:
    return term.run.function or term.run.module


def _devices_met(target: Target) -> Iterator[Device]:
    """Those of the operands that are on a named GPU whatever the program chooses."""
    for placement, device in target.data_uses:
        sides = [found.others for found in encounters(placement.call, device)]
        sides += [list(values(network)) for network in _called_on(placement.call)]
        for side in sides:
            found = [each for value in side for each in _as_given(value.device)]
            if all(each.where in _NAMED for each in found):
                yield from found


def _as_given(device: Device) -> list[Device]:
    """For a parameter, where its callers have it."""
    source = device.source if device.where is Where.SAME_AS else None
    given = arguments_for(source) if isinstance(source, Param) else []
    return [value.device for argument in given for value in values(argument)] or [device]


def _called_on(placed: Term) -> list[Term]:
    """The variables that are called with the value, and so may be networks."""
    return [
        call.function
        for call in local_dependants(placed)
        if isinstance(call, Call) and isinstance(call.function, Name)
        if placed in leaves(call.argument(0), 0)
    ]
