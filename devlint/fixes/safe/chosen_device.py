"""A literal index, or the current GPU, becomes the device that the program chose.

One of three arguments has to hold:

- The two name the same GPU on every host that has one, and the old code raised on the others.
- The value meets one that is on the chosen device, and a run in which they differed either raised
  there or cannot tell where the value is.
- The user asks for that device, the value goes to work there, and nothing in sight stays behind.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from devlint.devices.devices import CHOSEN, Device, Where, devices
from devlint.devices.flow import values
from devlint.devices.meetings import Encounter
from devlint.devices.options import Option, flags, option_reads
from devlint.devices.placements import PLACES_DATA, Placement, Role, holds_no_tensor, placements
from devlint.devices.targets import Target, is_staged_for_collective
from devlint.fixes.device_text import DeviceText
from devlint.fixes.forms import SafeForm
from devlint.fixes.proof.aliases import from_last_round, origins, read_beside, sources
from devlint.fixes.proof.checkpoints import is_only_copied
from devlint.fixes.proof.control import is_caught, runs_when_imported
from devlint.fixes.proof.kinds import is_a_device, is_a_tensor
from devlint.fixes.proof.networks import Input, is_a_device_move, treatment_of_input
from devlint.fixes.proof.places import CURRENT_GPU, Places, named_by, network_places, places
from devlint.fixes.proof.requests import is_asked_for
from devlint.fixes.proof.sight import in_sight
from devlint.fixes.proof.uses import always_meets, only_goes_to, other_readers
from devlint.ir.memo import remembered
from devlint.ir.terms import Call, Collection, Const, Either, Name, Store, Term, written_parts
from devlint.ir.uses import users
from devlint.project.classes import is_module_class, owner_of
from devlint.project.names import api, last_name
from devlint.project.resolve import constant, only
from devlint.torch_api import cuda, tensors
from devlint.torch_api.words import CONFIG_WORDS, INDEX_WORDS, Meaning, meaning_of, words


def sent_to_chosen(
    target: Target, placement: Placement, device: DeviceText, met: list[Encounter]
) -> SafeForm | None:
    call = placement.call
    written = read_beside(call, device.text)
    is_a_literal = any(
        isinstance(p, Const) and "cuda" in str(p.value) for p in written_parts(written)
    )
    if device.imports or is_a_literal or not is_a_device(written) or is_caught(call):
        return None
    if placement.role is Role.NAME:
        used = [each for each, _ in target.uses if each is not placement]
        is_proven = bool(used) and _is_only_given_to(call, used)
    else:
        used, is_proven = [placement], True
    is_proven = is_proven and all(_may_go(target, each, written, device, met) for each in used)
    return SafeForm.CHOSEN_DEVICE if is_proven else None


def _is_only_given_to(named: Call, used: list[Placement]) -> bool:
    """Whether nothing but these placements, all in its own body, sees a `torch.device`."""
    specs = {placement.spec for placement in used}
    return all(placement.call.run is named.run for placement in used) and all(
        other_readers(user) == [] if isinstance(user, Store) else user in specs
        for user in users(named)
        if not (isinstance(user, Call) and named in specs)
    )


def _may_go(
    target: Target, placement: Placement, written: Term, device: DeviceText, met: list[Encounter]
) -> bool:
    call, there = placement.call, named_by(written)
    if placement.role is Role.PARALLEL:
        return _is_told_where_its_network_is(placement, there)
    if placement.role not in PLACES_DATA or call.argument(None, "generator"):
        return False
    if (placement.spec is None and call.method != "cuda") or api(call) in cuda.CUDA_TYPES:
        # A legacy tensor type also casts, and leaves a tensor on the GPU that it is on.
        return False
    if call.receiver and call.method == "cuda" and _may_have_its_own_cuda(call.receiver):
        return False
    if device.may_be_cpu and is_staged_for_collective(call):
        return False
    if _is_the_same_gpu(target, written):
        return True
    if placement.role is Role.LOAD:
        return is_only_copied(call)
    if always_meets(call, there, from_cpu=False):
        return True
    is_asked = is_asked_for(written) and device.certain
    if (is_asked or api(call) not in tensors.RANDOM_FACTORIES) and only_goes_to(call, there):
        return True
    return (
        is_asked and _works_there(call, written, met) and _is_alone_in_sight(target.site, written)
    )


def _may_have_its_own_cuda(receiver: Term) -> bool:
    """`.to()` does not call an overridden `cuda()`."""
    if is_a_tensor(receiver):
        return False
    sight = in_sight(receiver.run.module)
    return sight is None or sight.overrides_cuda


def _is_told_where_its_network_is(placement: Placement, there: Places) -> bool:
    """DDP sends its inputs to `device_ids`, and fails unless the network is there."""
    call = placement.call
    network = call.argument(0, "module")
    is_ddp = api(call) in cuda.REPLICATORS - cuda.DATA_PARALLEL
    return is_ddp and network is not None and bool(there & network_places(network))


def _is_the_same_gpu(target: Target, written: Term) -> bool:
    old = CURRENT_GPU if target.where is Where.CURRENT else f"cuda:{target.index}"
    new = _with_a_gpu(written)
    return new == old or ({new, old} == {CURRENT_GPU, "cuda:0"} and _stays_on_gpu_0(target.site))


@remembered
def _with_a_gpu(device: Term) -> object:
    """The literal that a device is on every host with CUDA, or None."""
    if from_last_round(device):
        return None
    if isinstance(device, Const):
        return device.value
    if isinstance(device, Call) and api(device) == "torch.device" and len(device.arguments) == 1:
        return _with_a_gpu(device.arguments[0].value)
    test = only(device.test) if isinstance(device, Either) else None
    asked = api(test) if isinstance(test, Call) else ""
    if isinstance(device, Either) and asked in {"torch.cuda.is_available"} | cuda.MPS_AVAILABLE:
        return _with_a_gpu(device.no if asked in cuda.MPS_AVAILABLE else device.yes)
    found = set(map(_with_a_gpu, sources(device)))
    return found.pop() if len(found) == 1 else None


def _stays_on_gpu_0(site: Term) -> bool:
    """Whether nothing can make another GPU current: no importer, no call and no replica."""
    sight, owner = in_sight(site.run.module), owner_of(site.run)
    is_private = site.run.function is None or runs_when_imported(site.run.module)
    return (
        sight is not None
        and is_private
        and not (owner and is_module_class(owner))
        and not sight.starts_threads
        and not sight.sets_the_current_gpu
    )


def _works_there(call: Call, written: Term, met: list[Encounter]) -> bool:
    """Whether the value meets one on the chosen device, or is in one call with such a value."""
    there, chosen = named_by(written), _sources_of(devices(written))

    def is_there(other: Term) -> bool:
        placed = _sources_of(value.device for value in values(other))
        return bool(there & (places(other) | network_places(other))) or placed == chosen

    unmoved = _made_without_a_move(call)
    return any(is_there(found.other.term) for found in met) or any(
        is_there(other)
        for user in unmoved
        if isinstance(user, Call) and user is not call and not api(user)
        for other in _taking_part(user)
    )


def _made_without_a_move(start: Call) -> list[Term]:
    found: set[Term] = {start}
    pending: list[Term] = [start]
    for term in pending:
        fresh = [
            user
            for user in users(term)
            if user not in found and not (isinstance(user, Call) and is_a_device_move(user))
        ]
        found.update(fresh)
        pending += fresh
    return pending


def _taking_part(call: Call) -> list[Term]:
    """A network without weights is anywhere, and one that moves its input takes any."""
    treatment = treatment_of_input(call.function)
    if treatment is Input.MAY_BE_MOVED:
        return []
    has_weights = treatment is not Input.MEETS_THE_OTHERS and not holds_no_tensor(call.function)
    return [call.function] * has_weights + call.positional


def _sources_of(found: Iterable[Device]) -> set[object]:
    return {(device.option.term if device.option else device.source).node for device in found}


def _is_alone_in_sight(at: Term, written: Term) -> bool:
    """Whether nothing but `at` and the chosen device names a GPU, and could so be left behind."""
    sight, chosen = in_sight(at.run.module), devices(written)
    offered = [flag for flag in flags(at.run.module) if flag.picks_a_gpu]
    defaults = (option.default for option in (*offered, *(d.option for d in chosen)) if option)
    given = (part for origin in origins(written) for part in written_parts(origin))
    own = {term.node for term in (at, *(d.source for d in chosen), *defaults, *given) if term}
    others = _sources_of(
        device
        for placement in placements(at.run)
        if placement.role in PLACES_DATA
        for device in placement.devices
        if device.where in CHOSEN
    )
    return (
        sight is not None
        and all(tie.term.node in own or _is_a_setting(tie.term, chosen) for tie in sight.ties)
        and len(offered) <= 1
        and others <= _sources_of(chosen)
    )


def _is_a_setting(literal: Term, chosen: Sequence[Device]) -> bool:
    """Whether it is what a table or a configuration gives the very option that is read."""
    names = {device.option.name for device in chosen if device.option}
    for user in users(literal):
        if isinstance(user, Collection) and user.kind == "dict":
            return constant(user.keys[user.items.index(literal)]) in names
        if isinstance(user, Call) and words(last_name(user.function)) & CONFIG_WORDS:
            return any(user.argument(None, name) is literal for name in names)
    return False


def sent_to_flag(target: Target, flag: Option, device: DeviceText) -> SafeForm | None:
    """A flag that nothing reads takes the place of the only GPU named, which is its default."""
    site, index = target.site, target.index or 0
    sight, written = in_sight(site.run.module), read_beside(site, device.text)
    is_proven = (
        # A bare `--gpu` may as well be a switch or a count.
        (meaning_of(flag.name) is not Meaning.UNCLEAR or flag.help_words & INDEX_WORDS)
        and flag.default is not None
        # An index may have -1 for the CPU.
        and (flag.meaning is Meaning.DEVICE or flag.help_words.isdisjoint(("cpu", "1")))
        and constant(flag.default) in (index, f"cuda:{index}")
        and is_a_device(written)
        and _is_alone_in_sight(site, written)
        and any(placement.call.run.module is site.run.module for placement, _ in target.data_uses)
        and sight is not None
        and not any(
            last_name(read) == flag.name and not isinstance(read, Name)
            for run in sight.runs
            for read, _ in option_reads(run)
        )
        and not any(p.role not in PLACES_DATA | {Role.NAME} for p, _ in target.uses)
    )
    return SafeForm.CHOSEN_DEVICE if is_proven else None


def waits_for_chosen(call: Call, device: str) -> SafeForm | None:
    """`synchronize()` gets the device, where no work in sight is on another GPU."""
    written = read_beside(call, device)
    is_proven = (
        api(call) == "torch.cuda.synchronize"
        and call.discarded
        and is_a_device(written)
        and is_asked_for(written)
        and _is_alone_in_sight(call, written)
    )
    return SafeForm.CHOSEN_DEVICE if is_proven else None
