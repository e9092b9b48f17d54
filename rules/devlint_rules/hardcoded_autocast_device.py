"""GPU107: mixed precision is set up for CUDA, and the work may be on another kind of device."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import (
    NO_GPU,
    Draft,
    Module,
    Rule,
    cuda_precisions,
    fixes,
    on_another_kind,
    warning,
)


def check(module: Module) -> Iterator[Draft]:
    if module.project.settings.targets:
        return  # Every line that needs CUDA is then reported, and ported, as one.
    for found in cuda_precisions(module):
        if other := on_another_kind(found):
            scenario, evidence = other
            if found.is_a_scaler and scenario == NO_GPU:
                effect = f"this scaler is for CUDA, so {scenario} it turns itself off"
            elif found.is_a_scaler:
                effect = (
                    f"this scaler is for CUDA, so {scenario} it is off unless the host has CUDA"
                )
            elif found.only_disables:
                effect = f"this turns off only CUDA's autocast, so {scenario} a caller's stays on"
            else:
                effect = f"this autocast is for CUDA, so {scenario} it casts nothing"
            note = (evidence, "the device need not be a CUDA one")
            yield warning(found.call, effect, note, fix=partial(fixes.use_device_type, found))


RULE = Rule(
    code="GPU107",
    name="hardcoded-autocast-device",
    summary="Mixed precision is set up for CUDA, and the device may be another kind",
    explanation="""\
Autocast is kept for each kind of device. `autocast("cuda")` and `torch.cuda.amp.autocast()` do
nothing to work on the CPU, on MPS or on an XPU: it runs in float32, or raises where the weights are
already half. With `enabled=False` they do not protect such work from a caller's autocast. A
`GradScaler` for CUDA, which is the default, turns itself off on a host without CUDA.

This is a warning where the file picks another kind of device, where the code takes a device or
follows a tensor's, and in a `forward`. It is silent where the code needs CUDA anyway, and where a
test of the device guards the line or decides `enabled`. With `targets` set, GPU104 reports these
lines.
""",
    fix="""\
Passes the type of the device in scope, to `torch.autocast` or `torch.amp.GradScaler`. This is
unsafe: runs on other devices then compute in lower precision.
""",
    bad="""\
import torch


def predict(net, rows, device: torch.device):
    with torch.autocast("cuda"):
        return net(rows.to(device))
""",
    good="""\
import torch


def predict(net, rows, device: torch.device):
    with torch.autocast(device.type):
        return net(rows.to(device))
""",
    check=check,
    precedence=20,
)
