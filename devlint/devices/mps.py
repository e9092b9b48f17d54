"""The calls that bring float64 to a device that may be MPS, which has no such dtype."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from devlint.devices.conditions import Proof, beyond, compatible, proves
from devlint.devices.devices import Device, Where
from devlint.devices.float64 import (
    asks_for_float64,
    dtype_argument,
    float64_origin,
    may_rule_out_mps,
    possible,
)
from devlint.devices.flow import values
from devlint.devices.guards import only_under
from devlint.devices.kinds import other_kinds, picked_by
from devlint.devices.placements import Role, placement_at
from devlint.ir.definitions import Module
from devlint.ir.terms import Attribute, Call, Name, Operation, Term
from devlint.ir.uses import call_of, dependants, users
from devlint.project.names import api, qualified
from devlint.project.resolve import callee, constant, inlined, is_reachable, leaves
from devlint.torch_api import precision

_MENTIONS = r"float64|[dD]ouble|dtype *= *float\b|\.to\(|\.cuda\(|device"
_MAY_WIDEN = re.compile(r"float64|[dD]ouble|numpy")


class Float64Use(NamedTuple):
    call: Call
    origin: Call | None
    """What makes it float64. None for an array of unknown dtype, which is cast only afterwards."""
    pick: Term | None
    """Where the program picks MPS; None if it is only a target."""
    device: Term | None
    """The call's device argument."""
    holder: Term | None
    """Without one: the tensor on whose device the call works."""
    through: Call | None = None
    """The call in the linted file, if `call` is in a helper that it imports."""


def float64_uses(module: Module) -> Iterator[Float64Use]:
    is_a_target = "mps" in module.project.settings.targets
    pick = next((found.term for found in other_kinds(module) if found.kind == "mps"), None)
    if not (pick or is_a_target):
        return
    for call in module.calls("" if pick else _MENTIONS):
        if call.point.in_try or may_rule_out_mps(call.guards):
            continue
        if api(call) == "torch.set_default_dtype" and pick:
            if any(qualified(leaf) in precision.FLOAT64 for leaf in possible(call.argument(0))):
                yield Float64Use(call, call, pick, None, None)
        elif (use := _use(call, pick)) and not only_under(call, Proof.GPU):
            yield use
        elif pick and not is_a_target and not only_under(call, Proof.GPU):
            yield from (use._replace(through=call) for use in islice(_in_helper(call, pick), 1))


def _in_helper(call: Call, pick: Term) -> Iterator[Float64Use]:
    """A helper in a file that never picks MPS has no finding of its own."""
    target = callee(call)
    if target is None or not _MAY_WIDEN.search(target.function.module.syntax.text):
        return
    is_unaware = not any(each.kind == "mps" for each in other_kinds(target.function.module))
    run = inlined(call) if is_unaware and target.function.module is not pick.run.module else None
    for inner in filter(is_reachable, run.calls) if run else ():
        if not inner.point.in_try and not may_rule_out_mps(inner.guards):
            use = _use(inner, pick)
            yield from [use] if use and use.origin else _in_helper(inner, pick)


def _use(call: Call, pick: Term | None) -> Float64Use | None:
    placement = placement_at(call)
    if placement and placement.role in (Role.MOVE, Role.CREATE):
        if not _may_be_mps(placement.devices, call):
            return None
        is_copied = api(call) in precision.TAKE_AN_ARRAY
        data = call.argument(0, "data") if is_copied else placement.subject
        origin = call if asks_for_float64(call) else None
        if not origin and data and not dtype_argument(call) and not call.has_stars:
            origin = float64_origin(data)
            if origin and origin is not call and _is_reported_itself(origin):
                return None
            if not origin and _is_any_array(data, is_copied) and _is_cast_later(call):
                return Float64Use(call, None, pick, placement.spec, None)
        return Float64Use(call, origin, pick, placement.spec, None) if origin else None
    name = api(call)
    if not asks_for_float64(call) or call.method == "astype":
        return None
    holder = (
        call.argument(0, "input") if name.startswith("torch.") else None if name else call.receiver
    )
    held = [v.device for v in values(holder) if v.has_device] if holder else []
    types = (call.function, *leaves(dtype_argument(call)))
    is_its_own = name in precision.TAKE_AN_ARRAY or "torch.DoubleTensor" in map(qualified, types)
    if is_its_own or not _may_be_mps(held, call):
        return None
    return Float64Use(call, call, pick, None, holder)


def _is_reported_itself(origin: Call) -> bool:
    return asks_for_float64(origin) and _use(origin, None) is not None


def _may_be_mps(found: Iterable[Device], at: Call) -> bool:
    is_a_target = "mps" in at.run.module.project.settings.targets
    for device in found:
        picked = picked_by(device)
        if not compatible(device.guards, at.guards):
            continue
        if picked and picked.kind == "mps":
            return True
        if device.is_gpu:
            # A port to MPS takes such a line there.
            if is_a_target and not proves(device.guards, Proof.GPU):
                return True
        elif device.where in (Where.OPTION, Where.SAME_AS) and at.run.caller is None:
            is_closed = device.option is not None and not device.option.offers_an_index
            if not is_closed and not may_rule_out_mps(beyond(device.guards, at.guards)):
                return True
    return False


def _is_any_array(data: Term, is_copied: bool) -> bool:
    """Whether it is a NumPy array, or always a tensor made of one, whose dtype is not settled."""
    if is_copied:
        return all(map(_is_unsettled, possible(data))) and _is_numpys(data)
    found = possible(data)
    return bool(found) and all(
        isinstance(leaf, Call)
        and api(leaf) in precision.TAKE_AN_ARRAY
        and leaf.positional
        and _is_unsettled(leaf)
        and (api(leaf) == "torch.from_numpy" or _is_numpys(leaf.positional[0]))
        and any(map(_is_unsettled, possible(leaf.positional[0])))
        for leaf in found
    )


def _is_unsettled(leaf: Term) -> bool:
    return not (isinstance(leaf, Call) and dtype_argument(leaf))


def _is_numpys(term: Term) -> bool:
    return any(
        (
            api(leaf) if isinstance(leaf, Call) else qualified(getattr(leaf, "annotation", None))
        ).startswith("numpy.")
        for leaf in leaves(term)
    )


def _is_cast_later(move: Call) -> bool:
    """Pixels are moved as bytes on purpose, and are known by their division by 255."""
    is_an_image = any(
        isinstance(term, Operation) and any(constant(side) == 255 for side in term.operands)
        for term in dependants(move, 40)
    )
    reads = [
        move,
        *(
            term
            for term in dependants(move, 40)
            if isinstance(term, Name) and move in leaves(term, 0)
        ),
    ]
    return not is_an_image and any(map(cast_of, reads))


def cast_of(term: Term) -> Call | None:
    """The call that casts just this value to a narrower float, or to a dtype that is given."""
    for user in users(term):
        cast = call_of(user) if isinstance(user, Attribute) and user.base is term else None
        dtype = dtype_argument(cast) if cast and cast.method in ("to", "type") else None
        is_narrow = dtype and any(
            qualified(leaf) in {"", *precision.NARROW_FLOATS} for leaf in leaves(dtype)
        )
        if cast and (is_narrow or cast.method in precision.FLOAT_CASTS):
            return cast
    return None
