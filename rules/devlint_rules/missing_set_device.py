"""GPU301: a GPU is chosen but never made current."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import (
    CHOSEN,
    PER_RANK,
    PLACES_DATA,
    Attribute,
    Call,
    Does,
    Draft,
    Effect,
    Module,
    Name,
    Param,
    Proof,
    Role,
    Rule,
    Run,
    Severity,
    Where,
    all_placements,
    api,
    backends,
    beyond,
    body_choices,
    compatible,
    cuda,
    current_gpu_users,
    effects,
    error,
    finding,
    fixes,
    goes_with,
    guard_topics,
    in_device_block,
    in_force,
    is_current_gpu_set,
    is_masked,
    is_run_by_its_file,
    is_triton_launch,
    leaves,
    may_span_gpus,
    path_of,
    placements,
    proves,
    rank_devices,
    shorten,
    span,
    targets,
    uses_current_gpu,
    warning,
    worker_bodies,
)


def check(module: Module) -> Iterator[Draft]:
    joins = [
        [call for call in run.calls if api(call) == cuda.JOIN_GROUP and may_span_gpus(call)]
        for run in module.bodies
    ]
    for own in joins:
        yield from list(filter(None, map(_check_worker, own)))[:1]
    if not any(joins):
        yield from filter(
            None, (*map(_check_chosen_gpu, module.bodies), _check_literal_gpu(module))
        )


def _check_worker(join: Call) -> Draft | None:
    skipped = _partial_pin(join)
    if (skipped is None and is_current_gpu_set(join, ever=True)) or is_masked(join):
        return None
    if skipped is None and _pins_in_worker_code(join):
        return None
    bodies = worker_bodies(join)
    placed = [p for run in bodies for p in placements(run) if p.role is not Role.HAND_ON]
    own_rank = [leaf for leaf in leaves(join.argument(4, "rank")) if isinstance(leaf, Param)]
    per_rank = next(
        (
            placement
            for placement in placed
            for device in (rank_devices(placement.spec) if placement.spec else ())
            if device.where in PER_RANK or device.source in own_rank
        ),
        None,
    )
    on_gpu = per_rank or any(d.is_gpu for p in placed for d in p.devices)
    needy = next(
        (
            user
            for run in bodies
            for user in current_gpu_users(run, join.guards)
            if compatible(user.guards, join.guards)
        ),
        None,
    )
    counts_gpus = any(api(call) in cuda.DEVICE_COUNT for call in join.run.calls)
    is_named = "nccl" in backends(join) and (on_gpu or needy or join.argument(0, "backend"))
    if not (per_rank or is_named or counts_gpus):
        return None
    lead = "only some ranks make their GPU current" if skipped else "no rank makes its GPU current"
    notes = ((skipped.via, "the other ranks do not get here"),) if skipped else ()
    fix = None if skipped else partial(fixes.insert_set_device, join, per_rank)
    if needy is None:
        message = f"{lead}, so anything that takes no device will use GPU 0 on every rank"
        # A helper may leave `set_device` to its caller, and an entry point has none.
        severity: Severity = "error" if per_rank and is_run_by_its_file(join.run) else "warning"
        return finding(severity, join, message, *notes, fix=fix, exclusive=False)
    only_pins_memory = isinstance(needy, Call) and needy.argument(None, "pin_memory") is not None
    effect = "each takes memory there" if only_pins_memory else "may fail or hang"
    message = f"{lead}, so `{shorten(needy.text)}` uses GPU 0 on every rank, and {effect}"
    return error(
        join, message, *notes, (needy, "this uses the current GPU"), fix=fix, exclusive=False
    )


def _pins_in_worker_code(join: Call) -> bool:
    """A pin in what the worker goes on to build or call, where the chain of calls is unclear."""
    return any(
        any(goes_with(join, each.via) for each in effects(run, Does.MAKE_CURRENT, Does.MASK))
        or any(map(in_device_block, run.calls))
        for run in worker_bodies(join)
        if run is not join.run
    )


def _partial_pin(join: Call) -> Effect | None:
    """The one pin of the worker, if some ranks or some options skip it."""
    # A caller sees the same pin again, and the nearest view of it counts.
    pins = {
        effect.site: effect
        for effect in reversed(list(in_force(join, Does.MAKE_CURRENT, ever=True)))
    }
    if len(pins) != 1 or in_device_block(join):
        return None
    (pin,) = pins.values()
    extra = tuple(guard for guard in beyond(pin.guards, join.guards) if not guard.by_exit)
    if pin.via.run is not join.run or not extra or pin.value is None:
        return None
    is_unrelated = (
        pin.site.run is join.run
        and not guard_topics(extra)
        and all(isinstance(g.test, Attribute | Name) for g in extra)
    )
    # The other branch works out a GPU for its rank in the same variable, and leaves it at that.
    has_twin = path_of(pin.value) is not None and any(
        path_of(store.target) == path_of(pin.value)
        and not compatible(store.guards, pin.guards)
        and compatible(store.guards, join.guards)
        and all(device.where in PER_RANK for device in rank_devices(store.value))
        for store in join.run.stores
    )
    return pin if proves(extra, Proof.SOME_RANKS) or is_unrelated or has_twin else None


def _check_chosen_gpu(run: Run) -> Draft | None:
    """A launch or an object collective, which takes no device, after another GPU was chosen."""
    needy = next(
        (
            c
            for c in run.calls
            if (is_triton_launch(c) or api(c) in cuda.OBJECT_COLLECTIVES)
            and uses_current_gpu(c)
            and not in_device_block(c)
        ),
        None,
    )
    if needy is None:
        return None
    is_launch = is_triton_launch(needy)
    for choice in body_choices(run):
        gpu, placement = choice.gpu, choice.placement
        if not gpu or not placement or placement.call.order > needy.order or choice.follows_a_value:
            continue
        if placement.role not in PLACES_DATA or not (is_launch or gpu.where in PER_RANK):
            continue
        if is_current_gpu_set(needy):
            return None
        message = (
            f"this GPU is never made current, so {gpu.when_on_another_gpu()}, "
            f"`{needy.function.text}` still "
            "runs on GPU 0"
        )
        fix = partial(fixes.insert_set_device, placement.call, placement)
        return error(
            placement.call, message, (needy, "this uses the current GPU"), fix=fix, exclusive=False
        )
    return None


def _check_literal_gpu(module: Module) -> Draft | None:
    literal = [target for target in targets(module, Where.INDEX) if target.data_uses]
    indices = {target.index for target in literal}
    if len(indices) != 1 or indices == {0} or any(target.is_default for target in literal):
        return None
    placed = [p for p in all_placements(module) if p.role in PLACES_DATA]
    if any(d.where in CHOSEN | {Where.CURRENT} for p in placed for d in p.devices):
        return None
    first = min(
        (p for t in literal for p, _ in t.data_uses if p.call.run.module is module),
        key=lambda p: span(p.call),
        default=None,
    )
    if first is None or is_current_gpu_set(first.call, ever=True):
        return None
    message = (
        f"all work is on cuda:{literal[0].index}, but GPU 0 stays current, "
        "so anything that takes no device opens a context there"
    )
    return warning(
        first.call,
        message,
        fix=partial(fixes.insert_set_device, first.call, first),
        exclusive=False,
    )


RULE = Rule(
    code="GPU301",
    name="missing-set-device",
    summary="A GPU is chosen but never made current",
    explanation="""\
