"""Where a place that names a GPU contradicts a choice of another GPU."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass

from devlint.devices.choices import Choice, Reach, moves_the_work, other_gpu_scenario
from devlint.devices.conditions import (
    Proof,
    Topic,
    compatible,
    facts,
    guard_topics,
    is_for_every_rank,
    proves,
)
from devlint.devices.detours import is_only_a_detour
from devlint.devices.devices import CHOSEN, ON_HOST, PER_RANK, Device, Where
from devlint.devices.effects import in_device_block
from devlint.devices.flow import encounters, local_dependants
from devlint.devices.libraries import serves_any_device
from devlint.devices.meetings import Encounter
from devlint.devices.options import flags, holder_of, is_configuration, parser_modules
from devlint.devices.origins import may_be_on_gpu
from devlint.devices.other_gpus import inputs_may_be_elsewhere, is_never_varied
from devlint.devices.passed import is_foreign, is_out_of_reach, passed_devices
from devlint.devices.placements import PLACES_DATA, Placement, Role, moves_to_host, placements
from devlint.devices.purpose import is_gpu_by_name, is_test_support
from devlint.devices.reach import choices
from devlint.devices.steering import is_steered, libraries_steer, program_steers
from devlint.devices.targets import Target, is_staged_for_collective, targets
from devlint.devices.tensors import values
from devlint.devices.workers import gpu_group, is_set_up_elsewhere
from devlint.ir.terms import Call, Param, Run, Store, Term, path_of, written_parts
from devlint.project.callers import entries
from devlint.project.classes import (
    is_constructor,
    is_module_class,
    lineage,
    method_runs,
    owner_of,
    self_attribute,
)
from devlint.project.names import api, last_name
from devlint.project.resolve import leaves
from devlint.torch_api import cuda

_NO_OTHER_GPU = ON_HOST | {Where.CURRENT}


@dataclass(frozen=True)
class Contradiction:
    scenario: str
    """For instance "with --gpu 1"."""
    evidence: Term
    device: Device | None
    """Where the work is in that scenario; None for the CPU."""
    met: list[Encounter]
    chosen: list[Choice]


def only_under(term: Term, *proofs: Proof, budget: int = 3) -> bool:
    """Whether the term, or every known call that leads to it, runs only with one of the proofs."""
    if proves(term.guards, *proofs):
        return True
    found = entries(term.run) if budget else []
    return bool(found) and all(only_under(use.call, *proofs, budget=budget - 1) for use in found)


def is_cuda_method(term: Term) -> bool:
    """Whether the body is a class's own `cuda()`, which is the caller's request for a GPU."""
    function = term.run.function
    while function and function.name != "cuda":
        function = function.outer
    return function is not None


def with_other_gpu(target: Target) -> Contradiction | None:
    """A scenario in which the work is on another GPU than the one that `target` names."""
    if target.is_default or is_cuda_method(target.site) or is_test_support(target.site.run):
        return None
    for placement, device in target.uses:
        if placement.role in (Role.NAME, Role.HAND_ON) or proves(
            device.guards, Proof.UNSET, Proof.EXACT, Proof.CPU
        ):
            continue
        if target.where is Where.CURRENT and placement.role not in PLACES_DATA:
            continue
        if found := _other_gpu(target, placement, device):
            return found
    return None


def _other_gpu(target: Target, placement: Placement, device: Device) -> Contradiction | None:
    call = placement.call
    is_current = target.where is Where.CURRENT
    if is_current and (in_device_block(call) or is_steered(call)):
        return None
    if _keeps_its_gpu(placement):
        return None
    later = set(local_dependants(call))
    met = [
        found
        for found in encounters(call, device)
        if _elsewhere(found, target, later)
        if not any(
            is_out_of_reach(v.device, call, found.meeting.term, harmless=_NO_OTHER_GPU)
            for v in found.others
        )
    ]
    chosen = [
        c
        for c in choices(call)
        if c.gpu and _differs(c.gpu, target) and not _follows(c.gpu, later)
        if _bears_on(c, call, met) and not (c.follows_a_value and _takes_the_network(target))
    ]
    tested = _tested_operand(call, met)
    if (
        is_current
        and not tested
        and not _breaks_its_own_promise(call, met)
        and program_steers(call.run)
    ):
        return None
    if not any(c.gpu and c.gpu.where in PER_RANK for c in chosen) and (group := gpu_group(call)):
        chosen.append(Choice(group, Reach.CALLER, Device(Where.LOCAL_RANK, group)))
    if not is_for_every_rank(call) or api(call) in cuda.DATA_PARALLEL:
        chosen = [c for c in chosen if c.gpu and c.gpu.where not in PER_RANK]
    if is_staged_for_collective(call):
        chosen = [c for c in chosen if c.gpu and c.gpu.where in PER_RANK]
    explicit = (
        v.device
        for found in met
        for v in found.others
        if v.device.where in CHOSEN | {Where.INDEX}
        if _differs(v.device, target) and not is_foreign(v.device)
        if not _is_anothers_parameter(v.device, call) and not _is_a_callees_default(v.device, call)
        if not _is_another_scripts(v.device, call)
    )
    other = next((found for found in explicit if not _follows(found, later)), None) or tested
    if other is None and not chosen:
        return None
    blamed = other or chosen[0].gpu
    assert blamed is not None
    # A literal may well be where those inputs were put, unless it is seen to meet one.
    is_idle = blamed.where is Where.SAME_AS and (
        not (met or is_current) or not inputs_may_be_elsewhere(target)
    )
    if is_idle and tested:
        is_idle = not serves_any_device(call.run.module)
    if is_idle or is_only_a_detour(call) or is_never_varied(blamed):
        return None
    if blamed.where in CHOSEN and not _breaks_its_own_promise(call, met):
        if is_current and (libraries_steer(call.run) or libraries_steer(blamed.source.run)):
            return None
        if is_current and blamed.where in PER_RANK and is_set_up_elsewhere(call):
            return None
        if not is_current and _is_beside_the_choice(target, blamed, placement):
            return None
    evidence = next(
        (c.term for c in chosen if c.gpu and c.gpu.source is blamed.source), blamed.source
    )
    return Contradiction(other_gpu_scenario(blamed), evidence, blamed, met, chosen)


def _keeps_its_gpu(placement: Placement) -> bool:
    """A cast to a CUDA tensor type leaves a tensor on whichever GPU it is."""
    cast = placement.subject if placement.call.method == "type" else None
    return cast is not None and not any(value.device.where in ON_HOST for value in values(cast))


def _is_anothers_parameter(device: Device, place: Term) -> bool:
    """What the constructor of an unrelated class may be given is no choice of this code's."""
    owner = owner_of(device.source.run) if isinstance(device.source, Param) else None
    user = owner_of(place.run)
    return owner is not None and (user is None or owner not in lineage(user))


