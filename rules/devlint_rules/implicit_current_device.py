"""GPU304: a stream, a wait or a statistic is the current GPU's while the work is on another."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import (
    PLACES_DATA,
    Call,
    Choice,
    Module,
    Proof,
    Reach,
    Repair,
    Report,
    Rule,
    Splice,
    add_argument,
    api,
    choices,
    cuda,
    facts,
    from_choice,
    in_device_block,
    is_never_read,
    is_steered,
    last_name,
    libraries_steer,
    program_steers,
    proves,
    put_under,
    safe,
    spell,
)


def check(module: Module) -> Iterator[Report]:
    for run in module.runs(r"synchronize|[sS]tream\(|memory|mem_get_info"):
        for call in run.calls:
            if (
                api(call) not in cuda.STREAM_CALLS | cuda.MEMORY_CALLS
                or call.argument(0, "device")
                or call.has_stars
            ):
                continue
            if in_device_block(call) or proves(call.guards, Proof.UNSET, Proof.EXACT):
                continue
            if _only_tidies_up(call) or (
                api(call) not in cuda.OPENS_CONTEXT and is_never_read(call)
            ):
                continue
            chosen = [
                choice for choice in choices(call, Reach.MODULE) if _puts_work_elsewhere(choice)
            ]
            if not chosen or is_steered(call) or program_steers(run) or libraries_steer(run):
                continue
            gpu = chosen[0].gpu
            assert gpu is not None
            message = (
                f"`{last_name(call.function)}` is about the current GPU: {chosen[0].other_gpu}, "
                f"that is cuda:0 and not {gpu.describe()}"
            ) + (", and takes memory there" if api(call) in cuda.OPENS_CONTEXT else "")
            note = (chosen[0].term, "this chooses the device, and nothing makes it current")
            yield Report(call, "error", message, (note,), partial(_repair, call, chosen))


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


def _repair(call: Call, chosen: list[Choice]) -> Repair | None:
    device = next(filter(None, (from_choice(choice, call) for choice in chosen)), None)
    if device is None:
        return None
    # These calls raise on a CPU device, so the device has to be known as a GPU here.
    tested = any(
        fact.proof is Proof.GPU and fact.subject is not None for fact in facts(call.guards)
    )
    guard = _guard(call, device.text) if device.may_be_cpu and not tested else ()
    if guard is None or (guard and device.is_index):
        return None
    text = f"device={device.text}" if call.arguments else device.text
    return Repair(
        f"pass `{device.text}`",
        (*guard, *add_argument(call, text)),
        safe.waits_for_chosen(call, device.text) if device.certain else None,
    )


def _guard(call: Call, device: str) -> tuple[Splice, ...] | None:
    torch = spell(call, "torch.device")
    guard = torch and call.discarded and put_under(call, f'{torch[0]}({device}).type == "cuda"')
    return (guard, *torch[1]) if torch and guard else None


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
    needs=("cuda", "accelerator"),
    precedence=30,
)
