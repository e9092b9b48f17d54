"""The other places that name a GPU, and that a fix of one place may leave behind."""

from __future__ import annotations

from collections.abc import Iterator

from devlint.devices.choices import Choice
from devlint.devices.devices import Device, Where
from devlint.devices.flow import values
from devlint.devices.meetings import Encounter
from devlint.devices.requirements import encounters_from
from devlint.devices.targets import Target, targets
from devlint.ir.terms import Call, Name, Param, Term
from devlint.ir.uses import dependants
from devlint.project.callers import arguments_for
from devlint.project.resolve import leaves

_NAMED = (Where.INDEX, Where.CURRENT)


def partners(target: Target, chosen: list[Choice]) -> list[Target]:
    """The targets in other bodies whose values meet this one's. Those of its own move with it."""
    own = {device.source.node for c in chosen if c.placement for device in c.placement.devices}
    met = {
        device.source.node: device
        for device in _devices_met(target)
        if _body(device.source) != _body(target.site)
        if device.source.node not in own or not device.guards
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
    for placement, _ in target.data_uses:
        sides = [
            found.others
            for found in encounters_from(target.site)
            if not _is_a_callers(found, target)
        ]
        sides += [list(values(network)) for network in _called_on(placement.call)]
        for side in sides:
            found = [each for value in side for each in _as_given(value.device)]
            gpus = [each for each in found if each.where is not Where.CPU]
            if all(each.where in _NAMED for each in gpus):
                yield from gpus


def _is_a_callers(found: Encounter, target: Target) -> bool:
    """What a caller gives to a device parameter is its choice, and stays so."""
    return bool(found.calls) and found.meeting.term.run is target.site.run


def _as_given(device: Device) -> list[Device]:
    """For a parameter, where its callers have it."""
    source = device.source if device.where is Where.SAME_AS else None
    given = arguments_for(source) if isinstance(source, Param) else []
    return [value.device for argument in given for value in values(argument)] or [device]


def _called_on(placed: Term) -> list[Term]:
    """The variables that are called with the value, and so may be networks."""
    return [
        call.function
        for call in dependants(placed)
        if isinstance(call, Call) and isinstance(call.function, Name)
        if placed in leaves(call.argument(0), 0)
    ]
