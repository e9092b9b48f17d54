"""GPU204: a GPU number or a device is used as a condition."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import (
    DEVICE_WORDS,
    MAY_BE_GPU,
    PLACES_DATA,
    Attribute,
    Call,
    Const,
    Draft,
    Guard,
    Meaning,
    Module,
    Name,
    Operation,
    Option,
    Param,
    Proof,
    Role,
    Rule,
    Term,
    Where,
    all_placements,
    api,
    constant,
    cuda,
    devices,
    error,
    fixes,
    last_name,
    leaves,
    only,
    option_at,
    placements,
    proves,
    users,
    words,
)


def check(module: Module) -> Iterator[Draft]:
    for run in module.bodies:
        for test in run.tests:
            if isinstance(test, Operation | Const):
                continue
            fallback = next(
                (
                    u.operands[1]
                    for u in users(test)
                    if isinstance(u, Operation) and u.operator == "or" and u.operands[0] is test
                ),
                None,
            )
            if _is_gpu_number(test, fallback) and _zero_matters(test, fallback):
                message = (
                    f"`{test.text}` is false for GPU 0, so a request for that GPU is treated as no "
                    "request"
                )
                yield error(test, message, fix=partial(fixes.compare_with_none, test, fallback))
            elif fallback is None and _is_always_a_device(test) and _gpu_work(test):
                message = f"`{test.text}` is a `torch.device`, which is true for the CPU too"
                yield error(
                    test,
                    message,
                    fix=partial(fixes.compare_with_cuda, test),
                    claims=tuple(_gpu_work(test)),
                )


def _is_gpu_number(test: Term, fallback: Term | None) -> bool:
    leaf = only(test)
    if isinstance(leaf, Attribute) and leaf.name == "index":
        return constant(fallback) == -1 and bool(words(last_name(leaf.base)) & DEVICE_WORDS)
    if isinstance(leaf, Param) and all(d.where is Where.LOCAL_RANK for d in devices(leaf)):
        return fallback is None
    option = option_at(leaf) if leaf else None
    if option is None or option.meaning not in (Meaning.INDEX, Meaning.UNCLEAR):
        return False
    if constant(option.default) == 0 and fallback is not None:
        return False  # This program says 0 for the CPU.
    is_number = option.type == "int" or (
        not option.type and (constant(fallback) == -1 or _is_given_as_number(test))
    )
    return (
        is_number
        and (option.meaning is Meaning.INDEX or fallback is not None)
        and (fallback is not None or _is_used_as_index(test, option))
    )


def _is_given_as_number(test: Term) -> bool:
    """Whether the body hands the value, as it is, to a call that refuses digits as text."""
    return any(
        placement.spec is not None
        and placement.role in PLACES_DATA
        and leaves(placement.spec) == leaves(test)
        for placement in placements(test.run)
    )


def _is_used_as_index(test: Term, option: Option) -> bool:
    found = (
        device for placement in all_placements(test.run.module) for device in placement.devices
    )
    return any(
        device.option is option or (device.option and device.option.term is option.term)
        for device in found
    )


def _zero_matters(test: Term, fallback: Term | None) -> bool:
    """Whether the false path does anything but use GPU 0, which is also the current one."""
    if fallback is not None:
        return isinstance(constant(fallback), int) and constant(fallback) != 0
    run = test.run
    on_true = [
        p for p in placements(run) if any(_requires(g, test) for d in p.devices for g in d.guards)
    ]
    placed = [p for p in on_true if p.role in PLACES_DATA | {Role.NAME}]
    on_false = [
        d
        for p in placements(run)
        for d in p.devices
        if any(g.test is test and not g.holds for g in d.guards)
    ]
    return (
        bool(placed)
        and not any(device.where in MAY_BE_GPU for device in on_false)
        and not _stays_on_gpu(test)
    )


def _stays_on_gpu(test: Term) -> bool:
    return any(
        device.where is Where.CURRENT and not any(_requires(guard, test) for guard in device.guards)
        for placement in placements(test.run)
        for device in placement.devices
    )


def _requires(guard: Guard, test: Term) -> bool:
    """Whether a guard holds only if `test` is true."""
    outer = guard.test
    if isinstance(outer, Operation) and outer.operator == "not":
        return outer.operands[0] is test and not guard.holds
    is_conjunction = isinstance(outer, Operation) and outer.operator == "and"
    return guard.holds and (
        outer is test
        or (is_conjunction and any(_requires(Guard(part, True), test) for part in outer.parts))
    )


def _is_always_a_device(test: Term) -> bool:
    found = leaves(test)
    is_made = all(isinstance(leaf, Call) and api(leaf) == "torch.device" for leaf in found)
    return (
        is_made
        and any(d.where is Where.CPU or d.option for d in devices(test))
        and isinstance(test, Name | Attribute)
    )


def _gpu_work(test: Term) -> list[Call]:
    return [
        call
        for call in test.run.calls
        if call.method in ("cuda", "pin_memory", "half") or api(call) in cuda.NEEDS_GPU
        if any(_requires(g, test) for g in call.guards) and not proves(call.guards, Proof.GPU)
    ]


RULE = Rule(
    code="GPU204",
    name="device-truthiness",
    summary="A GPU number or a device is used as a condition",
    explanation="""\
GPU 0 is false. So `if gpu_id:` and `gpu_id or -1` treat a request for the first GPU as no
request, and send the work to the CPU. This is reported when the option is certainly an integer
and the two paths differ.

A `torch.device` is always true, also the CPU, so it cannot guard a CUDA call or a cast to half
precision. Testing a device that may be None, or a GPU number that is text, is fine.
""",
    fix="""\
Unsafe, since another branch is taken: tests for None where None is the way to leave the option
open, or tests the `.type` of a device.
""",
    bad="""\
import torch


def pick(gpu_id: int | None = None):
    if gpu_id:
        return torch.device("cuda", gpu_id)
    return torch.device("cpu")
""",
    good="""\
import torch


def pick(gpu_id: int | None = None):
    if gpu_id is not None:
        return torch.device("cuda", gpu_id)
    return torch.device("cpu")
""",
    check=check,
    precedence=90,
)
