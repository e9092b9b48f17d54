"""GPU507: moving a parameter gives a tensor that is no longer one."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import (
    MAY_BE_GPU,
    ON_HOST,
    Call,
    Device,
    Module,
    Repair,
    Report,
    Rule,
    Splice,
    Store,
    Where,
    api,
    append,
    compatible,
    constant,
    contents,
    dependants,
    is_module_class,
    leaves,
    only,
    outer_span,
    owner_of,
    placements,
    self_attribute,
    span,
    tensors,
    values,
)


def check(module: Module) -> Iterator[Report]:
    for run in module.runs(r"Parameter\(", r"\.(to|cuda)\("):
        for placement in placements(run):
            call, moved = placement.call, only(placement.subject, 0)
            # This gives the parameter itself, which has that dtype by default.
            while isinstance(moved, Call) and moved.method == "float":
                moved = only(moved.receiver, 0)
            if (
                not isinstance(moved, Call)
                or api(moved) not in tensors.PARAMETERS
                or moved.run is not run
                or call.discarded
            ):
                continue
            is_trained = constant(moved.argument(1, "requires_grad")) is not False
            if not is_trained or not any(_copies(moved, device) for device in placement.devices):
                continue
            if effect := _consequence(call):
                message = (
                    f"on a GPU this is a copy of the parameter and not a parameter, so {effect}"
                )
                yield Report(
                    call,
                    "error",
                    message,
                    (),
                    partial(_move_the_data, call, moved),
                    tuple(d.source for d in placement.devices if d.source is call),
                )


def _copies(parameter: Call, device: Device) -> bool:
    """Data that may be on that device already makes the move a no-op."""
    if device.where not in MAY_BE_GPU | {Where.SAME_AS}:
        return False
    return any(
        value.device.where in ON_HOST and compatible(value.device.guards, device.guards)
        for value in values(parameter)
    )


def _consequence(call: Call) -> str | None:
    owner = owner_of(call.run)
    for term in dependants(call, into_callees=False):
        if (
            isinstance(term, Store)
            and self_attribute(term.target)
            and call in leaves(term.value)
            and owner
            and is_module_class(owner)
        ):
            return "the module neither trains nor saves it"
        if isinstance(term, Call) and api(term).startswith("torch.optim.") and term.positional:
            listed = [
                item.term for leaf in leaves(term.positional[0]) for item in contents(leaf) or ()
            ]
            if any(call in leaves(item) for item in listed):
                return "the optimizer refuses it"
    return None


def _move_the_data(call: Call, parameter: Call) -> Repair | None:
    data = parameter.argument(0, "data")
    if data is None or call.receiver is not parameter:
        return None
    start, end = outer_span(parameter)[1], span(call)[1]
    move = call.run.module.syntax.text[start:end].strip()
    return (
        Repair(
            "move the data, then wrap it",
            (*append(data, move), Splice(start, end, "")),
        )
        if "\n" not in move and move[0] == "."
        else None
    )


RULE = Rule(
    code="GPU507",
    name="moved-parameter",
    summary="Moving a parameter gives a tensor that is no longer one",
    explanation="""\
`nn.Parameter(...).to(device)` returns the parameter itself on the CPU, and a plain copy on a GPU.
A module does not register the copy, so it is neither trained nor saved, and an optimizer refuses
it as "a non-leaf Tensor". This is reported where the data is certainly made on the CPU.
""",
    fix="""\
Unsafe: moves the data before wrapping it. The parameter then trains, and a module gets a new key
in its `state_dict`.
""",
    bad="""\
import torch


def make(device):
    heat = torch.nn.Parameter(torch.ones(1)).to(device)
    return heat, torch.optim.SGD([heat], lr=0.1)
""",
    good="""\
import torch


def make(device):
    heat = torch.nn.Parameter(torch.ones(1).to(device))
    return heat, torch.optim.SGD([heat], lr=0.1)
""",
    check=check,
    needs=("Parameter",),
    precedence=78,
)
