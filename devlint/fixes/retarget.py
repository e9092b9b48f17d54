"""Repairs that send a placement to another device."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from devlint.analysis.callers import arguments_for
from devlint.analysis.choices import Choice, Reach
from devlint.analysis.classes import is_module_class, method_of, outside_bases, self_attribute
from devlint.analysis.conditions import beyond
from devlint.analysis.definitions import Class, Module
from devlint.analysis.devices import CHOSEN, ON_HOST, PER_RANK, Where
from devlint.analysis.flow import encounters, local_dependants
from devlint.analysis.meetings import Encounter
from devlint.analysis.names import api, qualified
from devlint.analysis.placements import PLACES_DATA, Placement, Role, placements
from devlint.analysis.resolve import class_of, leaves, only
from devlint.analysis.tables import cuda
from devlint.analysis.targets import Target, is_staged_for_collective, targets
from devlint.analysis.tensors import values
from devlint.analysis.terms import (
    Call,
    Collection,
    Const,
    Param,
    Store,
    Term,
    remembered,
    written_parts,
)
from devlint.analysis.value import Kind
from devlint.fixes.device_text import DeviceText
from devlint.fixes.edits import (
    add_argument,
    before,
    quoted_for,
    rename_method,
    replace,
    replace_method_call,
    source,
    span,
    spell,
)
from devlint.fixes.ranks import local_rank_variable
from devlint.fixes.sources import device_texts, is_moved_again
from devlint.reports import Repair, Splice


def send(placement: Placement, device: DeviceText) -> tuple[Splice, ...] | None:
    """The edits that make one placement use `device`."""
    call = placement.call
    if call.method == "cuda":
        return _send_cuda_call(placement, device)
    if placement.spec is not None:
        refuses_cpu = placement.role in (Role.PIN, Role.BLOCK, Role.QUERY, Role.PARALLEL)
        if (placement.role is Role.LOAD and device.is_index) or (refuses_cpu and device.may_be_cpu):
            return None
        if api(call) in cuda.CUDA_TYPES or (placement.role is Role.HAND_ON and device.is_index):
            return None
        spec = placement.spec
        if isinstance(spec, Collection):
            return (replace(spec.items[0], device.text),) if len(spec.items) == 1 else None
        return (replace(spec, device.text),)
    return _send_legacy_type(placement, device)


def _send_cuda_call(placement: Placement, device: DeviceText) -> tuple[Splice, ...] | None:
    call = placement.call
    if not _has_to_method(call.receiver):
        return None
    method = "cuda" if device.is_index and not device.may_be_cpu else "to"
    # Argument by argument, so that the comments between them survive.
    if placement.spec is not None:
        given = (replace(placement.spec, device.text),)
    elif call.arguments:
        start = span(call, call.arguments[0].node)[0]
        given = (Splice(start, start, f"{device.text}, "),)
    else:
        given = (Splice(span(call)[1] - 1, span(call)[1] - 1, device.text),)
    # `.to(0, True)` would read 0 as a tensor, so `non_blocking` has to be named.
    named = [before(term, "non_blocking=") for term in call.positional[1:2]]
    return (rename_method(call, method), *given, *named)


def _has_to_method(receiver: Term | None) -> bool:
    """Some classes that are neither tensors nor modules define a `cuda` of their own."""
    if receiver is None or all(value.kind is not Kind.MAYBE for value in values(receiver)):
        return True
    if defined := class_of(receiver):
        return _has_to(defined)
    receiver.run.module.project.note_search()
    return _every_class_with_cuda_has_to(receiver.run.module)


@remembered
def _every_class_with_cuda_has_to(module: Module) -> bool:
    paths = dict.fromkeys([module.path, *module.project.search.containing("def cuda(")])
    return all(
        _has_to(function.owner)
        for path in paths
        for run in module.project.module(path, module).runs(named="cuda")
        if (function := run.function) and function.owner
    )


def _has_to(defined: Class) -> bool:
    is_inherited = is_module_class(defined) or (
        bool(outside_bases(defined)) and not method_of(defined, "cuda")
    )
    return is_inherited or method_of(defined, "to") is not None


def _send_legacy_type(placement: Placement, device: DeviceText) -> tuple[Splice, ...] | None:
    call = placement.call
    kind = call.function if placement.role is Role.CREATE else call.argument(0)
    name = str(kind.value) if isinstance(kind, Const) else qualified(kind)
    torch = spell(call, "torch")
    if name not in cuda.CUDA_TYPES or torch is None or kind is None:
        return None
    short = name.rpartition(".")[2]
    dtype = f"dtype={torch[0]}.{cuda.LEGACY_TYPES[short]}"
    if placement.role is Role.MOVE:
        edit = replace_method_call(call, f"to(device={device.text}, {dtype})")
        return (edit, *torch[1]) if len(call.arguments) == 1 else None
    given = call.positional
    if len(given) != len(call.arguments) or not given:
        return None
    if len(given) == 1 and isinstance(given[0], Collection) and given[0].kind == "list":
        factory = "tensor"
    elif len(given) > 1 or all(
        isinstance(leaf, Const)
        or getattr(leaf, "method", getattr(leaf, "name", "")) in ("size", "shape")
        for leaf in leaves(given[0])
    ):
        factory = "empty"
    else:
        return None  # One argument may be the data or a size.
    return (
        replace(kind, f"{torch[0]}.{factory}"),
        *add_argument(call, f"{dtype}, device={device.text}"),
        *torch[1],
    )


def repair_with_chosen(
    target: Target, met: list[Encounter], chosen: Iterable[Choice]
) -> Repair | None:
    """Send what a literal or a bare `.cuda()` places to the device that the program chose."""
    site = target.site
    written = [
        p
        for p, _ in target.uses
        if p.call.run is site.run and (p.call is site or (p.spec and site in written_parts(p.spec)))
    ]
    if not written:
        return None
    placement = max(written, key=lambda found: found.call.order)
    if len(placement.devices) > 1 or (is_staged_for_collective(placement.call) and not met):
        return None
    chosen = list(chosen)
    for device, choice in (*device_texts(placement.call, met, chosen), *_own_gpu(target, chosen)):
        subject = placement.subject
        if subject is not None and device.text == f"{source(subject)}.device":
            continue  # Callers may rely on this move of their input.
        if device.may_be_none and device.may_be_cpu and target.where is Where.CURRENT:
            # `.to(None)` would leave the value where it is.
            text = quoted_for(placement.call, f'"cuda" if {device.text} is None else {device.text}')
            device = DeviceText(text, certain=False, imports=device.imports)
        splices = (
            _rename(placement, device) if placement.role is Role.NAME else send(placement, device)
        )
        if splices:
            safe = device.certain and _is_meant(placement, met, choice) and not _has_a_plan(site)
            return Repair(
                f"use `{device.text}`",
                (*splices, *device.imports),
                safe and not _stays_on_gpu(target, device),
            )
    return None


def _is_meant(placement: Placement, met: list[Encounter], choice: Choice | None) -> bool:
    """Whether no run that worked had the value anywhere but on the new device."""
    if choice is None:
        return any(_forces(found, placement) for found in met)
    return (
        _feeds_a_given_network(placement, choice)
        or _meets_pinned_work(placement, choice)
        or _is_the_work_device(choice, placement)
    )


def _forces(found: Encounter, placement: Placement) -> bool:
    """Whether the meeting always happens, and raises unless both are on one device."""
    meeting = found.meeting
    if any(not guard.by_exit for guard in beyond(meeting.term.guards, placement.call.guards)):
        return False
    if meeting.first_decides:
        return found.side is not meeting.sides[0]  # A table on a GPU takes a CPU index.
    return meeting.strict or all(value.has_dimensions is not False for value in found.others)


def _has_a_plan(site: Term) -> bool:
    """Whether the file spreads its work over several literal GPUs."""
    literal = targets(site.run.module, Where.INDEX)
    return len({target.index for target in literal if target.data_uses}) > 1


def _own_gpu(target: Target, chosen: list[Choice]) -> Iterator[tuple[DeviceText, None]]:
    """The local rank for a literal. A launcher may show each rank only one GPU, so it is unsafe."""
    is_worker = any(choice.gpu and choice.gpu.where in PER_RANK for choice in chosen)
    if is_worker and target.where is Where.INDEX and (name := local_rank_variable(target.site)):
        yield DeviceText(name, certain=False, is_index=True, may_be_cpu=False), None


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


def _rename(placement: Placement, device: DeviceText) -> tuple[Splice, ...]:
    """A `torch.device(...)` has to stay one, since its attributes may be read."""
    call = placement.call
    inside = f'"cuda", {device.text}' if device.is_index else device.text
    return (Splice(span(call)[0], span(call)[1], f"{source(call.function)}({inside})"),)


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


def _stays_on_gpu(target: Target, device: DeviceText) -> bool:
    """Whether something downstream needs a GPU, so that the CPU would raise where it did not."""
    return device.may_be_cpu and any(is_staged_for_collective(p.call) for p, _ in target.uses)
