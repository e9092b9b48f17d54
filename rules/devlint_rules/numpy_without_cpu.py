"""GPU504: a tensor that may be on a GPU is handed to NumPy."""

from __future__ import annotations

from collections.abc import Iterator

from devlint.rulekit import (
    MAY_BE_GPU,
    Call,
    Guards,
    Kind,
    Module,
    Param,
    Proof,
    Repair,
    Report,
    Rule,
    Topic,
    Value,
    Where,
    api,
    append,
    arguments_for,
    compatible,
    elements,
    gpu_scenario,
    guard_topics,
    holds_weights,
    is_host_code,
    is_module_class,
    is_set_up,
    is_tensor,
    numpy_input,
    owner_of,
    proves,
    tensors,
    values,
)

_METHOD = r"\.numpy\(\)(?<!\.cpu\(\)\.numpy\(\))(?<!\.cpu\(\)\.detach\(\)\.numpy\(\))"


_REDUCTIONS = frozenset({"numpy.mean", "numpy.sum", "numpy.stack"})


def check(module: Module) -> Iterator[Report]:
    if not module.may_match(r"import torch|from torch|cuda|\.to\(|detach\("):
        return
    for run in dict.fromkeys(
        module.runs(_METHOD)
        + module.runs(r"array\(|p\.(mean|sum|stack)\(|y\.mean\(", r"cuda|\.to\(|device|def forward")
    ):
        for call in run.calls:
            if (value := _in_a_list(call)) and not _is_tested(call.guards):
                message = (
                    "NumPy cannot read the GPU tensors in this list, so this raises "
                    f"{gpu_scenario(value.device)}"
                )
                yield Report(
                    call, "error", message, ((value.device.source, "the device comes from here"),)
                )
            held = numpy_input(call)
            if held is None or call.point.in_try:
                continue
            found = (
                v
                for v in values(held)
                if compatible(v.device.guards, call.guards) and _is_off_host(v, call)
            )
            if (value := next(found, None)) and not _is_tested(call.guards):
                message = (
                    f"NumPy cannot read GPU memory, so this raises {gpu_scenario(value.device)}"
                )
                repair = Repair("copy it to the CPU first", append(held, ".cpu()"), safe=True)
                can_fix = call.method == "numpy" or is_tensor(held)
                yield Report(
                    call,
                    "error",
                    message,
                    ((value.device.source, "the device comes from here"),),
                    repair if can_fix else None,
                )


def _in_a_list(call: Call) -> Value | None:
    given = call.argument(0) if api(call) in tensors.TO_NUMPY | _REDUCTIONS else None
    items = (elements(given, 0) or ()) if given else ()
    found = (value for item in items for value in values(item.term))
    return next(
        (
            v
            for v in found
            if v.is_tensor and v.device.where in MAY_BE_GPU and _is_off_host(v, call)
        ),
        None,
    )


def _is_tested(guards: Guards) -> bool:
    return bool(guard_topics(guards) & Topic.DEVICE) and not proves(guards, Proof.GPU)


def _is_off_host(value: Value, call: Call) -> bool:
    device = value.device
    if value.kind in (Kind.NUMBER, Kind.MODULE) or not (value.is_tensor or call.method == "numpy"):
        return False
    if device.where in MAY_BE_GPU:
        # `if t.is_cuda: t = t.cpu()` leaves the GPU value only on a path that it never takes.
        return not proves(device.guards, Proof.CPU) and not (
            guard_topics(device.guards) & Topic.PLACEMENT and not device.is_gpu
        )
    source, owner = device.source, owner_of(call.run)
    if (
        device.where is not Where.SAME_AS
        or not isinstance(source, Param)
        or guard_topics(device.guards) & Topic.DEVICE
    ):
        return False
    function = source.run.function
    if (
        owner
        and function
        and is_module_class(owner)
        and (source.name == "self" or function.name == "forward")
    ):
        return (
            not is_set_up(call.run)
            and not is_host_code(call.run)
            and (source.name == "self" or holds_weights(owner))
        )
    return (
        not owner
        and not is_host_code(call.run, 0)
        and any(
            v.device.where in MAY_BE_GPU and not guard_topics(v.device.guards) & Topic.PLACEMENT
            for given in arguments_for(source)
            for v in values(given)
        )
    )


RULE = Rule(
    code="GPU504",
    name="numpy-without-cpu",
    summary="A tensor that may be on a GPU is handed to NumPy",
    explanation="""\
`.numpy()` and `np.array(...)` work only on CPU tensors, and `.detach()` does not leave the GPU.

This is reported for a tensor that the program puts on a GPU or on the chosen device, here or in a
caller, and for a module's weights and the inputs of its `forward`.
""",
    fix="""\
Adds `.cpu()`, which does nothing to a CPU tensor. This is safe.
""",
    bad="""\
import torch


def ramp(steps, device):
    return torch.arange(steps, device=device).numpy()
""",
    good="""\
import torch


def ramp(steps, device):
    return torch.arange(steps, device=device).cpu().numpy()
""",
    check=check,
    needs=("numpy",),
    precedence=45,
)
