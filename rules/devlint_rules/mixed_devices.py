"""GPU502: two operands are on different devices."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import (
    FACTORY_CALLS,
    MAY_BE_GPU,
    ON_HOST,
    PLACES_DATA,
    PLACING,
    Attribute,
    Call,
    Device,
    Encounter,
    Item,
    Kind,
    Module,
    Name,
    Operation,
    Param,
    Placement,
    Proof,
    Reach,
    Repair,
    Report,
    Rule,
    Store,
    Term,
    Topic,
    Where,
    append,
    best_of,
    builds_weights,
    choices,
    clash_at,
    device_texts,
    encounters_at,
    entries,
    gpu_scenario,
    guard_topics,
    is_constructor,
    is_moved,
    is_network_step,
    is_self,
    leaves_before_change,
    local_dependants,
    may_be_moved_elsewhere,
    may_be_on_gpu,
    may_raise_on_the_way,
    move_operand,
    only,
    owner_of,
    packed_lengths,
    path_of,
    placement_at,
    placements,
    proves,
    safe,
    self_attribute,
    sets_default_device,
    shorten,
    tensors,
    values,
)

_ON_HOST = FACTORY_CALLS + (
    r"|\.cpu\(|cuda:|cuda\(\d|Loader|loader|return_tensors|from_pretrained"
    r"|(?:models|timm)\.|(?<!self)\b[a-z_]+ = [\w.]*[A-Z]\w*\(|self\.(?:to|cuda)\("
)


def check(module: Module) -> Iterator[Report]:
    for run in module.runs("pack_padded"):
        yield from filter(None, map(_lengths_on_gpu, run.calls))
    for run in dict.fromkeys(placement.call.run for placement in _explicit_placements(module)):
        yield from filter(None, map(_layer_added_late, run.stores))
        yield from filter(None, map(_moved_before_it_is_built, run.calls))
        explained: set[Term] = set()
        for term in run.terms:
            for found in encounters_at(term) if isinstance(term, Call | Operation | Item) else ():
                origin = found.value.device.source
                if origin in explained or not (scenario := _mismatch(found)):
                    continue
                explained.add(origin)
                here, there = shorten(found.side.term.text), shorten(found.other.term.text)
                message = (
                    f"`{here}` is on {found.value.device.describe()}, but {scenario}, `{there}` is "
                    "not"
                )
                repair = partial(_repair, found, here)
                yield Report(term, "error", message, ((origin, "it gets its device here"),), repair)
                break


def _lengths_on_gpu(call: Call) -> Report | None:
    for lengths in packed_lengths(call):
        # One of a network's several results may as well be a list.
        held = [v for v in values(lengths) if v.is_tensor or is_moved(lengths)]
        device = next((v.device for v in held if v.device.where in MAY_BE_GPU), None)
        device = device or _input_counted_in(call, lengths)
        if device and not guard_topics(device.guards) & Topic.PLACEMENT:
            message = (
                f"the lengths for packing must be on the CPU, so this raises {gpu_scenario(device)}"
            )
            repair = Repair("copy them to the CPU", append(lengths, ".cpu()"))
            return Report(
                call, "error", message, ((device.source, "they get their device here"),), repair
            )
    return None


def _input_counted_in(packing: Call, lengths: Term) -> Device | None:
    """The input of a layer that both the lengths and the packed data are computed from."""
    found = values(lengths)
    if len(found) != 1 or not found[0].is_tensor or not is_network_step(packing.run):
        return None
    device = found[0].device
    if device.where is not Where.SAME_AS or not isinstance(device.source, Param):
        return None
    data = packing.argument(0, "input")
    is_shared = data is not None and any(v.device.source is device.source for v in values(data))
    is_fed = any(
        is_self(call.receiver) and only(call.argument(0), 0) is device.source
        for call in packing.run.calls
        if data in local_dependants(call)
    )
    return device if (is_shared or is_fed) and may_be_on_gpu(found[0]) else None


def _layer_added_late(store: Store) -> Report | None:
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
                f"`{target.text}` was built after the move, so {gpu_scenario(placed[0])} it is "
                "still on the CPU"
            )
            return Report(call, "error", message, ((store, "the layer is built here"),))
    return None


def _moved_before_it_is_built(move: Call) -> Report | None:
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
        if use.call in leaves_before_change(call.receiver)
    ]
    if any(call.method in tensors.MOVES for call in later):
        return None
    message = (
        f"`{late[0].target.text}` is built after this move, so {gpu_scenario(device)} it is still "
        "on the CPU"
    )
    return Report(move, "error", message, ((late[0], "the layer is built here"),))


def _explicit_placements(module: Module) -> Iterator[Placement]:
    """The moves to a GPU in bodies that also have something that is certainly on the CPU."""
    for run in module.runs(PLACING, _ON_HOST):
        for placement in placements(run):
            if placement.role in PLACES_DATA and any(
                d.where in MAY_BE_GPU for d in placement.devices
            ):
                yield placement
                break


def _repair(found: Encounter, operand: str) -> Repair | None:
    move = _move_module if found.value.kind is Kind.MODULE else _move_tensor
    return best_of(move(found, f"move `{operand}`"))


def _move_tensor(found: Encounter, title: str) -> Iterator[Repair]:
    # Beside what was sent somewhere on purpose, the other operand may as well be the wrong one.
    is_forgotten = all(
        device.where in ON_HOST and getattr(device.source, "method", None) != "cpu"
        for device in (value.device for value in found.side.values)
    )
    for move in () if may_raise_on_the_way(found.side.term) else move_operand(found):
        form = safe.moved_at_operation(found, move.device) if is_forgotten else None
        yield Repair(title, move.splices, form)


def _move_module(found: Encounter, title: str) -> Iterator[Repair]:
    built = found.value.made_by
    if built is None or built.run is not found.meeting.term.run:
        return
    for device, choice in device_texts(built, [found], choices(built, Reach.MODULE)):
        if choice is None:
            form = safe.made_beside_operand(built, device.text) if device.certain else None
            yield Repair(title, append(built, f".to({device.text})"), form)


def _is_parked_by_the_outer_body(read: Term, move: Term) -> bool:
    """A function may well run before the script, in the end, sends its global to the CPU."""
    is_global = isinstance(read, Name) and read.value is None
    return is_global and isinstance(move, Call) and path_of(move.receiver or move) == path_of(read)


def _mismatch(found: Encounter) -> str | None:
    value, others = found.value, found.others
    mine = found.side.values
    if value.device.where is Where.INDEX and len(mine) == 1 and value.kind is not Kind.MAYBE:
        differ = [
            v
            for v in others
            if v.device.where is Where.INDEX and v.device.index != value.device.index
        ]
        return (
            "on every host"
            if differ and len(others) == 1 and differ[0].kind is not Kind.MAYBE
            else None
        )
    # What was put on the CPU on purpose is data, whatever else is known of it.
    if not all(
        v.device.where is Where.CPU or (v.device.where in ON_HOST and v.kind is not Kind.MAYBE)
        for v in mine
    ):
        return None
    if not any(v.device.where in MAY_BE_GPU for v in others) or not (clash := clash_at(found)):
        return None
    if (
        found.meeting.first_decides
        and clash.other.source.run.module is not found.side.term.run.module
    ):
        return None  # Indices are often brought back to the CPU on the way from another file.
    source = value.device.source
    if _is_parked_by_the_outer_body(found.side.term, source):
        return None
    if guard_topics(value.device.guards) & Topic.DEVICE and not proves(
        value.device.guards, Proof.GPU
    ):
        return None
    if value.kind is Kind.MODULE and (
        not isinstance(source, Call) or may_be_moved_elsewhere(source)
    ):
        return None
    if value.device.where is Where.DEFAULT and sets_default_device(source.run.module):
        return None
    return gpu_scenario(clash.other)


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
    needs=("cuda", ".to(", "device", "pack_padded"),
    precedence=5,
)
