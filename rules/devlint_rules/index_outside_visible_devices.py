"""GPU402: a GPU number is outside the visible GPUs."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import (
    CHOSEN,
    PER_RANK,
    Attribute,
    Call,
    Collection,
    Device,
    Does,
    Draft,
    Element,
    Format,
    Item,
    Meaning,
    Module,
    Operation,
    Placement,
    Role,
    Rule,
    Term,
    Where,
    all_placements,
    ancestry,
    api,
    beyond,
    constant,
    cuda,
    devices,
    earlier_starts,
    effects,
    error,
    fixes,
    in_force,
    is_incidental,
    last_name,
    leaves,
    only,
    written_indices,
    written_parts,
)


def check(module: Module) -> Iterator[Draft]:
    for placement in all_placements(module):
        for device in placement.devices if placement.role is not Role.HAND_ON else ():
            if report := _counts_from_one(placement, device) or _ignores_mask(placement, device):
                yield report


def _is_count(term: Term | None) -> bool:
    found = only(term)
    return isinstance(found, Call) and api(found) in cuda.DEVICE_COUNT


def _one_more_than(term: Term | None) -> Term | None:
    found = only(term)
    if not isinstance(found, Operation) or found.operator != "+" or len(found.operands) != 2:
        return None
    left, right = found.operands
    return left if constant(right) == 1 else right if constant(left) == 1 else None


def _reaches_count(index: Term) -> bool:
    """Whether the index takes the value of `device_count()`, which is one past the last GPU."""
    base = _one_more_than(index)
    inner = only(base) if base else index
    if base and isinstance(inner, Operation) and inner.operator == "%":
        return _is_count(inner.operands[1])
    loop = only(inner.source) if isinstance(inner, Element) else None
    if not isinstance(loop, Call) or api(loop) != "range" or len(loop.positional) not in (1, 2):
        return _is_count(index)
    return _is_count(loop.positional[-1] if base else _one_more_than(loop.positional[-1]))


def _counts_from_one(placement: Placement, device: Device) -> Draft | None:
    written = written_indices(placement.spec) if placement.spec else []
    if device.where is not Where.UNKNOWN or not written or not _reaches_count(device.source):
        return None
    if any(
        isinstance(guard.test, Operation) and device.source in leaves(part)
        for guard in device.guards
        for part in guard.test.parts
    ):
        return None
    message = "GPUs are numbered from 0, so this reaches one past the last: invalid device ordinal"
    return error(written[0], message, (device.source, "the number comes from here"))


def _ignores_mask(placement: Placement, device: Device) -> Draft | None:
    is_open = device.where in CHOSEN | {Where.UNKNOWN}
    if not device.index and not (is_open and placement.spec and written_indices(placement.spec)):
        return None
    call = placement.call
    if placement.role is Role.PIN and call.point.in_try:
        return None  # Where the pin fails, the one visible GPU is current anyway.
    masks = [
        m
        for m in in_force(call, Does.MASK)
        if m.via.run is not call.run or m.via.order < call.order
    ]
    if len({mask.site for mask in masks}) != 1 or masks[0].value is None:
        return None
    mask = masks[0]
    is_default = isinstance(mask.site, Call) and mask.site.method == "setdefault"
    if is_default or mask.value is None or _comes_too_late(mask.site):
        return None
    is_conditional = any(not is_incidental(guard) for guard in beyond(mask.guards, device.guards))
    note = (mask.site, "the GPUs are renumbered from 0 here")
    listed = constant(mask.value)
    if isinstance(listed, str) and device.index is not None:
        entries = [
            entry.strip() for entry in listed.split(",") if entry.strip() and entry.strip() != "-1"
        ]
        if not entries or device.index < len(entries) or is_conditional:
            return None
        message = (
            f"the mask leaves {len(entries)} GPU(s), numbered from 0, so cuda:{device.index} does "
            "not exist"
        )
        position = (
            entries.index(str(device.index))
            if str(device.index) in entries
            else 0
            if len(entries) == 1
            else None
        )
        return error(
            device.source,
            message,
            note,
            fix=partial(fixes.renumber, device.source, position, placement, mask),
        )
    written = written_indices(placement.spec) if placement.spec else []
    if not written or not _is_the_mask(mask.value, device):
        return None
    if _is_reset(placement, mask.site) or _is_overwritten(written[0], mask.site):
        return None
    message = (
        f"`{written[0].text}` is also the mask, after which that GPU is number 0, so any other "
        "value is an invalid ordinal"
    )
    is_single = device.where in PER_RANK or (
        device.option is not None and device.option.meaning is Meaning.INDEX
    )
    is_listed = placement.role is Role.PARALLEL and not isinstance(placement.spec, Collection)
    position = 0 if is_single and not is_listed and not is_conditional else None
    return error(
        written[0],
        message,
        note,
        fix=partial(fixes.renumber, written[0], position, placement, mask),
    )


def _is_reset(placement: Placement, mask: Term) -> bool:
    """Whether the index is set to 0 along with the mask, so that only unmasked runs keep theirs."""
    return any(
        device.index == 0
        and device.source.run.function is mask.run.function
        and device.source.order > mask.order
        and not beyond(device.source.guards, mask.guards)
        for device in placement.devices
    )


def _is_overwritten(index: Term, mask: Term) -> bool:
    """The same, for a setting that other methods or files read after the mask is written."""
    return isinstance(index, Attribute | Item) and any(
        store.order > mask.order
        and last_name(store.target) == last_name(index)
        and constant(store.value) == 0
        and not beyond(store.guards, mask.guards)
        for store in mask.run.stores
    )


def _comes_too_late(mask: Term) -> bool:
    """After CUDA has started, a mask renumbers nothing."""
    steps = (mask, *(use.call for use in ancestry(mask.run)))
    return any(earlier_starts(mask)) or any(effects(s.run, Does.START, before=s) for s in steps)


def _is_the_mask(text: Term, device: Device) -> bool:
    """Whether the mask is made of the same option or rank as the device."""
    for leaf in leaves(text):
        parts = leaf.parts if isinstance(leaf, Format) and len(leaf.pieces) == 1 else (leaf,)
        if isinstance(leaf, Call) and leaf.method in ("join", "format"):
            parts = tuple(
                part
                for given in leaf.positional
                for part in (
                    *written_parts(given),
                    *(
                        e.source
                        for p in written_parts(given)
                        for e in leaves(p)
                        if isinstance(e, Element)
                    ),
                )
            )
        for other in (found for part in parts for found in devices(part)):
            same_option = (
                other.option is not None
                and device.option is not None
                and other.option.name == device.option.name
            )
            same_source = other.source is device.source or (
                other.where in PER_RANK and other.where is device.where
            )
            if other.where is device.where and (same_option or same_source):
                return True
    return False


RULE = Rule(
    code="GPU402",
    name="index-outside-visible-devices",
    summary="A GPU number is outside the visible GPUs",
    explanation="""\
Torch numbers the visible GPUs from 0, in the order of `CUDA_VISIBLE_DEVICES`. After the mask
`"2,3"` they are `cuda:0` and `cuda:1`, and `cuda:2` does not exist.

This reports a literal index past a literal mask, an option or a rank that is used both as the
mask and as the index, and an index that counts from 1 and so reaches `device_count()`.
""",
    fix="""\
Uses the position in the mask, where that is certain. That is safe in a program that always sets
the mask itself. Counting from 1 has no fix.
""",
    bad="""\
import os

import torch

os.environ["CUDA_VISIBLE_DEVICES"] = "2,3"
rows = torch.ones(4, device="cuda:3")
""",
    good="""\
import os

import torch

os.environ["CUDA_VISIBLE_DEVICES"] = "2,3"
rows = torch.ones(4, device="cuda:1")
""",
    check=check,
    faults=("invalid-ordinal",),
    precedence=85,
)