def _is_a_callees_default(device: Device, place: Term) -> bool:
    """A key that a helper in another file may do without is no option of this script's."""
    read = device.source
    is_optional = isinstance(read, Call) and read.method == "get" and len(read.arguments) > 1
    return is_optional and read.run.caller is not None and read.run.module is not place.run.module


def _is_another_scripts(device: Device, place: Term) -> bool:
    """A setting that a shared helper reads, where this script's own parser has no device flag."""
    read, script = device.source, place.run.module
    if read.run.module is script or not is_configuration(holder_of(read)):
        return False
    return parser_modules(script) == [script] and not flags(script)


def _is_beside_the_choice(target: Target, chosen: Device, placement: Placement) -> bool:
    """Whether a literal is what the setting gets, or a pin for runs that another file sets up."""
    if placement.role is Role.PIN and placement.call.guards:
        return (
            chosen.source.run is not placement.call.run and chosen.source.run.function is not None
        )
    return not (chosen.option and chosen.option.is_flag) and any(
        isinstance(store, Store)
        and is_configuration(holder_of(store.target))
        and last_name(store.target) == last_name(chosen.source)
        for store in local_dependants(target.site)
    )


def _follows(device: Device, later: Container[Term]) -> bool:
    """Whether a device is never any GPU but the current, or is read from what was just placed."""
    passed = passed_devices(device)
    is_current = bool(passed) and {given.where for given in passed} <= _NO_OTHER_GPU
    return is_current or (device.where is Where.SAME_AS and device.source in later)


def _breaks_its_own_promise(call: Term, met: list[Encounter]) -> bool:
    """A public function that takes a device owes it to callers whom no pin of ours reaches."""
    run = call.run
    sources = {
        value.device.source
        for found in met
        for value in found.others
        if value.device.where is Where.OPTION
    }
    return not owner_of(run) and not sources.isdisjoint(run.params.values()) and not entries(run)


def _differs(other: Device, target: Target) -> bool:
    if other.where is Where.INDEX:
        named, site = other.source, target.site
        is_instead = named.run is site.run and not compatible(named.guards, site.guards)
        # Several literal indices are a plan for the model, not a choice of the user's.
        return target.where is Where.CURRENT and bool(other.index) and not is_instead
    if other.option and not other.option.offers_an_index:
        return False
    return other.where in CHOSEN or other.where is Where.SAME_AS


def _elsewhere(found: Encounter, target: Target, later: Container[Term] = ()) -> bool:
    return any(
        _differs(v.device, target)
        and not _follows(v.device, later)
        and (v.is_tensor or v.device.where is not Where.SAME_AS or v.kind.name == "MODULE")
        for v in found.others
    )


