"""A tensor that was left on the CPU is made on, or moved to, the device of what it meets.

Where the other operand is on the CPU, the edit does nothing. Where it is on a GPU, the operation
raised. So a run that worked can change only if it skipped that operation and still looked at the
tensor: each proof rules that out, or makes the edit at the operation itself.
"""

from __future__ import annotations

from devlint.devices.devices import ON_HOST, Where
from devlint.devices.flow import values
from devlint.devices.meetings import Encounter
from devlint.devices.mismatches import needs_host
from devlint.devices.placements import PLACES_DATA, placement_at, placements
from devlint.devices.value import contents
from devlint.fixes.forms import SafeForm
from devlint.fixes.proof.aliases import plain_callee, read_beside, sources
from devlint.fixes.proof.control import always_follows, is_caught
from devlint.fixes.proof.failures import may_raise_on_the_way
from devlint.fixes.proof.kinds import is_a_device, is_a_tensor, may_have_no_dimensions
from devlint.fixes.proof.places import Places, destination, named_by, places
from devlint.fixes.proof.sight import in_sight
from devlint.fixes.proof.uses import always_meets, on_its_way, only_goes_to, operands_at
from devlint.ir.terms import Call, Item, Name, Operation, Store, Term
from devlint.ir.uses import dependants, users
from devlint.project.names import api
from devlint.project.resolve import callee, constant, elements
from devlint.torch_api import cuda
from devlint.torch_api.frameworks import FX_TRACERS


def _form(is_proven: object) -> SafeForm | None:
    return SafeForm.BESIDE_OPERAND if is_proven else None


def _device_beside(at: Term, text: str) -> Places:
    written = read_beside(at, text)
    is_traced = any(map(at.run.module.code_has, FX_TRACERS))
    return named_by(written) if is_a_device(written) and not is_traced else frozenset()


def made_beside_operand(made: Call, device: str) -> SafeForm | None:
    """`device=` where the tensor is made, or a move straight after its random draw."""
    there = _device_beside(made, device)
    if not there or needs_host(made):
        return None
    return _form(
        always_meets(made, there, from_cpu=True)
        or (only_goes_to(made, there) and not is_caught(made))
    )


def moved_at_operation(found: Encounter, device: str) -> SafeForm | None:
    """`.to(device)` on the operand, inside the operation."""
    operation, operand = found.meeting.term, found.side.term
    operands = operands_at(operation)
    others = operands.meet_on(operand, _device_beside(operation, device))
    is_on_host = all(value.device.where in ON_HOST for value in values(operand))
    return _form(
        operand in operands.terms
        and is_a_tensor(operand)
        # A tensor on a GPU takes an index, or a factor without dimensions, from the CPU.
        and any(operands.strict or not may_have_no_dimensions(other) for other in others)
        and (is_on_host or not operands.table)
        and not may_raise_on_the_way(operand)
        and not is_caught(operation)
        and not _result_meets_the_original(found)
    )


def _result_meets_the_original(found: Encounter) -> bool:
    """Then what stays on the CPU raises later, where it may get no finding."""
    made, later = found.value.device.source, set(dependants(found.meeting.term)[1:])

    def is_original(term: Term) -> bool:
        return term not in later and any(value.device.source is made for value in values(term))

    def places_of_result(*terms: Term) -> set[Where]:
        held = contents(value for term in terms if term in later for value in values(term))
        return {value.device.where for value in held if value.has_device}

    for term in later:
        given = operands_at(term).terms
        if isinstance(term, Item) and term not in term.run.targets:
            if is_original(term.base) and places_of_result(term.key) - {Where.CPU}:
                return True
        elif any(map(is_original, given)) and Where.UNKNOWN in places_of_result(*given):
            return True
    return False


def moved_before_accumulating(made: Call, found: Encounter, device: str) -> SafeForm | None:
    """`total = total.to(device)` above `total += ...`, where no other name has that tensor."""
    operation, total = found.meeting.term, found.side.term
    if not isinstance(operation, Operation) or not isinstance(total, Name):
        return None
    kept = [user for user in users(made) if isinstance(user, Store)]
    reads = [
        user for user in users(made) if isinstance(user, Name) and user not in made.run.targets
    ]
    is_unshared = len(kept) == 1 and all(
        read is total or read.order > total.order for read in reads
    )
    is_plain = total.value is made and not made.argument(None, "requires_grad")
    return moved_at_operation(found, device) if is_unshared and is_plain else None


def assigned_move(move: Call) -> SafeForm | None:
    """`x = x.to(device)` for a statement that threw the copy away."""
    placement, there = placement_at(move), destination(move)
    given = [argument for argument in move.arguments if argument.keyword != "non_blocking"]
    if placement is None or not isinstance(move.receiver, Name) or len(given) > 1:
        return None
    if placement.spec and not is_a_device(placement.spec):
        return None
    # Unseen code may take a batch whose own `to` works in place, or be a `DataParallel`.
    is_sized = not may_have_no_dimensions(move.receiver)
    return _form(always_meets(move, there, from_cpu=not is_sized, in_sight=True))


def forwarded_device(call: Call, parameter: str, device: str) -> SafeForm | None:
    """`device=` for a plain function whose default places a value that meets one on that device."""
    target, inlined = callee(call), plain_callee(call)
    if target is None or inlined is None:
        return None  # An override may lack the keyword.
    body, there = target.function.run, _device_beside(call, device)
    param = body.params[parameter]
    default = constant(getattr(param, "default", None))
    # The callee must not tell a string from a `torch.device`.
    specs = {
        p.spec
        for p in placements(body)
        if p.role in PLACES_DATA and not p.call.argument(None, "generator")
    }
    is_only_placed_with = not body.nested and all(
        read in specs for read in users(param) if read not in body.targets
    )
    if not isinstance(default, str) or not is_only_placed_with or needs_host(call):
        return None
    starts = [
        placement.call
        for placement in placements(inlined)
        if placement.spec and sources(placement.spec) == (inlined.params[parameter],)
        if always_follows(call, placement.call)
    ]
    starts += [call] * all(param in places(result) for result in body.returns)
    return _form(any(always_meets(start, there, from_cpu=default == "cpu") for start in starts))


def staged_for_nccl(made: Call, collective: Call, device: str) -> SafeForm | None:
    """The other operand is a group that takes only CUDA tensors."""
    sight = in_sight(made.run.module)
    joins = [call for call in sight.calls if api(call) == cuda.JOIN_GROUP] if sight else []
    is_nccl = bool(joins) and all(constant(join.argument(0, "backend")) == "nccl" for join in joins)
    is_sent = any(
        term is collective and not same.isdisjoint(collective.positional[:2])
        for term, same in on_its_way(made)
    )
    has_other_groups = sight is None or any(api(call) == cuda.NEW_GROUP for call in sight.calls)
    listed = (item.term for given in collective.positional for item in elements(given) or ())
    others_stay = any(v.device.where in ON_HOST for item in listed for v in values(item))
    return _form(
        is_nccl
        and not has_other_groups
        and not others_stay
        and api(collective) in cuda.TENSOR_COLLECTIVES
        and is_sent
        and always_follows(made, collective)
        and _device_beside(made, device)
        and not needs_host(made)
    )
