"""GPU103: work goes to the current GPU in code that never chooses one."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import (
    Device,
    Draft,
    Module,
    Placement,
    Proof,
    Rule,
    Topic,
    Where,
    asks_for_current_gpu,
    fixes,
    guard_topics,
    has_a_fallback,
    is_a_gpu_test,
    is_current_gpu_set,
    only_under,
    proves,
    targets,
    warning,
)


def check(module: Module) -> Iterator[Draft]:
    if module.project.settings.targets:
        return  # Each of these lines is then an error of `unguarded-cuda`.
    for target in targets(module, Where.CURRENT):
        if target.is_default or asks_for_current_gpu(target) or is_a_gpu_test(target.site.run):
            continue
        if any(_is_uncovered(placement, device) for placement, device in target.data_uses):
            message = (
                f"{target.spelling} uses GPU 0 unless `set_device` was called, and raises on a "
                "host without a GPU; `--target cpu` or `--target mps` ports such code"
            )
            yield warning(target.site, message, fix=partial(fixes.use_device_in_scope, target))


def _is_uncovered(placement: Placement, device: Device) -> bool:
    call = placement.call
    asked = guard_topics(device.guards) & (Topic.HARDWARE | Topic.OPTION)
    is_tested = (asked and not proves(device.guards, Proof.CPU)) or proves(device.guards, Proof.GPU)
    if is_tested or only_under(call, Proof.GPU) or only_under(device.source, Proof.GPU):
        return False
    return not (has_a_fallback(device.source) or is_current_gpu_set(call))


RULE = Rule(
    code="GPU103",
    name="implicit-gpu",
    summary="Work goes to the current GPU in code that never chooses one",
    explanation="""\
`.cuda()` and `"cuda"` work on a machine with one GPU. But nothing in sight picks a GPU or falls
back to the CPU, so this takes whichever GPU is current, and fails on a host that has none. Nothing
contradicts that, so it is a warning.

It is not reported under a test for a GPU, in a `try` that falls back to the CPU, after `set_device`
or a mask, for a default, or in a test that is marked for a GPU. A helper cannot know that its
process called `set_device`. If your entry points always do, set `current-gpu-is-set = true`.

To run such code without CUDA, name a [target](../porting.md). This rule then gives way to GPU104.
""",
    fix="""\
Unsafe: uses the device that is in scope: that of what the value meets, a `device` variable,
`self.device` or `accelerator.device`. In a file that has none, it binds one `device` after the
imports and sends every literal placement there, or to the `device-source` setting. That opens a
CPU path, so it is not offered in a per-rank worker, in a test, or in a file that checks for a GPU
or has other code that needs one.
""",
    bad="""\
import torch

net = torch.nn.Linear(4, 2).cuda()
print(net(torch.ones(3, 4).cuda()))
""",
    good="""\
import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")

net = torch.nn.Linear(4, 2).to(device)
print(net(torch.ones(3, 4).to(device)))
""",
    check=check,
    precedence=10,
)
