"""Whether a program certainly means a value to be on the device that a repair sends it to."""

from __future__ import annotations

from devlint.analysis.callers import arguments_for
from devlint.analysis.choices import Choice, Reach
from devlint.analysis.classes import method_of, self_attribute
from devlint.analysis.conditions import beyond
from devlint.analysis.devices import CHOSEN, ON_HOST, PER_RANK, Where, devices
from devlint.analysis.flow import encounters, local_dependants
from devlint.analysis.meetings import Encounter
from devlint.analysis.names import last_name
from devlint.analysis.placements import PLACES_DATA, Placement, Role, holds_no_tensor, placements
from devlint.analysis.resolve import callee, class_of, only
from devlint.analysis.tables.words import LOSS_WORDS, words
from devlint.analysis.targets import Target, is_staged_for_collective, targets
from devlint.analysis.tensors import values
from devlint.analysis.terms import (
    Call,
    Param,
    Store,
    Term,
    path_of,
)
from devlint.analysis.value import Kind
from devlint.fixes.device_text import DeviceText
from devlint.fixes.sources import is_moved_again


def is_meant(placement: Placement, met: list[Encounter], choice: Choice | None) -> bool:
    """Whether no run that worked had the value anywhere but on the new device."""
    if choice is None:
        return any(_forces(found, placement) for found in met)
    return (
        _feeds_a_given_network(placement, choice)
        or _meets_pinned_work(placement, choice)
        or _is_the_work_device(choice, placement)
        or _is_scored_against_the_output(placement, choice)
    )


def is_parked_later(placement: Placement) -> bool:
    """Whether the same variable goes on to a chosen device, which is then not where it works."""
    later, name = (
        set(local_dependants(placement.call)),
        path_of(placement.subject or placement.call),
    )
    return name is not None and any(
        other.subject in later
        and other.subject is not None
        and path_of(other.subject) == name
        and any(device.where in CHOSEN for device in other.devices)
        for other in placements(placement.call.run)
    )


def is_where_the_network_is(placement: Placement, device: DeviceText) -> bool:
    """Whether a wrapper is told of the very GPU that its network was moved to."""
    call = placement.call
    network = call.argument(0, "module") if placement.role is Role.PARALLEL else None
    named = call.point.lookup(device.text)
    if network is None or named is None:
        return False
    wanted = {found.source for found in devices(named)}
    return all(v.device.where in PER_RANK and v.device.source in wanted for v in values(network))


def _is_scored_against_the_output(placement: Placement, choice: Choice) -> bool:
    """Whether a loss always gets the value, and what a network made of an input on that device."""
    if choice.placement is None or choice.placement.call.run is not placement.call.run:
        return False
    mine, theirs = ({d.source for d in p.devices} for p in (placement, choice.placement))
    for call in local_dependants(placement.call):
        if not isinstance(call, Call) or not words(last_name(call.function)) & LOSS_WORDS:
            continue
        given = [{value.device.source for value in values(term)} for term in call.positional]
        is_plain = not callee(call) and not beyond(call.guards, placement.call.guards)
        if is_plain and given == [theirs, mine]:
            return True
    return False


def _forces(found: Encounter, placement: Placement) -> bool:
    """Whether the meeting always happens, and raises unless both are on one device."""
    meeting = found.meeting
    if any(not guard.by_exit for guard in beyond(meeting.term.guards, placement.call.guards)):
        return False
    if meeting.first_decides:
        return found.side is not meeting.sides[0]  # A table on a GPU takes a CPU index.
    return meeting.strict or all(value.has_dimensions is not False for value in found.others)


def has_a_plan(site: Term) -> bool:
    """Whether the file spreads its work over several literal GPUs."""
    literal = targets(site.run.module, Where.INDEX)
    return len({target.index for target in literal if target.data_uses}) > 1


def _meets_pinned_work(placement: Placement, choice: Choice) -> bool:
    """Whether the value always meets one on the current GPU, which this body has just chosen."""
    pin, call = choice.placement, placement.call
    if pin is None or pin.role is not Role.PIN or pin.call.run is not call.run:
        return False
    return not beyond(pin.call.guards, call.guards) and any(
        found.others
        and not beyond(found.meeting.term.guards, call.guards)
        and all(
            value.device.where is Where.CURRENT
            and value.device.source.run is call.run
            and value.device.source.order > pin.call.order
            for value in found.others
        )
        for device in placement.devices
        for found in encounters(call, device)
    )


