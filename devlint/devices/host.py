"""Tensors that start on the CPU: which were left there by mistake, and which belong there."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from devlint.devices.conditions import (
    Proof,
    Topic,
    facts,
    guard_topics,
    proves,
)
from devlint.devices.cpu_objects import is_kept_on_the_cpu
from devlint.devices.devices import MAY_BE_GPU, ON_HOST, Device, Where
from devlint.devices.factories import samples_on_host
from devlint.devices.flow import dependants, encounters, local_dependants
from devlint.devices.inputs import is_tested_as_no_tensor
from devlint.devices.meetings import Encounter, encounters_at
from devlint.devices.origins import (
    is_asked_for_its_device,
    may_be_on_gpu,
    numpy_inputs,
    packed_lengths,
)
from devlint.devices.passed import is_from_a_later_method, is_out_of_reach
from devlint.devices.placeholders import is_placeholder
from devlint.devices.placements import placement_at, placements
from devlint.devices.purpose import is_named_for_host
from devlint.devices.tensors import values
from devlint.devices.value import Kind, Value
from devlint.ir.terms import (
    Attribute,
    Call,
    Collection,
    Item,
    Name,
    Store,
    Term,
    written_parts,
)
from devlint.project.callers import entries
from devlint.project.classes import (
    is_self,
    self_attribute,
)
from devlint.project.names import api, last_name
from devlint.project.resolve import is_none, leaves
from devlint.torch_api import tensors


def is_moved_somewhere(made: Call) -> bool:
    """Whether any code tries to move what `made` creates, or gives it to a module to move."""
    return any(_moves(term, made) or _registers(term, made) for term in dependants(made))


def _moves(term: Term, made: Call) -> bool:
    return (
        isinstance(term, Call)
        and term.method in tensors.MOVES - {"cpu"}
        and term.receiver is not None
        and any(value.device.source.node is made.node for value in values(term.receiver))
        and not any(value.device.source.node is made.node for value in values(term))
    )


@dataclass(frozen=True)
class Clash:
    """A CPU value beside one that may be on a GPU."""

    encounter: Encounter
    other: Device


def clashes(start: Term, device: Device | None = None) -> Iterator[Clash]:
    """Where what `start` left on the CPU makes an operation raise."""
    for found in encounters(start, device):
        if found.value.device.where in ON_HOST and (clash := clash_at(found)):
            yield clash


def clash_at(found: Encounter) -> Clash | None:
    guards = found.guards
    if (
        not found.refuses_host
        or proves(guards, Proof.CPU)
        or (guard_topics(guards) & Topic.PLACEMENT and not proves(guards, Proof.GPU))
    ):
        return None
    if any(is_tested_as_no_tensor(leaf, guards) for leaf in _wholes(found.other.term)):
        return None
    if _is_made_beside(found):
        return None
    others = found.others
    if is_placeholder(found) or (
        any(v.device.where in ON_HOST for v in others)
        and not any(v.device.where in MAY_BE_GPU for v in others)
    ):
        return None
    if found.meeting.first_decides:
        others = [v for v in others if v.is_tensor or v.device.where is Where.SAME_AS]
    others = [value for value in others if not _follows_this_value(value, found)]
    other = next((value for value in others if may_be_on_gpu(value)), None)
    if other is None:
        return None
    if other.device.where is Where.SAME_AS and (
        _only_runs_on_cpu(found.meeting.term)
        or not _is_certainly_an_input(found)
        or _is_sent_to_another_input(found.meeting.term, other.device)
    ):
        return None
    if is_from_a_later_method(other.device, found.meeting.term):
        return None
    if is_kept_on_the_cpu(other.device, found.value.device.source, found.meeting.term):
        return None
    made = found.value.device.source.run
    if is_out_of_reach(other.device, found.value.device.source, found.meeting.term):
        return None
    if is_named_for_host(made) and other.device.source.run.module is not made.module:
        return None  # A test or a tool does not use every device that its library offers.
    return Clash(found, other.device)


def _is_made_beside(found: Encounter) -> bool:
    """Whether the other side is put on the device of a variable that may hold this very value."""
    made = found.other.term
    placement = placement_at(made) if isinstance(made, Call) else None
    if not placement or not placement.spec or not placement.follows_a_tensor:
        return False
    followed = values(placement.spec.parts[0])
    return any(value.device.source is found.value.device.source for value in followed)


def _wholes(operand: Term) -> list[Term]:
    """What an operand may be, or be a slice of."""
    is_slice = isinstance(operand, Item) and isinstance(operand.key, Collection)
    return leaves(operand.parts[0] if is_slice else operand, 0)


def _is_sent_to_another_input(meeting: Term, met: Device) -> bool:
    """Moving the result at once beside a different input shows that this one stays on the CPU."""
    return any(
        placement.follows_a_tensor
        and placement.subject is not None
        and meeting in written_parts(placement.subject)
        and all(device.source is not met.source for device in placement.devices)
        for placement in placements(meeting.run)
    )


def _is_certainly_an_input(found: Encounter) -> bool:
    """Following an input proves little, so the other side has to be a tensor on every path."""
    meeting = found.meeting.term
    runs = [found.value.device.source.run, *[meeting.run] * (meeting.run.caller is None)]
    if any(map(is_named_for_host, runs)) and not any(
        is_asked_for_its_device(value.device.source) for value in found.others
    ):
        return False
    kinds = {
        v.kind
        for v in found.other.values
        if not is_none(v.device.source) and v.device.where is not Where.UNKNOWN
    }
    return (
        not any(v.kind is Kind.NUMBER and not is_none(v.device.source) for v in found.other.values)
        and len(kinds - {Kind.PARAMETER}) <= 1
    )


def _follows_this_value(other: Value, found: Encounter) -> bool:
    """Whether the other side goes to a GPU only if a tensor that is on the CPU here is on one."""
    tested = (
        fact.subject
        for fact in facts(other.device.guards)
        if fact.proof is Proof.GPU and fact.subject
    )
    held = (
        subject.base if isinstance(subject, Attribute) and subject.name == "device" else subject
        for subject in tested
    )
    return any(value.device.where in ON_HOST for subject in held for value in values(subject)) or (
        (
            found.meeting.term.run.caller is not None
            or other.device.source.run is not found.side.term.run
        )
        and bool(guard_topics(other.device.guards) & Topic.PLACEMENT)
    )


def _only_runs_on_cpu(term: Term) -> bool:
    found = entries(term.run) if term.run.caller is None else []
    return bool(found) and all(proves(use.call.guards, Proof.CPU) for use in found)


def gpu_scenario(device: Device) -> str:
    """The scenario in which a value with this device is on a GPU."""
    if device.where is Where.SAME_AS:
        name = last_name(device.source) or device.source.text
        return f"when {'the module' if name == 'self' else f'`{name}`'} is on a GPU"
    if device.where is Where.OPTION:
        label = device.option.label if device.option else f"`{device.source.text}`"
        return f"when {label} names a GPU"
    return "on a host with a GPU"


def is_left_on_default_device(call: Call) -> bool:
    """Whether a call makes a tensor and says nothing of its device."""
    is_factory = api(call) in tensors.FACTORIES | tensors.HOST_FACTORIES or samples_on_host(call)
    if not is_factory or call.argument(None, "device"):
        return False
    if not all(
        value.device.where is Where.DEFAULT and value.device.source is call
        for value in values(call)
    ):
        return False
    return not any(_registers(term, call) for term in local_dependants(call))


def _registers(term: Term, made: Call) -> bool:
    """Whether a call makes the tensor part of a module, which takes it along when moved."""
    if not isinstance(term, Call):
        return False
    if (
        api(term) not in tensors.PARAMETERS | {"torch.nn.Buffer"}
        and term.method != "register_buffer"
    ):
        return False
    held = (value for given in term.arguments for value in values(given.value))
    return any(value.device.source.node is made.node for value in held)


def needs_host(start: Term) -> bool:
    """Whether something made from `start` is used where only a CPU tensor will do."""
    held = start.receiver if isinstance(start, Call) and start.discarded else start
    origins = {value.device.source.node for value in values(held or start)}
    for term in dependants(start):
        given = numpy_inputs(term) + packed_lengths(term)
        if any(value.device.source.node in origins for part in given for value in values(part)):
            return True
        for found in encounters_at(term):
            if (
                found.value.device.source.node in origins
                and found.others
                and all(v.device.where is Where.CPU for v in found.others)
            ):
                return True
    return False


def may_be_moved_elsewhere(built: Call) -> bool:
    """Whether a module is handed to code, or kept where code can reach it, that may move it."""
    # Weights that are assigned afterwards bring their own device.
    for store in built.run.stores:
        holder: Term = store.target
        while isinstance(holder, Attribute) and not is_self(holder.base):
            holder = holder.base
            if built in leaves(holder, 0):
                return True
    if built.run.caller is not None:
        return any(self_attribute(store.target) for store in built.run.stores)
    for term in dependants(built, into_callees=False):
        if (
            isinstance(term, Store)
            and not isinstance(term.target, Name)
            and built in leaves(term.value)
        ):
            return True
        if isinstance(term, Call | Collection):
            given = (
                term.items if isinstance(term, Collection) else [a.value for a in term.arguments]
            )
            is_handed = any(built in leaves(part) for part in given) and not (
                isinstance(term, Call) and api(term) == "print"
            )
            is_moved = (
                isinstance(term, Call)
                and term.method in tensors.MOVES
                and term.receiver is not None
                and any(
                    v.kind is Kind.MODULE and v.device.source is built
                    for v in values(term.receiver)
                )
            )
            if is_handed or is_moved:
                return True
    return False


def is_moved(term: Term) -> bool:
    """Whether it is the result of a move on every path, and so no list or number."""
    return all(isinstance(leaf, Call) and leaf.method in ("to", "cuda") for leaf in leaves(term))
