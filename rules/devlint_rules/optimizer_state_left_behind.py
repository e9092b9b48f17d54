"""GPU508: an optimizer gets its state, and the weights move afterwards."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import Draft, Module, Note, Rule, Severity, finding, fixes, states_left_behind


def check(module: Module) -> Iterator[Draft]:
    for found in states_left_behind(module):
        made = found.made
        when = "" if found.is_certain else "unless they were there already, "
        message = (
            "the optimizer's state is put beside the weights here, and stays when they move: "
            f"{when}`step()` then raises"
        )
        notes: list[Note] = [(found.move.call, "the weights move here")]
        notes += [(made.call, "it gets its state here")] * (made.call is not made.outermost)
        severity: Severity = "error" if found.is_certain else "warning"
        yield finding(
            severity, made.outermost, message, *notes, fix=partial(fixes.move_first, found)
        )


RULE = Rule(
    code="GPU508",
    name="optimizer-state-left-behind",
    summary="An optimizer gets its state, and the weights move afterwards",
    explanation="""\
`optimizer.load_state_dict` puts momentum and other state on the device that each weight has at that
moment, whatever `map_location` said. `Adagrad` makes its state when it is built, and the others at
their first step. Moving the model later leaves the state behind, and the next `step()` raises.

It is an error where the weights are seen to be on the CPU until the move, or are the function's
input. It is a warning where a builder out of sight may have placed them.

Merely building another optimizer before the move is fine. So is plain SGD, which has no state, an
optimizer that is never used again, and code that moves `optimizer.state` itself or hands just the
optimizer and the device to a helper.
""",
    fix="""\
Puts the move before the optimizer is built, or else before it is loaded. This is unsafe, as the
lines in between then work on the device.
""",
    bad="""\
import torch


def resume(saved, device):
    net = torch.nn.Linear(4, 2)
    adam = torch.optim.Adam(net.parameters())
    adam.load_state_dict(saved)
    net.to(device)
    return net, adam
""",
    good="""\
import torch


def resume(saved, device):
    net = torch.nn.Linear(4, 2)
    net.to(device)
    adam = torch.optim.Adam(net.parameters())
    adam.load_state_dict(saved)
    return net, adam
""",
    check=check,
    precedence=20,
)
