"""GPU403: a forked child uses CUDA after its parent started it."""

from __future__ import annotations

from collections.abc import Iterator

from devlint.rulekit import (
    DATA_LOADERS,
    Call,
    Does,
    Draft,
    Effect,
    Element,
    Module,
    Role,
    Rule,
    api,
    compatible,
    dependants,
    effects,
    entries,
    error,
    forks,
    import_starts,
    is_script_only,
    placement_at,
    warning,
)


def check(module: Module) -> Iterator[Draft]:
    for run in module.bodies:
        for fork in forks(run):
            work = next(
                (e for body in fork.children for e in effects(body, Does.WORK) if _is_gpu_work(e)),
                None,
            )
            start = work and next(_starts_before(fork.call), None)
            if not work or not start:
                continue
            notes = (start.site, "CUDA is started here"), (work.site, "the child uses it here")
            if fork.is_explicit:
                yield error(
                    fork.call,
                    "this forks after CUDA has started, so the child raises when it uses CUDA",
                    *notes,
                )
            else:
                message = (
                    "where this forks, as on Linux before Python 3.14, the child raises: CUDA has "
                    "already started"
                )
                yield warning(fork.call, message, *notes)


def _is_gpu_work(effect: Effect) -> bool:
    placement = placement_at(effect.site) if isinstance(effect.site, Call) else None
    return placement is not None and (
        placement.role is Role.PIN or any(device.is_gpu for device in placement.devices)
    )


def _starts_before(call: Call) -> Iterator[Effect]:
    run = call.run
    # A loader forks when it is iterated, which is later than this call.
    last = (
        max((t.order for t in dependants(call) if isinstance(t, Element)), default=call.order)
        if api(call) in DATA_LOADERS
        else call.order
    )
    yield from (
        e
        for e in effects(run, Does.START)
        if e.via.order < last and compatible(e.guards, call.guards)
    )
    for effect in import_starts(run.module):
        if effect.does is Does.START and (
            effect.via.order < last if run.function is None else not is_script_only(effect.via)
        ):
            yield effect
    for use in entries(run):
        yield from (e for e in effects(use.call.run, Does.START) if e.via.order < use.call.order)


RULE = Rule(
    code="GPU403",
    name="cuda-before-fork",
    summary="A forked child uses CUDA after its parent started it",
    explanation="""\
CUDA does not survive a fork. Once the parent has started it, which `torch.cuda.is_available()`
already does, a forked child that uses it raises "Cannot re-initialize CUDA in forked subprocess".
Use the `spawn` start method, or keep the children on the CPU.

It is an error if the code asks for `fork`, and a warning if it takes the platform's default.
Children that stay on the CPU, as most loader workers do, are fine.
""",
    bad="""\
from multiprocessing import Pool

import torch


def total(size):
    return torch.ones(size, device="cuda").sum().item()


if __name__ == "__main__" and torch.cuda.is_available():
    with Pool(2) as pool:
        print(pool.map(total, [1, 2]))
""",
    good="""\
from multiprocessing import get_context

import torch


def total(size):
    return torch.ones(size, device="cuda").sum().item()


if __name__ == "__main__" and torch.cuda.is_available():
    with get_context("spawn").Pool(2) as pool:
        print(pool.map(total, [1, 2]))
""",
    check=check,
    faults=("cuda-after-fork",),
    precedence=90,
)