Moving tensors to a GPU does not make it current, and neither does `init_process_group` or
`DistributedDataParallel`. Object collectives, sharded checkpoints, a bare `barrier()`, `.cuda()`,
pinned memory, Triton kernels and some back ends use the current GPU, which stays GPU 0 on every
rank. The job then fills GPU 0, fails or hangs.

A per-rank worker that makes no GPU current on some path gets one finding. It is an error in an
entry point, or where something in sight uses the current GPU. A helper that only joins the group
may leave `set_device` to its caller, and gets a warning. So does a file whose work is all on one
literal GPU other than 0.

A `set_device` in a helper, in a caller in the same file or in a known framework counts, and so does
a mask. Name other helpers in the `pin-functions` setting. Groups on the CPU and groups of one rank
are not reported.
""",
    fix="""\
Inserts `torch.cuda.set_device`. That changes the whole process, so it is safe only in an entry
point that certainly runs on CUDA, with an index from the launcher, where nothing in sight mixes
the current GPU with a literal one. There is no fix where work is on GPU 0 by then.
""",
    bad="""\
import os

import torch
import torch.distributed as dist

local_rank = int(os.environ["LOCAL_RANK"])
dist.init_process_group("nccl")
net = torch.nn.Linear(4, 4).to(local_rank)
dist.barrier()
""",
    good="""\
import os

import torch
import torch.distributed as dist

local_rank = int(os.environ["LOCAL_RANK"])
torch.cuda.set_device(local_rank)
dist.init_process_group("nccl")
net = torch.nn.Linear(4, 4).to(local_rank)
dist.barrier()
""",
    check=check,
    faults=("duplicate-gpu", "collective-mismatch"),
    precedence=0,
)
