"""GPU304: a stream, a wait or a statistic is the current GPU's while the work is on another."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import (
    PLACES_DATA,
    Call,
    Choice,
    Draft,
    Module,
    Proof,
    Reach,
    Rule,
    api,
    choices,
    cuda,
    error,
    fixes,
    is_current_gpu_set,
    is_never_read,
    is_thread_body,
    last_name,
    method_of,
    owner_of,
    proves,
)


def check(module: Module) -> Iterator[Draft]:
    for call in (call for run in module.bodies for call in run.calls):
        if not _is_about_the_current_gpu(call) or is_current_gpu_set(call):
            continue
        lead = f"`{last_name(call.function)}` is about the current GPU"
        memory = "; it also takes memory there" if api(call) in cuda.OPENS_CONTEXT else ""
        chosen = [choice for choice in choices(call, Reach.MODULE) if _puts_work_elsewhere(choice)]
        if chosen and (gpu := chosen[0].gpu):
            message = f"{lead}, which is still cuda:0 {gpu.when_on_another_gpu()}{memory}"
            note = (chosen[0].term, "this chooses the device, and nothing makes it current")
            yield error(call, message, note, fix=partial(fixes.name_the_device, call, chosen))
        elif stream := _creators_stream(call):
            message = f"{lead}, which in a new thread is cuda:0, whatever its creator made current"
            yield error(call, message, (stream, "this is on the creator's GPU"))


def _is_about_the_current_gpu(call: Call) -> bool:
    if api(call) not in cuda.STREAM_CALLS | cuda.MEMORY_CALLS:
        return False
    if (
        call.argument(0, "device")
        or call.has_stars
        or proves(call.guards, Proof.UNSET, Proof.EXACT)
    ):
        return False
    return not _only_tidies_up(call) and (
        api(call) in cuda.OPENS_CONTEXT or not is_never_read(call)
    )


def _creators_stream(call: Call) -> Call | None:
    """For a call in a thread: a stream that its object's constructor takes from the current GPU."""
    owner = owner_of(call.run) if is_thread_body(call.run) else None
    constructor = method_of(owner, "__init__") if owner else None
    made = constructor.run.calls if constructor else ()
    return next(
        (each for each in made if api(each) in cuda.STREAM_CALLS and not each.arguments), None
    )


def _only_tidies_up(call: Call) -> bool:
    """A wait beside `empty_cache()`, with no clock in the body, has nothing that depends on it."""
    calls = call.run.calls
    at = calls.index(call)
    return (
        last_name(call.function) == "synchronize"
        and any(last_name(c.function) == "empty_cache" for c in calls[max(at - 1, 0) : at + 2])
        and not any(api(other).startswith(("time.", "timeit.")) for other in calls)
    )


def _puts_work_elsewhere(choice: Choice) -> bool:
    placement = choice.placement
    if choice.gpu and choice.gpu.option and not choice.gpu.option.offers_an_index:
        return False
    return bool(
        choice.gpu and placement and placement.role in PLACES_DATA and not choice.follows_a_value
    )


RULE = Rule(
    code="GPU304",
    name="implicit-current-device",
    summary="A stream, a wait or a statistic is the current GPU's while the work is on another",
    explanation="""\
`synchronize()`, streams and the memory statistics refer to the current GPU, wherever the tensors
are. With the work on another GPU, a timer waits for nothing, a side stream orders nothing, and
the peak memory reads zero. A wait or a new stream also opens a context on GPU 0.

This is reported when the function, its class or its module puts work on a GPU that the user
chooses, and nothing makes that GPU current. A wait that only goes with `empty_cache()` is not.
""",
    fix="""\
Passes the device, behind a test of its type if it may be the CPU. For `synchronize()` that is safe
if no other GPU is in sight. For streams and statistics it is unsafe.
""",
    bad="""\
import torch


def peak_memory(net, rows, gpu: int):
    net.cuda(gpu)(rows.cuda(gpu))
    return torch.cuda.max_memory_allocated()
""",
    good="""\
import torch


def peak_memory(net, rows, gpu: int):
    net.cuda(gpu)(rows.cuda(gpu))
    return torch.cuda.max_memory_allocated(gpu)
""",
    check=check,
    precedence=30,
)
