"""GPU502: two operands are on different devices."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import (
    MAY_BE_GPU,
    Attribute,
    Call,
    Draft,
    Encounter,
    Kind,
    Mismatch,
    Module,
    Name,
    Need,
    Rule,
    Store,
    Where,
    builds_weights,
    encounters_from,
    entries,
    error,
    finding,
    fixes,
    is_constructor,
    is_self,
    mismatches,
    owner_of,
    placement_at,
    self_attribute,
    shorten,
    targets,
    tensors,
    values,
)


def check(module: Module) -> Iterator[Draft]:
    for first, *_ in mismatches(module):
        if first.need is Need.CPU:
            yield _wanted_on_the_cpu(first, module)
        elif first.need is Need.ONE_DEVICE:
            yield _left_on_the_cpu(first, module)
    for target in targets(module, Where.INDEX):
        yield from list(filter(None, map(_on_two_gpus, encounters_from(target.site))))[:1]
    for run in module.bodies:
        yield from filter(None, map(_layer_added_late, run.stores))
        yield from filter(None, map(_moved_before_it_is_built, run.calls))


def _left_on_the_cpu(mismatch: Mismatch, module: Module) -> Draft:
    found = mismatch.at_the_network or mismatch.encounter
    place = found.meeting.term if not found.calls else mismatch.place_in(module)
    here, there = shorten(found.side.term.text), shorten(found.other.term.text)
    message = f"`{here}` is on the CPU, so combining it with `{there}` raises {mismatch.scenario}"
    notes = [(mismatch.cause, "it gets its device here")]
    is_here = place is found.meeting.term
    notes += [(mismatch.operation, "the two meet here")] * (not is_here)
    return finding(
        mismatch.severity,
        place,
        message,
        *notes,
        fix=partial(fixes.move_to_the_other, found, here) if is_here else None,
    )


def _wanted_on_the_cpu(mismatch: Mismatch, module: Module) -> Draft:
    given, place = mismatch.encounter.other.term, mismatch.place_in(module)
    message = f"`{shorten(given.text)}` must be on the CPU, so this raises {mismatch.scenario}"
    notes = [(mismatch.other.device.source, "it gets its device here")]
    notes += [(mismatch.operation, "it is needed here")] * (place is not mismatch.operation)
    fix = partial(fixes.copy_to_the_cpu, given) if place is mismatch.operation else None
    return finding(mismatch.severity, place, message, *notes, fix=fix)


def _on_two_gpus(found: Encounter) -> Draft | None:
    mine, others = found.value, found.others
    if found.calls or len(found.side.values) != 1 or len(others) != 1:
        return None
    theirs = others[0]
    if theirs.device.index in (None, mine.device.index) or Kind.MAYBE in (mine.kind, theirs.kind):
        return None
    here, there = shorten(found.side.term.text), shorten(found.other.term.text)
    message = (
        f"`{here}` is on cuda:{mine.device.index} and `{there}` on cuda:{theirs.device.index}, so "
        "this raises"
    )
    note = (mine.device.source, "it gets its device here")
    return error(
        found.meeting.term, message, note, fix=partial(fixes.move_to_the_other, found, here)
    )


def _layer_added_late(store: Store) -> Draft | None:
    """A new layer on a network that was moved before, and is called with no move in between."""
    target, built = store.target, store.value
    network = target.base if isinstance(target, Attribute) else None
    if not isinstance(network, Name) or not isinstance(built, Call) or not builds_weights(built):
        return None
    placed = [v.device for v in values(network) if v.device.where in MAY_BE_GPU]
    if not placed or any(value.device.where is not Where.DEFAULT for value in values(built)):
        return None
    later = [call for call in store.run.calls if call.order > store.order]
    for call in later:
        if call.method in tensors.MOVES and call.discarded:
            return None
        called = call.function
        if isinstance(called, Name) and called.id == network.id and called.value is network.value:
            message = (
                f"`{target.text}` was built after the move, so {placed[0].when_on_gpu()} it is "
                "still on the CPU"
            )
            return error(call, message, (store, "the layer is built here"))
    return None


def _moved_before_it_is_built(move: Call) -> Draft | None:
    """A constructor's move of its own module, ahead of layers that nothing moves afterwards."""
    run, placement = move.run, placement_at(move)
    owner = owner_of(run)
    if not placement or not owner or not is_constructor(run) or not is_self(placement.subject):
        return None
    device = next((d for d in placement.devices if d.where in MAY_BE_GPU), None)
    late = [
        store
        for store in run.stores
        if store.order > move.order and self_attribute(store.target)
        if isinstance(store.value, Call) and builds_weights(store.value)
        if all(value.device.where is Where.DEFAULT for value in values(store.value))
    ]
    if not device or not late:
        return None
    later = [call for call in run.calls if call.order > move.order]
    later += [
        call
        for use in entries(run)
        for call in use.call.run.calls
        if call.receiver and any(value.made_by is use.call for value in values(call.receiver))
    ]
    if any(call.method in tensors.MOVES for call in later):
        return None
    message = (
        f"`{late[0].target.text}` is built after this move, so {device.when_on_gpu()} it is still "
        "on the CPU"
    )
    return error(move, message, (late[0], "the layer is built here"))


RULE = Rule(
    code="GPU502",
    name="mixed-devices",
    summary="Two operands are on different devices",
    explanation="""\
One operand is certainly on the CPU, or on one literal GPU, while the program puts the other
somewhere else. Typical causes are a batch that is never moved, a second network left behind, and
a moved copy used in one place with the original in another. A layer that is built after its
network was moved is one too, and so are lengths for `pack_padded_sequence` that were moved, or
counted from the input.

This is reported at the operation that raises, and only where no other rule explains the cause.
""",
    fix="""\
Moves the tensor to the device of the other operand, where they meet, or the module where it is
built. That is safe for one that nothing has placed, if the other operand is a tensor at hand or
certainly on a device that is in scope.
""",
    bad="""\
import torch

device = "cuda" if torch.cuda.is_available() else "cpu"
net = torch.nn.Linear(4, 4).to(device)
rows = torch.ones(2, 4)
loss = torch.nn.functional.mse_loss(net(rows.to(device)), rows)
""",
    good="""\
import torch

device = "cuda" if torch.cuda.is_available() else "cpu"
net = torch.nn.Linear(4, 4).to(device)
rows = torch.ones(2, 4).to(device)
loss = torch.nn.functional.mse_loss(net(rows), rows)
""",
    check=check,
    faults=("mixed-devices",),
    precedence=5,
)
