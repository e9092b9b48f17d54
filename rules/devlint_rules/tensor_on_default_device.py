"""GPU501: a tensor made on the CPU meets one that may be on a GPU."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import chain

from devlint.rulekit import (
    FACTORY_CALLS,
    Call,
    Clash,
    Collection,
    Does,
    Encounter,
    Module,
    Name,
    Proof,
    Reach,
    Repair,
    Report,
    Rule,
    Splice,
    Store,
    Topic,
    Where,
    api,
    attribute_stores,
    best_of,
    choices,
    clashes,
    cuda,
    device_texts,
    devices_at_hand,
    from_choice,
    gpu_scenario,
    guard_topics,
    is_cpu_script,
    is_for_tracing,
    is_left_on_default_device,
    is_module_class,
    is_moved_somewhere,
    is_none,
    is_set_up,
    is_steered,
    last_name,
    local_dependants,
    may_raise_on_the_way,
    means_the_same,
    move_accumulator,
    move_operand,
    moves_its_own_tensors,
    needs_host,
    only,
    only_nccl,
    owner_of,
    place_on,
    proves,
    safe,
    self_attribute,
    serves_any_device,
    sets_default_device,
    shorten,
    source,
    values,
    written_parts,
)

_GATHERS = ("gather", "gather_for_metrics", "reduce")
_SEQUENCES = ("list", "tuple")


def check(module: Module) -> Iterator[Report]:
    sampling = module.runs(r"sample\(") if module.may_mention(("distributions",)) else []
    for run in dict.fromkeys(module.runs(FACTORY_CALLS) + sampling):
        for call in run.calls:
            if not is_left_on_default_device(call) or (
                guard_topics(call.guards) & Topic.DEVICE and not proves(call.guards, Proof.GPU)
            ):
                continue
            if is_for_tracing(call):
                continue
            found = [clash for clash in clashes(call) if _is_left_there(call, clash)]
            collective = None if found else _collective(call)
            if not (found or collective):
                continue
            if not any(_is_indexed_at_once(call, c) for c in found) and is_moved_somewhere(call):
                continue
            if sets_default_device(module):
                continue
            if found and is_cpu_script(module):
                return
            if collective:
                message = "this tensor is on the CPU, and NCCL collectives refuse CPU tensors"
                yield Report(
                    call,
                    "error",
                    message,
                    ((collective, "it is sent here"),),
                    partial(_stage, call, collective),
                )
                continue
            first = found[0]
            other = first.encounter.other.term.text
            message = (
                f"this tensor is on the CPU, so combining it with `{shorten(other)}` raises "
                f"{gpu_scenario(first.other)}"
            )
            note = (first.encounter.meeting.term, "the two meet here")
            sufferers = tuple(clash.encounter.meeting.term for clash in found)
            yield Report(call, "error", message, (note,), partial(_repair, call, found), sufferers)


def _is_indexed_at_once(made: Call, clash: Clash) -> bool:
    """In `torch.eye(n)[labels].to(device)` the move comes too late."""
    return clash.encounter.meeting.first_decides and clash.encounter.side.term is made


def _is_left_there(made: Call, clash: Clash) -> bool:
    is_elsewhere = clash.encounter.meeting.term.run is not made.run
    if (is_elsewhere or clash.other.where is Where.SAME_AS) and _converts_either_kind(made):
        return False
    owner = owner_of(made.run)
    is_kept = owner and is_elsewhere
    is_handed_over = clash.encounter.meeting.term.run.caller is not None
    if owner and is_kept and not is_handed_over and moves_its_own_tensors(owner):
        return False
    for store in local_dependants(made) if is_kept else ():
        name = self_attribute(store.target) if isinstance(store, Store) else None
        if name and isinstance(store, Store) and isinstance(store.value, Collection):
            return False  # Other methods may replace what a container holds.
        if (
            owner
            and name
            and isinstance(store, Store)
            and any(v.device.source is made for v in values(store.value))
        ):
            # An attribute that is set elsewhere too may never be this tensor when it is used.
            others = [
                s
                for s in attribute_stores(owner, name)
                if not getattr(s.value, "in_place", False) and not is_none(s.value)
            ]
            return len(others) == 1 and not (is_module_class(owner) and is_set_up(made.run))
    return True


def _converts_either_kind(made: Call) -> bool:
    """A function that takes arrays as well as tensors is not meant to be given one of each."""
    given = made.argument(0)
    return isinstance(given, Name) and any(
        isinstance(part, Call)
        and api(part) in ("isinstance", "torch.is_tensor")
        and last_name(part.argument(0)) == given.id
        and not (guard.holds and part is guard.test and last_name(part.argument(1)) in _SEQUENCES)
        for guard in made.guards
        for part in written_parts(guard.test)
    )


def _collective(made: Call) -> Call | None:
    for term in local_dependants(made):
        if isinstance(term, Call) and _is_accelerates(term) and only(term.argument(0), 0) is made:
            return term
        if (
            isinstance(term, Call)
            and api(term) in cuda.TENSOR_COLLECTIVES
            and not term.argument(None, "group")
        ):
            is_sent = any(
                all(v.device.source is made for v in values(given)) for given in term.positional[:2]
            )
            if not is_sent or guard_topics(term.guards) & Topic.DEVICE:
                continue
            if only_nccl(term) or _may_get_any_back_end(term.run.module):
                return term
    return None


def _is_accelerates(call: Call) -> bool:
    """Accelerate takes NCCL on GPUs, and sends a tensor from where it is."""
    return call.method in _GATHERS and last_name(call.receiver) == "accelerator"


def _may_get_any_back_end(module: Module) -> bool:
    """A library that starts no group of its own works in its users', who mostly take NCCL."""
    says_which = any(word in module.syntax.code.lower() for word in ("backend", "gloo"))
    return not says_which and serves_any_device(module)


