"""GPU505: `Module.to` leaves a plain tensor attribute behind."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import (
    FACTORY_CALLS,
    Call,
    Class,
    Kind,
    Module,
    Repair,
    Report,
    Rule,
    Splice,
    Store,
    Where,
    after,
    attribute_reads,
    attribute_stores,
    clashes,
    class_member,
    gpu_scenario,
    is_cpu_script,
    is_left_on_default_device,
    is_module_class,
    is_none,
    is_plain_assignment,
    is_set_from_outside,
    lineage,
    local_dependants,
    moves_its_own_tensors,
    outer_span,
    owner_of,
    registered_names,
    self_attribute,
    sets_default_device,
    span,
    values,
    written_parts,
)


def check(module: Module) -> Iterator[Report]:
    for run in module.runs(FACTORY_CALLS, named="__init__"):
        owner = owner_of(run)
        if (
            not run.function
            or run.function.name != "__init__"
            or not owner
            or not is_module_class(owner)
        ):
            continue
        if not any(call.method == "__init__" for call in run.calls):
            continue  # Without the constructor of its base, a module cannot be moved at all.
        made = {
            term
            for call in run.calls
            if is_left_on_default_device(call)
            for term in local_dependants(call)
        }
        for store in run.stores:
            name = self_attribute(store.target)
            stored = values(store.value) if name and store in made else ()
            held = [value for value in stored if not is_none(value.device.source)]
            if (
                not name
                or not held
                or not all(v.kind is Kind.TENSOR and v.device.where is Where.DEFAULT for v in held)
            ):
                continue
            found = [
                clash
                for read in attribute_reads(owner, name)
                if read.run is not run
                for clash in clashes(read, held[0].device)
            ]
            if (
                not found
                or _is_handled(owner, name)
                or sets_default_device(module)
                or is_cpu_script(module)
            ):
                continue
            message = (
                f"`Module.to` does not move plain attributes, so {gpu_scenario(found[0].other)}, "
                f"`self.{name}` is still on the CPU"
            )
            note = (found[0].encounter.meeting.term, "it is used here")
            claims = (
                *(value.device.source for value in held),
                *(c.encounter.meeting.term for c in found),
            )
            yield Report(
                store, "error", message, (note,), partial(_register, store, owner, name), claims
            )


def _is_handled(owner: Class, name: str) -> bool:
    """Whether the class moves its tensors by hand."""
    if moves_its_own_tensors(owner):
        return True
    if any(name in registered_names(current) for current in lineage(owner)):
        return True
    stores = attribute_stores(owner, name)
    if any(
        value.device.where is not Where.DEFAULT or value.kind is Kind.PARAMETER
        for store in stores
        for value in values(store.value)
        if not is_none(value.device.source)
    ):
        return True
    return is_set_from_outside(owner, name)


def _register(store: Store, owner: Class, name: str) -> Repair | None:
    others = [other for other in attribute_stores(owner, name) if other is not store]
    inherited = [base for base in lineage(owner)[1:] if attribute_stores(base, name)]
    if (
        not is_plain_assignment(store)
        or inherited
        or class_member(owner, name)
        or any(other.run is store.run for other in others)
    ):
        return None
    if not any(call.method == "__init__" and call.order < store.order for call in store.run.calls):
        return None
    if any(
        isinstance(part, Call)
        and (part.argument(None, "requires_grad") or part.method == "requires_grad_")
        for part in written_parts(store.value)
    ):
        return None  # It is meant to train, and a moved buffer is no leaf.
    start = span(store)[0]
    splices = (
        Splice(start, outer_span(store.value)[0], f'self.register_buffer("{name}", '),
        after(store.value, ", persistent=False)"),
    )
    return Repair("register it as a buffer that is not saved", splices)


RULE = Rule(
    code="GPU505",
    name="unregistered-tensor-attribute",
    summary="`Module.to` leaves a plain tensor attribute behind",
    explanation="""\
`Module.to` moves parameters and buffers only. A tensor kept in a plain attribute stays on the
CPU, and raises when it meets the input or a weight on a GPU.

Attributes that work from the CPU are not reported: factors without dimensions, indices and
bookkeeping. Nor are those that the class moves itself.
""",
    fix="""\
Unsafe: registers a buffer that is not persistent, so that existing checkpoints still load. A
buffer also follows `.half()`, is emptied by `to_empty`, is broadcast by DDP, and is no longer on
the CPU for code that reads it there.
""",
    bad="""\
import torch


class Centre(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.mean = torch.tensor([0.5, 0.4, 0.3])

    def forward(self, pixels: torch.Tensor):
        return pixels - self.mean
""",
    good="""\
import torch


class Centre(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("mean", torch.tensor([0.5, 0.4, 0.3]), persistent=False)

    def forward(self, pixels: torch.Tensor):
        return pixels - self.mean
""",
    check=check,
    needs=("__init__",),
    precedence=28,
)
