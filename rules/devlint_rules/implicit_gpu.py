"""GPU103: work goes to the current GPU in code that never chooses one."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import (
    Device,
    Module,
    Placement,
    Report,
    Rule,
    Topic,
    Where,
    asks_for_current_gpu,
    guard_topics,
    is_a_gpu_test,
    is_cuda_method,
    is_gpu_by_name,
    is_guarded,
    is_only_named_for_a_gpu,
    is_staged_for_collective,
    is_steered,
    program_steers,
    repair_with_one_binding,
    targets,
)


def check(module: Module) -> Iterator[Report]:
    for target in targets(module, Where.CURRENT):
        if target.is_default or asks_for_current_gpu(target) or is_cuda_method(target.site):
            continue
        if is_only_named_for_a_gpu(target.site) or is_a_gpu_test(target.site.run):
            continue
        if any(_is_uncovered(placement, device) for placement, device in target.data_uses):
            message = (
                f"{target.spelling} ties this code to the first visible GPU, and fails on a host "
                "without one"
            )
            yield Report(
                target.site, "warning", message, (), partial(repair_with_one_binding, module)
            )


def _is_uncovered(placement: Placement, device: Device) -> bool:
    call = placement.call
    if guard_topics(device.guards) & (Topic.DEVICE | Topic.DISTRIBUTED):
        return False
    if is_gpu_by_name(call.run) or is_staged_for_collective(call) or is_guarded(call):
        return False
    return not is_steered(call) and not program_steers(call.run)


RULE = Rule(
    code="GPU103",
    name="implicit-gpu",
    summary="Work goes to the current GPU in code that never chooses one",
    explanation="""\
`.cuda()` and `"cuda"` work on a machine with one GPU. But nothing in this program picks a GPU or
falls back to the CPU, so it always takes the first visible one and fails on a host that has none.
Nothing contradicts that, so this is a warning.

It is not reported under a test for a GPU, in a program that pins or masks, for a default, in a
test that is marked for a GPU, or in code whose name says that it is for GPUs.
""",
    fix="""\
Unsafe: binds one `device` after the imports and sends every literal placement in the file there,
or to the `device-source` setting. This opens a CPU path, so it is not offered in a per-rank
worker, in a test, or in a file that checks for a GPU or has other code that needs one. A file that
has a device option or a `self.device` gets no second device: the fix uses `self.device`, or there
is none.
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
    needs=("cuda", "accelerator"),
    precedence=10,
)
