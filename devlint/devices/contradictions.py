"""Where a line that names a GPU goes against the device that its own code serves."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from devlint.devices.choices import Choice, Reach, body_choices, choices
from devlint.devices.conditions import (
    Proof,
    Topic,
    compatible,
    facts,
    guard_topics,
    is_for_every_rank,
    proves,
    topics,
)
from devlint.devices.current import is_current_gpu_set, is_masked
from devlint.devices.devices import CHOSEN, PER_RANK, Device, Where, devices
from devlint.devices.flow import values
from devlint.devices.guards import is_entered_under
from devlint.devices.inputs import is_network_step
from devlint.devices.interfaces import is_a_layers_work
from devlint.devices.layers import builds_its_object
from devlint.devices.meetings import Encounter, Need
from devlint.devices.placements import PLACES_DATA, Placement, Role
from devlint.devices.requirements import encounters_by_cause, encounters_from
from devlint.devices.targets import Target, is_staged_for_collective
from devlint.devices.workers import gpu_group
from devlint.ir.definitions import Module
from devlint.ir.terms import Attribute, Call, Guards, Param, Term, path_of, written_parts
from devlint.ir.uses import dependants
from devlint.project.classes import is_constructor, is_module_class, owner_of
from devlint.project.names import api, last_name
from devlint.project.resolve import callee
from devlint.torch_api import cuda


@dataclass(frozen=True)
class Contradiction:
    scenario: str
    """For instance "with --gpu 1"."""
    evidence: Term
    device: Device | None
    """Where the work is in that scenario; None for the CPU."""
    met: list[Encounter]
    chosen: list[Choice]

    def effect(self, index: int) -> str:
        """What goes wrong for work that is on the GPU with that index."""
        if self.device is None:
            return f"{self.scenario}, this still needs that GPU"
        if self.device.where is Where.INDEX:
            return f"this goes to cuda:{index}, and the work beside it to cuda:{self.device.index}"
        return f"{self.scenario}, this still goes to cuda:{index}"


def meetings_of(target: Target, placement: Placement) -> list[Encounter]:
    """Where what one use of a literal, or one `.cuda()`, placed meets a value from elsewhere."""
    return [
        each
        for each in _met(target, placement)
        if any(_is_elsewhere(v.device, target) for v in each.others)
    ]


def _met(target: Target, placement: Placement) -> list[Encounter]:
    found = [each for each in encounters_from(target.site) if each.meeting.need is Need.ONE_DEVICE]
    later = set(dependants(placement.call)) if found and len(target.data_uses) > 1 else None
    found = [each for each in found if later is None or each.outermost in later]
    # What its own function shows comes before what a caller adds.
    return sorted(found, key=lambda each: len(each.calls))


def on_another_gpu(target: Target) -> Contradiction | None:
    """A scenario in which the work is on another GPU than the one that `target` names."""
    is_current = target.where is Where.CURRENT
    for placement, device in () if target.is_default else target.uses:
        if placement.role in (Role.NAME, Role.HAND_ON) or _keeps_its_gpu(placement):
            continue
        if proves(device.guards, Proof.UNSET, Proof.EXACT, Proof.CPU):
            continue
        if is_current and (placement.role not in PLACES_DATA or is_current_gpu_set(placement.call)):
            continue
        met = meetings_of(target, placement)
        chosen = [
            choice
            for choice in _chosen_gpus(target, placement.call)
            if choice.gpu and compatible(choice.gpu.guards, device.guards)
        ]
        for other, evidence in _evidence(target, placement, met, chosen):
            scenario = other.when_on_another_gpu(target.index or 0)
            return Contradiction(scenario, evidence, other, met, chosen)
    return None


def _evidence(
    target: Target, placement: Placement, met: list[Encounter], chosen: list[Choice]
) -> Iterator[tuple[Device, Term]]:
    """The other devices that the code serves, each with what shows it, the clearest first."""
    call = placement.call
    beside = [
        (value, each)
        for each in met
        for value in each.others
        if _is_elsewhere(value.device, target)
        and (value.is_tensor or not value.is_guess or each.meeting.is_with_a_network)
        if value.device.where not in PER_RANK or is_for_every_rank(each.outermost)
    ]
    for value, _ in beside:
        if value.device.where is not Where.SAME_AS:
            shown = (c.term for c in chosen if c.gpu and c.gpu.source is value.device.source)
            yield value.device, next(shown, value.device.source)
    yield from ((c.gpu, c.term) for c in chosen if c.gpu and not c.follows_a_value)
    # A device in a variable is what the program chose, and its inputs are taken to be there too.
    if placement.role not in PLACES_DATA or not target.is_written_at(placement):
        return
    for value, each in beside:
        body = each.outermost.run
        follows = any(c.follows_a_value and c.term.run is body for c in chosen)
        if follows or (
            is_a_layers_work(body) and (value.is_tensor or each.meeting.is_with_a_network)
        ):
            yield value.device, each.meeting.term
    if is_staged_for_collective(call):
        return
    yield from _tested_inputs(call.guards)
    yield from ((c.gpu, c.term) for c in chosen if c.gpu and c.reach is Reach.BODY)
    moved = values(placement.subject) if placement.subject and is_network_step(call.run) else ()
    inputs = (
        v.device for v in moved if v.device.where is Where.SAME_AS and is_a_layers_work(call.run)
    )
    yield from ((device, device.source) for device in inputs if isinstance(device.source, Param))
    owner = owner_of(call.run)
    if owner and is_module_class(owner) and not builds_its_object(call.run):
        # A module that follows its input in one method is meant to work on any GPU.
        steps = (c for c in chosen if c.reach is Reach.CLASS and is_a_layers_work(c.term.run))
        yield from ((choice.gpu, choice.term) for choice in steps if choice.gpu)


def _chosen_gpus(target: Target, call: Call) -> list[Choice]:
    later = set(dependants(call))
    found = [
        choice
        for choice in choices(call)
        if choice.gpu and _is_elsewhere(choice.gpu, target)
        if not (choice.follows_a_value and choice.gpu.source in later)
    ]
    if not any(c.gpu and c.gpu.where in PER_RANK for c in found) and (group := gpu_group(call)):
        found.append(Choice(group, Reach.CALLER, Device(Where.LOCAL_RANK, group)))
    if not is_for_every_rank(call) or api(call) in cuda.DATA_PARALLEL:
        return [c for c in found if c.gpu and c.gpu.where not in PER_RANK]
    if is_staged_for_collective(call):
        return [c for c in found if c.gpu and c.gpu.where in PER_RANK]
    return found


def _is_elsewhere(other: Device, target: Target) -> bool:
    if other.where is Where.INDEX:
        named, site = other.source, target.site
        is_instead = named.run is site.run and not compatible(named.guards, site.guards)
        # Several literal indices are a plan for the model, not a choice of the user's.
        return target.where is Where.CURRENT and bool(other.index) and not is_instead
    if (other.option and not other.option.offers_an_index) or _is_set_without_an_index(other):
        return False
    return other.where in CHOSEN or other.where is Where.SAME_AS


def _is_set_without_an_index(device: Device) -> bool:
    """As `args.device` is where no flag declares it, and its file sets it to "cuda" or "cpu"."""
    read, option = device.source, device.option
    if not isinstance(read, Attribute) or option is None or option.term is not read:
        return False
    given = [
        each.where
        for run in read.run.module.runs(rf"\.{read.name}\s*=")
        for store in run.stores
        if path_of(store.target) == path_of(read)
        for each in devices(store.value)
    ]
    return bool(given) and set(given) <= {Where.CURRENT, Where.CPU}


def _keeps_its_gpu(placement: Placement) -> bool:
    """A cast to a CUDA tensor type leaves a tensor on whichever GPU it is."""
    cast = placement.subject if placement.call.method == "type" else None
    return cast is not None and not any(value.is_on_host for value in values(cast))


def _tested_inputs(guards: Guards) -> Iterator[tuple[Device, Term]]:
    """Those that the code accepts on any GPU, as `x` in `if x.is_cuda: y = y.cuda()`."""
    for fact in facts(guards):
        subject = (
            fact.subject
            if fact.proof is Proof.GPU and topics(fact.test) & Topic.PLACEMENT
            else None
        )
        is_a_device = isinstance(subject, Attribute) and subject.name == "device"
        if subject and (is_a_device or last_name(fact.test) == "is_cuda"):
            found = devices(subject) if is_a_device else (value.device for value in values(subject))
            yield from ((device, fact.test) for device in found if device.where is Where.SAME_AS)


def in_imported_code(module: Module, where: Where) -> Iterator[tuple[Encounter, Device]]:
    """The calls that give a value on a chosen device to a helper that names its own GPU."""
    for found in (each for met in encounters_by_cause(module).values() for each in met):
        site = found.value.device.source
        if found.value.device.where is not where or site.run.module is module or not found.calls:
            continue
        if not _is_the_callees_doing(found):
            continue
        is_its_own = is_a_layers_work(site.run) or any(c.gpu for c in body_choices(site.run))
        if (
            is_its_own
            or found.value.device.omitted
            or not site.run.function
            or site in site.run.defaults
        ):
            continue
        if proves(found.guards, Proof.UNSET, Proof.EXACT) or is_masked(found.outermost):
            continue
        if where is Where.CURRENT and any(map(is_current_gpu_set, (site, found.outermost))):
            continue
        target = Target(site, where, found.value.device.index)
        others = (v.device for v in found.others if not v.is_guess and v.device.where in CHOSEN)
        yield from ((found, other) for other in others if _is_elsewhere(other, target))


def _is_the_callees_doing(found: Encounter) -> bool:
    """False if the caller gave it that device, or only some other method leaves it on `self`."""
    site, declared = found.value.device.source, found.declared
    if declared is None or declared.value.device.source is not site:
        return False
    entered = {target.function.run for call in found.calls if (target := callee(call))}
    return owner_of(site.run) is None or is_constructor(site.run) or site.run in entered


def on_the_cpu(target: Target) -> Contradiction | None:
    """A scenario in which the work is on the CPU, and `target` still asks for a GPU."""
    for placement, device in () if target.is_default else target.data_uses:
        call = placement.call
        if guard_topics(_excusing(device.guards, call)) & Topic.DEVICE:
            continue
        if is_staged_for_collective(call) or is_entered_under(target.site.run, Topic.DEVICE):
            continue
        # A handler runs when the choice that was attempted could not be made.
        is_a_fallback = target.site.point.in_handler
        if chosen := [c for c in cpu_choices(call) if not (is_a_fallback and c.term.point.in_try)]:
            met = [
                found
                for found in _met(target, placement)
                if any(value.device.where is not Where.CURRENT for value in found.others)
            ]
            return Contradiction(chosen[0].cpu, chosen[0].term, None, met, chosen)
    return None


def cpu_choices(term: Term) -> list[Choice]:
    """The CPU paths of the code that reach `term` with no test of the device in between."""
    about = Topic.DEVICE | Topic.DISTRIBUTED
    if guard_topics(_excusing(term.guards, term)) & about:
        return []
    # Who reads a property, and under which tests, is not known.
    is_property = term.run.function is not None and term.run.function.is_decorated("property")
    found = [c for c in choices(term, Reach.BODY if is_property else Reach.CALLER) if c.cpu]
    return [] if found and is_entered_under(term.run, about) else found


def _excusing(guards: Guards, term: Term) -> Guards:
    """The guards, less any that only spares a value a move to where it already is."""
    moved = path_of(term.receiver) if isinstance(term, Call) and term.receiver else None
    looks = (f"{moved}.device", f"{moved}.is_cuda")
    return tuple(
        guard
        for guard in guards
        if proves((guard,), Proof.GPU)
        or not any(path_of(part) in looks for part in written_parts(guard.test))
    )
