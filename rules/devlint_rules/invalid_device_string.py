"""GPU404: torch does not accept this as a device."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from devlint.rulekit import (
    MAY_BE_GPU,
    ON_HOST,
    PLACES_DATA,
    Call,
    Const,
    Device,
    Does,
    Draft,
    Format,
    Module,
    Operation,
    Placement,
    Role,
    Rule,
    Term,
    Topic,
    Where,
    all_placements,
    api,
    constant,
    cuda,
    devices,
    error,
    fixes,
    flags,
    guard_topics,
    leaves,
    only,
    option_reads,
    own_effects,
    targets,
    tensors,
    users,
    uses_torch,
    written_parts,
)

_NO_GPU = ON_HOST | {Where.NONE}


def check(module: Module) -> Iterator[Draft]:
    for target in targets(module, Where.INVALID):
        site = target.site
        reached = [
            p
            for p, device in target.uses
            if p.role is not Role.HAND_ON and not _is_translated(p, device)
        ]
        if not reached:
            continue
        if "cuda" not in site.text.lower() and not uses_torch(module):
            continue
        if isinstance(site, Const) and isinstance(site.value, bool):
            if reached[0].call.method == "cuda" and reached[0].spec is site:
                fix = partial(fixes.name_non_blocking, site)
                yield error(
                    site,
                    "the first argument of `.cuda()` is the device, and a bool raises there",
                    fix=fix,
                )
            continue
        notes = (
            ((reached[0].call, "it is used as a device here"),)
            if site not in written_parts(reached[0].call)
            else ()
        )
        yield error(
            site,
            f"torch raises on the device {site.text}",
            *notes,
            fix=partial(fixes.respell, site),
        )
    yield from _bad_defaults(module)
    for run in module.bodies:
        yield from filter(None, map(_malformed, run.calls))
        yield from filter(None, map(_compared_with_gpu, run.terms))
        yield from filter(None, map(_legacy_constructor, run.calls))
        for mask in own_effects(run, Does.MASK):
            text = only(mask.value)
            prefix = text.pieces[0] if isinstance(text, Format) else getattr(text, "value", None)
            if isinstance(text, Call) and api(text) == "str" and _is_list(text.argument(0)):
                prefix = "["
            if text and isinstance(prefix, str) and prefix.lower().startswith(("cuda", "[")):
                message = "CUDA_VISIBLE_DEVICES takes bare numbers, and this value hides every GPU"
                yield error(text, message, fix=partial(fixes.strip_prefix, text))


def _malformed(call: Call) -> Draft | None:
    """A back end can add a kind of device, but not another way to write one."""
    text = call.argument(0, "device") if api(call) == "torch.device" else None
    if not isinstance(text, Const) or not isinstance(text.value, str):
        return None
    if text not in written_parts(call) or re.fullmatch(r"\w+(:\d+)?", text.value):
        return None
    return error(text, f"torch raises on the device {text.text}")


def _compared_with_gpu(test: Term) -> Draft | None:
    if not isinstance(test, Operation) or test.operator not in ("==", "!="):
        return None
    held, text = test.operands
    names = {constant(leaf) for leaf in leaves(held, 0)}
    if constant(text) != "gpu" or not {"cuda", "cpu"} <= names <= cuda.DEVICE_TYPES:
        return None
    return error(text, f'`{held.text}` is never "gpu": torch calls that device "cuda"')


def _legacy_constructor(call: Call) -> Draft | None:
    given = call.argument(None, "device") if api(call) in tensors.HOST_FACTORIES else None
    if given is None or guard_topics(call.guards) & Topic.DEVICE:
        return None
    offered = (device for device in devices(given) if device.where in MAY_BE_GPU)
    gpu = next((device for device in offered if device.where not in _NO_GPU), None)
    if gpu is None:
        return None
    message = (
        f"`{call.function.text}` takes no device but the CPU, so this raises {gpu.when_on_gpu()}"
    )
    return error(call, message)


def _is_list(term: Term | None) -> bool:
    return getattr(only(term), "kind", "") == "list"


def _bad_defaults(module: Module) -> Iterator[Draft]:
    """The defaults of flags that reach torch as they are."""
    for flag in flags(module):
        default = flag.default
        if not isinstance(default, Const) or not isinstance(default.value, str):
            continue
        if flag.type != "str" or devices(default)[0].where is not Where.INVALID:
            continue
        reads = [t for run in module.runs(flag.name) for t, o in option_reads(run) if o is flag]
        used = [p.call for p in all_placements(module) if p.spec in reads and p.role in PLACES_DATA]
        used += [
            call
            for read in reads
            for call in users(read)
            if isinstance(call, Call) and api(call) == "torch.device" and len(call.arguments) == 1
        ]
        if used and len(used) == len(reads):
            note = (used[0], "it is used as a device here")
            yield error(default, f"torch raises on the device {default.text}", note)


def _is_translated(placement: Placement, device: Device) -> bool:
    """Whether a test keeps the text from getting here, as in `"cuda" if d == "gpu" else d`."""
    return any(
        device.source in leaves(part)
        for guard in device.guards
        for part in written_parts(guard.test)
    )


RULE = Rule(
    code="GPU404",
    name="invalid-device-string",
    summary="Torch does not accept this as a device",
    explanation="""\
A device string is a lower-case type with at most one index, such as `"cuda"` or `"cuda:1"`. Torch
raises on `"gpu"`, `"CUDA"`, `"0"`, `"cuda: 0"` and `"cuda:0,1"`, often only on hosts that take
the GPU branch. A bool as the first argument of `.cuda()` raises too, and a
device's name never equals `"gpu"`. `torch.Tensor`, `torch.LongTensor` and their like raise on any
GPU.

`CUDA_VISIBLE_DEVICES` takes bare numbers, and `"cuda:0"` there hides every GPU. Strings that go
to other libraries, such as Lightning's `accelerator="gpu"`, are not reported.
""",
    fix="""\
Respells a string that names one device. That is safe if it always goes to torch, and so always
raised. Mending a mask or a bool is unsafe.
""",
    bad="""\
import torch

device = torch.device("gpu" if torch.cuda.is_available() else "cpu")
""",
    good="""\
import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
""",
    check=check,
    faults=("invalid-device",),
    precedence=95,
)
