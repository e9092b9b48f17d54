"""GPU505: `Module.to` leaves a plain tensor attribute behind."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import (
    Class,
    Draft,
    Kind,
    Module,
    Rule,
    Store,
    Where,
    finding,
    fixes,
    is_constructor,
    is_module_class,
    is_none,
    mismatches_from,
    owner_of,
    self_attribute,
    values,
)


def check(module: Module) -> Iterator[Draft]:
    for run in module.bodies:
        owner = owner_of(run) if is_constructor(run) else None
        # Without the constructor of its base, a module cannot be moved at all.
        if owner and is_module_class(owner) and any(c.method == "__init__" for c in run.calls):
            yield from filter(None, (_left_behind(store, owner) for store in run.stores))


def _left_behind(store: Store, owner: Class) -> Draft | None:
    name, module = self_attribute(store.target), store.run.module
    held = [v for v in values(store.value) if not is_none(v.device.source)] if name else []
    if not name or not all(v.kind is Kind.TENSOR and v.device.where is Where.DEFAULT for v in held):
        return None
    causes = [value.device.source for value in held]
    found = [
        mismatch
        for cause in causes
        for mismatch in mismatches_from(cause, module)
        if mismatch.operation.run is not store.run
        and mismatch.encounter.outermost.run is not store.run
    ]
    if not found:
        return None
    first = min(found, key=lambda mismatch: mismatch.severity != "error")
    message = (
        f"`Module.to` does not move plain attributes, so {first.scenario}, `self.{name}` is still "
        "on the CPU"
    )
    claims = (*causes, *(mismatch.place_in(module) for mismatch in found))
    note = (first.operation, "it is used here")
    return finding(
        first.severity,
        store,
        message,
        note,
        fix=partial(fixes.register_buffer, store, owner, name),
        claims=claims,
    )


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
    faults=("plain-attribute",),
    precedence=28,
)