def _bears_on(choice: Choice, call: Term, met: list[Encounter]) -> bool:
    """Following one tensor says something of another where they meet, or of a layer's input."""
    if choice.reach is Reach.CALLER and choice.gpu and choice.gpu.where not in PER_RANK:
        # A caller's option says little of a helper that is elsewhere, or is named for the GPU.
        is_apart = choice.term.run.module is not call.run.module or is_gpu_by_name(call.run)
        return bool(met) or not is_apart or (_is_a_layer(call.run) and not _obeys_a_switch(call))
    if not choice.follows_a_value:
        return True
    if _obeys_a_switch(call):
        return False
    followed = choice.gpu and choice.gpu.source
    if any(may_be_on_gpu(v) or v.device.source is followed for found in met for v in found.others):
        return True
    owner, function = owner_of(call.run), call.run.function
    if not owner or not function or function.is_decorated("staticmethod", "classmethod"):
        return False
    if not is_module_class(owner):
        # A wrapper works wherever the model is that it holds.
        spec = choice.placement.spec if choice.placement else None
        return spec is not None and any(map(self_attribute, written_parts(spec)))
    moved = leaves(call.receiver, 0) if isinstance(call, Call) else []
    return not is_constructor(call.run) and any(isinstance(leaf, Param) for leaf in moved)


def _is_a_layer(run: Run) -> bool:
    owner = owner_of(run)
    return owner is not None and is_module_class(owner)


def _obeys_a_switch(call: Term) -> bool:
    """Code that an option sends to the GPU, or whose constructor is, offers no choice of GPU."""
    if guard_topics(call.guards) & Topic.OPTION:
        return True
    owner = owner_of(call.run)
    return owner is not None and any(
        placement.spec is None and guard_topics(placement.call.guards) & Topic.OPTION
        for run in method_runs(owner, "cuda")
        if is_constructor(run)
        for placement in placements(run)
    )


def _tested_operand(call: Term, met: list[Encounter]) -> Device | None:
    """An operand that the code accepts on any GPU, as in `if x.is_cuda: y = y.cuda()`."""
    subjects = [
        fact.subject for fact in facts(call.guards) if fact.proof is Proof.GPU and fact.subject
    ]
    tested = {
        value.device.source.node
        for subject in subjects
        for value in values(
            getattr(subject, "base", subject)
            if getattr(subject, "name", "") == "device"
            else subject
        )
    }
    inputs = [v.device for found in met for v in found.others if v.device.where is Where.SAME_AS]
    inputs += _inputs_sent_back(call)
    if is_gpu_by_name(call.run) and not program_steers(call.run):
        return next(iter(inputs), None)
    return next((device for device in inputs if device.source.node in tested), None)


def _inputs_sent_back(move: Term) -> list[Device]:
    """Those that a returned value was computed from on the CPU, as in `f(x.cpu()).cuda()`."""
    if not isinstance(move, Call) or move.receiver is None or move not in move.run.returns:
        return []
    return [
        value.device
        for call in move.run.calls
        if call.receiver and moves_to_host(call) and move.receiver in local_dependants(call)
        for value in values(call.receiver)
        if value.device.where is Where.SAME_AS
    ]


def _takes_the_network(target: Target) -> bool:
    """Whether a named device is also where the file puts its network, which all else follows."""
    is_a_wrappers = owner_of(target.site.run) is not None and not _is_a_layer(target.site.run)
    alike = [t for t in targets(target.site.run.module, target.where) if t.index == target.index]
    return any(
        placement.subject and moves_the_work(placement)
        for named in alike
        if len(named.data_uses) > 1 or is_a_wrappers or _fetches_a_layer(named, target)
        for placement, _ in named.data_uses
    )


def _fetches_a_layer(named: Target, target: Target) -> bool:
    """Whether the same body brings a layer to that GPU for a while, as offloading code does."""
    run = named.site.run
    if run is not target.site.run:
        return False
    returned = {
        path_of(call.receiver)
        for call in run.calls
        if call.receiver and call.discarded and moves_to_host(call)
    }
    return any(
        placement.call.discarded and placement.subject and path_of(placement.subject) in returned
        for placement, _ in named.data_uses
    )


def splits_a_network(target: Target) -> bool:
    """Whether it is in a network whose constructor puts layers on several literal GPUs."""
    if not _is_a_layer(target.site.run):
        return False
    owner = owner_of(target.site.run)
    stages = {
        other.index
        for other in targets(target.site.run.module, Where.INDEX)
        for placement, _ in other.data_uses
        if is_constructor(placement.call.run) and owner_of(placement.call.run) is owner
        if not placement.call.guards
    }
    return len(stages) > 1 and target.index in stages


def meets_an_input(target: Target) -> Contradiction | None:
    """A layer's literal GPU beside its input, which is wherever the layer was moved."""
    for placement, device in () if _takes_the_network(target) else target.data_uses:
        owner = owner_of(placement.call.run)
        if owner and is_module_class(owner):
            met = [
                found for found in encounters(placement.call, device) if _elsewhere(found, target)
            ]
            other = next(
                (
                    v.device
                    for found in met
                    for v in found.others
                    if v.device.where is Where.SAME_AS
                ),
                None,
            )
            if other and inputs_may_be_elsewhere(target):
                return Contradiction(other_gpu_scenario(other), met[0].meeting.term, other, met, [])
    return None
