"""GPU102: work goes to the current GPU while another device was chosen."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import (
    Draft,
    Module,
    Rule,
    Where,
    asks_for_current_gpu,
    error,
    fixes,
    in_imported_code,
    is_run_by_its_file,
    last_name,
    on_another_gpu,
    on_the_cpu,
    targets,
)

_UNLESS = ", unless a caller has called `set_device`"


def check(module: Module) -> Iterator[Draft]:
    for target in targets(module, Where.CURRENT):
        if not target.moves_data or asks_for_current_gpu(target):
            continue
        if (clash := on_another_gpu(target)) and clash.device:
            message = f"{target.spelling} means the current GPU: {clash.effect(0)}"
            message += "" if is_run_by_its_file(target.site.run) else _UNLESS
            if on_cpu := on_the_cpu(target):
                message += f"; and {on_cpu.scenario} it still needs a GPU"
            note = (clash.evidence, "the device comes from here, and nothing makes it current")
            fix = partial(fixes.use_chosen_device, target, clash.met, clash.chosen)
            yield error(target.site, message, note, fix=fix)
    for found, other in in_imported_code(module, Where.CURRENT):
        message = (
            f"`{last_name(found.calls[0].function)}` works on the current GPU, which is still "
            f"cuda:0 {other.when_on_another_gpu()}, so this raises"
        )
        yield error(
            found.calls[0], message, (found.value.device.source, "it takes the current GPU here")
        )


RULE = Rule(
    code="GPU102",
    name="bare-cuda",
    summary="Work goes to the current GPU while another device was chosen",
    explanation="""\
`.cuda()`, `"cuda"` and `torch.cuda.FloatTensor` mean the current GPU, which is GPU 0 until
`set_device` says otherwise. Moving the model to another GPU does not change it, and a new thread
starts on GPU 0 again.

This is reported where the code serves another device and nothing makes that one current: the
function, its class or its file takes or chooses a device, it runs once for each rank, it follows a
tensor's `.device`, or the value meets a layer's input or weights. A test such as `if x.is_cuda:`
does not excuse the move, since it loses the index.

Code is left alone after `set_device` or a mask, also one that a helper or a framework makes, inside
`with torch.cuda.device(...)`, in a class's own `cuda()` method, and under `current-gpu-is-set`.
""",
    fix="""\
Uses the chosen device. That is safe where the value meets one that is on that device, and nothing
stays behind. A legacy tensor type, or a device that has to be read from a layer's weights, makes
it unsafe. There is no fix while a value that it meets would stay behind.
""",
    bad="""\
import torch


def predict(net, rows, gpu: int):
    net.cuda(gpu)
    return net(rows.cuda())
""",
    good="""\
import torch


def predict(net, rows, gpu: int):
    net.cuda(gpu)
    return net(rows.cuda(gpu))
""",
    check=check,
    faults=("current-gpu",),
    precedence=50,
)
