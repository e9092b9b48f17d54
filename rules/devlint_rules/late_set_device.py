"""GPU302: the current GPU is used before the right one is made current."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import (
    CHOSEN,
    PLACES_DATA,
    Call,
    Class,
    Does,
    Draft,
    Effect,
    Module,
    Proof,
    Rule,
    Run,
    api,
    compatible,
    cuda,
    definition_of,
    devices,
    effects,
    error,
    fixes,
    groups_joined,
    in_force,
    may_span_gpus,
    own_effects,
    placements,
    proves,
)


def check(module: Module) -> Iterator[Draft]:
    for run in module.bodies:
        sets_up = own_effects(run, Does.MAKE_CURRENT, Does.JOIN) or own_effects(
            run, Does.USE_CURRENT
        )
        pin = next(iter(effects(run, Does.MAKE_CURRENT)), None) if sets_up else None
        if pin is None or pin.value is None or pin.via.point.loops or _is_an_objects_own(pin):
            continue
        if not any(d.where in CHOSEN or d.index for d in devices(pin.value)):
            continue
        early = [
            use
            for use in effects(run, Does.USE_CURRENT, before=pin.via)
            if compatible(use.guards, pin.guards) and _needs_the_pin(use)
        ]
        early += _read_too_early(run, pin)
        if not early or any(
            found.via.run is not run or found.does is Does.MASK
            for found in in_force(early[0].via)
            if found.site is not pin.site
        ):
            continue
        for use in {use.via: use for use in early}.values():
            message = (
                "this uses the current GPU, which is still GPU 0: the right one is made current "
                "only later"
            )
            notes = [(pin.via, "the GPU is made current here")]
            notes += [(use.site, "the current GPU is used here")] * (use.site is not use.via)
            claims = tuple(
                device.source for p in placements(run) if p.call is use.via for device in p.devices
            )
            yield error(
                use.via,
                message,
                *notes,
                fix=partial(fixes.set_device_earlier, pin, early[0].via),
                claims=claims,
            )


def _is_an_objects_own(pin: Effect) -> bool:
    """An imported class that sets up a GPU for its own work says nothing of its builder's."""
    built = definition_of(pin.via.function) if isinstance(pin.via, Call) else None
    return isinstance(built, Class) and built.module is not pin.via.run.module


def _read_too_early(run: Run, pin: Effect) -> list[Effect]:
    """Reads of the current GPU before the pin, whose result places data after it."""
    return [
        Effect(Does.USE_CURRENT, read, read, read.guards)
        for placement in placements(run)
        if placement.role in PLACES_DATA and placement.call.order > pin.via.order
        for read in (device.source for device in placement.devices)
        if isinstance(read, Call) and api(read) in cuda.CURRENT_INDEX
        if read.run is run and read.order < pin.via.order and compatible(read.guards, pin.guards)
    ]


def _needs_the_pin(use: Effect) -> bool:
    site = use.site
    if not isinstance(site, Call) or api(site) not in cuda.OBJECT_COLLECTIVES | {cuda.BARRIER}:
        return not proves(use.guards, Proof.UNSET, Proof.CPU)
    own = effects(use.via.run, Does.JOIN)
    if own and all(join.via.order > use.via.order for join in own):
        return False  # There is no group yet.
    joins = list(groups_joined(use.via))
    is_bound = api(site) == cuda.BARRIER and any(join.argument(None, "device_id") for join in joins)
    return not is_bound and any(map(may_span_gpus, joins))


RULE = Rule(
    code="GPU302",
    name="late-set-device",
    summary="The current GPU is used before the right one is made current",
    explanation="""\
`set_device` affects only what comes after it. A `.cuda()`, an object collective or a bare
`barrier()` before it runs on GPU 0 in every process, and leaves a context or a tensor there.

Creating the process group first is fine, since NCCL connects lazily. So are availability checks,
counting and seeding.
""",
    fix="""\
Moves the call above the first use, where both are in one block and the index is already known
there. That is safe in an entry point, for the local rank or an option, if nothing in sight stays
on GPU 0.
""",
    bad="""\
import os

import torch
import torch.distributed as dist

dist.init_process_group("nccl")
dist.barrier()
torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
""",
    good="""\
import os

import torch
import torch.distributed as dist

dist.init_process_group("nccl")
torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
dist.barrier()
""",
    check=check,
    precedence=70,
)