def _feeds_a_given_network(placement: Placement, choice: Choice) -> bool:
    """Whether the value goes into a parameter for which every caller gives a moved network."""
    if choice.placement is None or choice.follows_a_value:
        return False
    mine = {device.source for device in placement.devices}
    wanted = {device.source.node for device in choice.placement.devices}
    for call in local_dependants(placement.call):
        if not isinstance(call, Call) or not call.positional:
            continue
        called = only(call.function, 0)
        if not isinstance(called, Param) or beyond(call.guards, placement.call.guards):
            continue
        given = [value for argument in arguments_for(called) for value in values(argument)]
        if (
            {value.device.source for value in values(call.positional[0])} == mine
            and {value.device.source for value in values(call.function)} == {called}
            and {value.device.source.node for value in given} == wanted
            and all(value.kind is Kind.MODULE for value in given)
        ):
            return True
    return False


def _is_the_work_device(choice: Choice, placement: Placement) -> bool:
    """Whether the body certainly means all its GPU work to be on the chosen device."""
    run = placement.call.run
    if (
        choice.reach > Reach.CLASS
        or choice.follows_a_value
        or (choice.gpu is None and not choice.cpu)
    ):
        return False
    data = [p for p in placements(run) if p.role in PLACES_DATA]
    others = {
        d.source.node
        for p in data
        for d in p.devices
        if d.where not in (Where.CURRENT, Where.INDEX, Where.CPU)
    }
    indices = {d.index for p in data for d in p.devices if d.where is Where.INDEX}
    swaps = any(all(d.where in ON_HOST for d in p.devices) for p in data)
    moves_module = choice.placement is not None and _moves_a_network(choice.placement)
    if placement.role is Role.QUERY:
        return choice.placement is not None and choice.placement.role is Role.PIN
    return (
        moves_module
        and len(others) <= 1
        and len(indices) <= 1
        and not swaps
        and _feeds(placement, choice)
        and not _is_bridged(placement, data)
    )


def _moves_a_network(placement: Placement) -> bool:
    subject = placement.subject
    if holds_no_tensor(subject):
        return False  # It works on any device, and so forces nothing.
    if placement.role is Role.NAME:
        return any(p.role is Role.MOVE and _moves_a_network(p) for p in _fed_by(placement))
    if subject is None or any(value.is_tensor for value in values(subject)):
        return False
    # What a network returns is data, and a network that moves its own input takes any device.
    is_output = isinstance(subject, Call) and any(
        value.device.where is not Where.UNKNOWN for value in values(subject.function)
    )
    defined = class_of(subject)
    forward = defined and method_of(defined, "forward")
    moves_input = forward and any(p.role is Role.MOVE for p in placements(forward.run))
    return not is_output and not moves_input


def _is_bridged(placement: Placement, data: list[Placement]) -> bool:
    """Whether what comes of the value is moved on, as in code that means to use two devices."""
    mine = set(local_dependants(placement.call))
    return any(
        other.subject in mine and any(device.where in CHOSEN for device in other.devices)
        for other in data
    )


def _fed_by(named: Placement) -> list[Placement]:
    later = set(local_dependants(named.call))
    return [p for p in placements(named.call.run) if p.spec in later and p is not named]


def _feeds(placement: Placement, choice: Choice) -> bool:
    """Whether the placed value and the network that was moved come together in a call."""
    assert choice.placement is not None
    mine = set(local_dependants(placement.call))
    theirs = local_dependants(choice.placement.call)
    stored = (term.target for term in theirs if isinstance(term, Store))
    kept = {self_attribute(target) for target in stored if not is_moved_again(target)} - {None}
    return any(
        isinstance(term, Call) and (term in theirs or self_attribute(term.function) in kept)
        for term in mine
    )


def stays_on_gpu(target: Target, device: DeviceText) -> bool:
    """Whether something downstream needs a GPU, so that the CPU would raise where it did not."""
    return device.may_be_cpu and any(is_staged_for_collective(p.call) for p, _ in target.uses)
