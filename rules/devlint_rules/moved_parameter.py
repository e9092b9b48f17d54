"""GPU507: moving a parameter gives a tensor that is no longer one."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import (
    MAY_BE_GPU,
    ON_HOST,
    Call,
    Device,
    Draft,
    Module,
    Rule,
    Store,
    Where,
    api,
    compatible,
    constant,
    contents,
    dependants,
    error,
    fixes,
    is_module_class,
    leaves,
    only,
    owner_of,
    placements,
    self_attribute,
    tensors,
    values,
)


def check(module: Module) -> Iterator[Draft]:
    for run in module.bodies:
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
                yield error(
                    call,
                    message,
                    fix=partial(fixes.move_before_wrapping, call, moved),
                    claims=tuple(d.source for d in placement.devices if d.source is call),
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
    for term in dependants(call):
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
    precedence=78,
)
