"""GPU102: work goes to the current GPU while another device was chosen."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import (
    Module,
    Report,
    Rule,
    Where,
    asks_for_current_gpu,
    cpu_path_remark,
    may_have_nothing_to_move,
    repair_with_chosen,
    targets,
    with_other_gpu,
)


def check(module: Module) -> Iterator[Report]:
    for target in targets(module, Where.CURRENT):
        if (
            not target.data_uses
            or asks_for_current_gpu(target)
            or all(may_have_nothing_to_move(placement.subject) for placement, _ in target.uses)
            or not (clash := with_other_gpu(target))
        ):
            continue
        assert clash.device is not None
        message = (
            f"{target.spelling} means the current GPU: {clash.scenario}, this goes to cuda:0 "
            f"and not to {clash.device.describe()}{cpu_path_remark(target)}"
        )
        note = (clash.evidence, "this chooses the device, and nothing makes it current")
        yield Report(
            target.site,
            "error",
            message,
            (note,),
            partial(repair_with_chosen, target, clash.met, clash.chosen),
        )


RULE = Rule(
    code="GPU102",
    name="bare-cuda",
    summary="Work goes to the current GPU while another device was chosen",
    explanation="""\
`.cuda()`, `"cuda"` and `torch.cuda.FloatTensor` mean the current GPU, which is GPU 0 until
`set_device` says otherwise. Moving the model to another GPU does not change it, and a new thread
starts on GPU 0 again.

This is reported when the function, its class, its module or a caller chooses a device by an
option, a rank or an input, and nothing makes that device current. A test such as `if x.is_cuda:`
does not excuse the move, since it loses the index.

Code is left alone after a pin or a mask, also one made by a helper or a framework, inside `with
torch.cuda.device(...)`, and in a class's own `cuda()` method. So is a value that comes back to the
CPU without meeting another. In an application, or in code that a library does not export, an input
counts as a choice only if the project can put it on another GPU.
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
    needs=("cuda", "accelerator"),
    precedence=50,
)
