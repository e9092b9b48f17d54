"""Fixes that move a value to where an operation needs it."""

from __future__ import annotations

from collections.abc import Iterator

from devlint.devices.choices import Reach, choices
from devlint.devices.current import is_current_gpu_set
from devlint.devices.devices import ON_HOST
from devlint.devices.effects import Does
from devlint.devices.flow import is_tensor, values
from devlint.devices.meetings import Encounter
from devlint.devices.placements import is_moved
from devlint.devices.value import Kind
from devlint.devices.workers import is_accelerates_collective, only_nccl
from devlint.findings import Fix
from devlint.fixes import safe
from devlint.fixes.edits import append, before, source
from devlint.fixes.forms import best_of, make_fix
from devlint.fixes.moves import move_operand, place_on
from devlint.fixes.proof.failures import may_be_bfloat16, may_raise_on_the_way, may_require_grad
from devlint.fixes.scope import means_the_same
from devlint.fixes.sources import device_texts, from_choice
from devlint.ir.terms import Call, Collection, Item, Name, Term
from devlint.ir.uses import users


def move_to_the_other(found: Encounter, operand: str) -> Fix | None:
    move = _move_module if found.value.kind is Kind.MODULE else _move_tensor
    return best_of(move(found, f"move `{operand}`"))


def _move_tensor(found: Encounter, title: str) -> Iterator[Fix]:
    # Beside what was sent somewhere on purpose, the other operand may as well be the wrong one.
    is_forgotten = all(
        device.where in ON_HOST and getattr(device.source, "method", None) != "cpu"
        for device in (value.device for value in found.side.values)
    )
    found = found.declared or found
    for move in () if may_raise_on_the_way(found.side.term) else move_operand(found):
        form = safe.moved_at_operation(found, move.device) if is_forgotten else None
        yield make_fix(title, move.edits, form)


def _move_module(found: Encounter, title: str) -> Iterator[Fix]:
    built = found.value.made_by
    if built is None or built.run is not found.meeting.term.run:
        return
    for device, choice in device_texts(built, [found], choices(built, Reach.MODULE)):
        if choice is None:
            form = safe.made_beside_operand(built, device.text) if device.certain else None
            yield make_fix(title, append(built, f".to({device.text})"), form)


def copy_for_numpy(call: Call, given: list[Term]) -> Fix | None:
    is_data = call.method == "numpy" or all(is_tensor(held) or is_moved(held) for held in given)
    if not is_data or any(may_raise_on_the_way(held) or may_be_bfloat16(held) for held in given):
        return None
    edits = tuple(
        change
        for held in given
        for change in append(held, ".detach().cpu()" if may_require_grad(held) else ".cpu()")
    )
    return make_fix("copy it to the CPU first", edits, safe.copied_before_numpy(call, given))


def stage_for_collective(made: Call, collective: Call) -> Fix | None:
    is_nccl = not is_accelerates_collective(collective) and only_nccl(collective)
    device = _staging_device(made, collective) or (
        '"cuda"' if is_nccl and is_current_gpu_set(made, Does.MAKE_CURRENT) else None
    )
    edits = place_on(made, device) if device else None
    if not device or not edits:
        return None
    return make_fix(f"make it on `{device}`", edits, safe.staged_for_nccl(made, collective, device))


def _staging_device(made: Call, collective: Call) -> str | None:
    holder = collective.receiver if is_accelerates_collective(collective) else None
    if holder:
        return f"{source(holder)}.device" if means_the_same(holder, made) else None
    named = (
        from_choice(choice, made)
        for choice in choices(made, Reach.MODULE)
        if not choice.follows_a_value
    )
    return next((text.text for text in named if text and text.certain), None)


def assign_result(call: Call, held: Term) -> Fix | None:
    if any(value.kind is Kind.PARAMETER for value in values(held)) or isinstance(held, Item):
        return None
    if any(isinstance(user, Collection) for user in users(call)):
        return None
    function = call.run.function
    if isinstance(held, Name) and function and held.value is None:
        return None  # Assigning would make an outer variable local.
    form = safe.assigned_move(call) if held is call.receiver else None
    return make_fix("assign the result", (before(call, f"{source(held)} = "),), form)


def copy_to_the_cpu(given: Term) -> Fix | None:
    is_data = is_tensor(given) or is_moved(given)
    return make_fix("copy it to the CPU", append(given, ".cpu()")) if is_data else None
