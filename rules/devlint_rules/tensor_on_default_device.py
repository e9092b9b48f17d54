"""GPU501: a tensor made on the CPU meets one that may be on a GPU."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import (
    ON_HOST,
    Call,
    Draft,
    Mismatch,
    Module,
    Need,
    Rule,
    Run,
    Severity,
    Topic,
    Where,
    api,
    cuda,
    dependants,
    finding,
    fixes,
    guard_topics,
    is_accelerates_collective,
    mismatches,
    only_nccl,
    placement_at,
    runs_in_a_loader,
    shorten,
    tensors,
    values,
    warning,
)

_NAMES_A_BACK_END = ("backend", "gloo", "init_process_group")


def check(module: Module) -> Iterator[Draft]:
    for found in mismatches(module):
        first, made = found[0], found[0].cause
        if (
            first.need is Need.ONE_DEVICE
            and not _has_a_moved_copy(first)
            and isinstance(made, Call)
            and _is_left_on_the_cpu(made, module)
        ):
            other = shorten(first.encounter.other.term.text)
            message = (
                f"this tensor is on the CPU, so combining it with `{other}` raises {first.scenario}"
            )
            note = (first.operation, "the two meet here")
            fix = partial(
                fixes.make_beside_the_other,
                made,
                list(dict.fromkeys(each.nearest for each in found)),
            )
            yield finding(
                first.severity,
                made,
                message,
                note,
                fix=fix,
                claims=tuple(each.place_in(module) for each in found),
            )
    for run in module.bodies:
        yield from _returned_from_the_cpu(run)
    for call in (call for run in module.bodies for call in run.calls):
        for made in _sent_from_the_cpu(call):
            message = "this tensor is on the CPU, and NCCL collectives refuse CPU tensors"
            severity: Severity = (
                "error" if is_accelerates_collective(call) or only_nccl(call) else "warning"
            )
            yield finding(
                severity,
                made,
                message,
                (call, "it is sent here"),
                fix=partial(fixes.stage_for_collective, made, call),
            )


def _is_left_on_the_cpu(made: Call, module: Module) -> bool:
    return made.run.module is module and any(
        value.is_tensor and value.device.where is Where.DEFAULT and value.made_by is made
        for value in values(made)
    )


def _has_a_moved_copy(mismatch: Mismatch) -> bool:
    """The slip is then at the operation, which takes the original."""
    use = mismatch.encounter.outermost
    reads = (term for term in dependants(mismatch.cause, 40) if term.order < use.order)
    moves = (placement_at(call) for call in reads if isinstance(call, Call) and not call.discarded)
    return any(
        value.device.source is mismatch.cause
        for move in moves
        if move and move.subject and not any(device.where in ON_HOST for device in move.devices[:1])
        for value in values(move.subject)
    )


def _returned_from_the_cpu(run: Run) -> Iterator[Draft]:
    """A result that is on the CPU on one path, and follows an input or a device on another."""
    results = [
        (result, value) for result in run.returns for value in values(result) if value.is_tensor
    ]
    others = [
        result
        for result, value in results
        if value.device.may_be_gpu or value.device.where is Where.SAME_AS
    ]
    for result, value in results if others and not runs_in_a_loader(run) else ():
        is_new = isinstance(result, Call) and result is value.made_by and result not in others
        is_sized = value.has_dimensions and not guard_topics(result.guards) & Topic.DEVICE
        if (
            isinstance(result, Call)
            and is_new
            and is_sized
            and api(result) in tensors.SHAPED_FACTORIES
            and _is_left_on_the_cpu(result, run.module)
        ):
            message = "this result is on the CPU, and the function's other result may be on a GPU"
            yield warning(result, message, (others[0], "the other result is here"))


def _sent_from_the_cpu(call: Call) -> Iterator[Call]:
    """The factories of what a collective sends, if its group may use NCCL."""
    is_torchs = api(call) in cuda.TENSOR_COLLECTIVES and not call.argument(None, "group")
    if (
        not (is_torchs or is_accelerates_collective(call))
        or guard_topics(call.guards) & Topic.DEVICE
    ):
        return
    says_which = any(word in call.run.module.syntax.code.lower() for word in _NAMES_A_BACK_END)
    if is_torchs and says_which and not only_nccl(call):
        return
    for given in call.positional[: 1 + is_torchs]:
        sources = {value.device.source for value in values(given)}
        made = sources.pop() if len(sources) == 1 else None
        if isinstance(made, Call) and _is_left_on_the_cpu(made, call.run.module):
            yield made


RULE = Rule(
    code="GPU501",
    name="tensor-on-default-device",
    summary="A tensor made on the CPU meets one that may be on a GPU",
    explanation="""\
`torch.zeros(n)` is on the CPU, wherever the model is. Tests on a laptop pass, and the first run
on a GPU raises "Expected all tensors to be on the same device".

This is reported when a tensor made with no device meets one that may be on a GPU, here or in a
function that it is given to. It is an error in a layer's work and in code that takes, chooses or
follows a device. It is a warning where the line is wrong only if a plain input is on a GPU, and
for a new CPU tensor that is returned where another path returns on the input's device. A tensor
that goes to a collective is reported too, as an error if the group certainly uses NCCL.

What torch allows is not reported: CPU tensors without dimensions in arithmetic, CPU indices,
a number written at GPU indices, slice assignment and `copy_`. Nor are datasets and collate
functions, a private helper that its file only gives CPU tensors, or code under `with
torch.device(...)` or in a file that calls or imports `set_default_device`.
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
    faults=("no-device-given",),
    precedence=25,
)