def _stage(made: Call, collective: Call) -> Repair | None:
    is_nccl = not _is_accelerates(collective) and only_nccl(collective)
    device = _staging_device(made, collective) or (
        '"cuda"' if is_nccl and is_steered(made, Does.PIN) else None
    )
    splices = place_on(made, device) if device else None
    if not device or not splices:
        return None
    return Repair(f"make it on `{device}`", splices, safe.staged_for_nccl(made, collective, device))


def _staging_device(made: Call, collective: Call) -> str | None:
    holder = collective.receiver if _is_accelerates(collective) else None
    if holder:
        return f"{source(holder)}.device" if means_the_same(holder, made) else None
    named = (
        from_choice(choice, made)
        for choice in choices(made, Reach.MODULE)
        if not choice.follows_a_value
    )
    return next((text.text for text in named if text and text.certain), None)


def _repair(made: Call, found: list[Clash]) -> Repair | None:
    met = [clash.encounter for clash in found]
    return best_of(chain(_where_it_is_made(made, met), _where_they_meet(made, met)))


def _where_it_is_made(made: Call, met: list[Encounter]) -> Iterator[Repair]:
    for device, _ in () if needs_host(made) else device_texts(made, met, ()):
        if splices := place_on(made, device.text):
            form = safe.made_beside_operand(made, device.text) if device.certain else None
            yield Repair(f"make it on `{device.text}`", (*splices, *device.imports), form)
    for text in devices_at_hand(made):
        if (form := safe.made_beside_operand(made, text)) and (splices := place_on(made, text)):
            yield Repair(f"make it on `{text}`", splices, form)


def _where_they_meet(made: Call, met: list[Encounter]) -> Iterator[Repair]:
    """One move at each operation. If any is in another file or a callee, the failure would stay."""
    splices: list[Splice] = []
    forms = []
    for each in {found.meeting.term: found for found in met}.values():
        run = each.meeting.term.run
        if run.module is not made.run.module or run.caller or may_raise_on_the_way(each.side.term):
            return
        ways = [(safe.moved_at_operation(each, move.device), move) for move in move_operand(each)]
        ways += [
            (safe.moved_before_accumulating(made, each, move.device), move)
            for move in move_accumulator(each)
        ]
        if not ways:
            return
        form, move = max(ways, key=lambda way: way[0] is not None)
        forms.append(form)
        splices += move.splices
    yield Repair("move it where they meet", tuple(splices), forms[0] if all(forms) else None)


RULE = Rule(
    code="GPU501",
    name="tensor-on-default-device",
    summary="A tensor made on the CPU meets one that may be on a GPU",
    explanation="""\
`torch.zeros(n)` is on the CPU, wherever the model is. Tests on a laptop pass, and the first run
on a GPU raises "Expected all tensors to be on the same device".

This is reported when a tensor made with no device, which nothing tries to move, meets an input, a
weight, a tensor on the chosen device or an NCCL collective. In a library that has the habit of
following its inputs, the inputs of its exports and methods may be on any device, and a collective
may use NCCL.

What torch allows is not reported: CPU tensors without dimensions in arithmetic, CPU indices,
a number written at GPU indices, slice assignment and `copy_`. Nor is code that works on the CPU by
design, such as a training script or a whole application that names no GPU, datasets, collate
functions, initialisation and a folder named `cpu`, or code under `with torch.device(...)` or in a
program that calls `set_default_device`.
""",
    fix="""\
Adds `device=`. Random draws are moved afterwards instead, so that seeded results stay the same,
and so are tensors whose constructor takes no device. Where the tensor is also needed on the CPU, a
run may skip the operation, or the other operand does not exist yet, it is moved where the two
meet.

These are safe if the other operand is a tensor at hand, or certainly on a device that is in scope.
A device that has to be read from `parameters()` or a layer's `weight` makes the fix unsafe, and so
does a collective whose back end is not known.
""",
    bad="""\
import torch


class Shift(torch.nn.Module):
    def forward(self, rows):
        return rows + torch.arange(rows.size(-1))
""",
    good="""\
import torch


class Shift(torch.nn.Module):
    def forward(self, rows):
        return rows + torch.arange(rows.size(-1), device=rows.device)
""",
    check=check,
    needs=("torch",),
    precedence=25,
)
