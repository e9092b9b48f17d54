"""Fixes that put a CPU tensor on the device of another."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from devlint.devices.choices import Reach, choices
from devlint.devices.factories import is_encoding
from devlint.devices.flow import values
from devlint.devices.meetings import Encounter
from devlint.devices.mismatches import needs_host
from devlint.devices.placements import is_dtype_only
from devlint.findings import Edit, Fix
from devlint.fixes import safe
from devlint.fixes.device_text import DeviceText
from devlint.fixes.edits import add_argument, append, insert_before
from devlint.fixes.forms import best_of, make_fix
from devlint.fixes.proof.failures import may_raise_on_the_way
from devlint.fixes.sources import device_texts, devices_at_hand
from devlint.ir.terms import Attribute, Call, Name, Store, written_parts
from devlint.ir.uses import call_of, dependants, users
from devlint.project.names import api
from devlint.project.resolve import HOPS, leaves
from devlint.torch_api import tensors


def place_on(made: Call, device: str) -> tuple[Edit, ...] | None:
    """Make a factory's tensor arrive on `device`, with the values that it had on the CPU."""
    name = api(made)
    fill = _random_fill(made)
    takes_device = name in tensors.FACTORIES - tensors.RANDOM_FACTORIES and not made.argument(
        None, "pin_memory"
    )
    if takes_device and fill is None:
        return add_argument(made, f"device={device}")
    if made.argument(None, "requires_grad"):
        return None  # A moved copy is no leaf, and would get no `.grad`.
    if fill is not None and (fill.discarded or made not in written_parts(fill)):
        return None
    return append(_after_its_cast(fill or made), f".to({device})")


def _after_its_cast(made: Call) -> Call:
    """An array is often float64 until it is cast, and MPS would refuse that."""
    for method in users(made):
        cast = call_of(method) if isinstance(method, Attribute) and method.base is made else None
        if cast and (cast.method == "float" or (cast.method == "to" and is_dtype_only(cast, HOPS))):
            return cast
    return made


def _random_fill(made: Call) -> Call | None:
    """A random draw into or from the tensor, which uses the generator of the tensor's device."""
    for call in dependants(made, 10):
        if not isinstance(call, Call):
            continue
        name = api(call)
        draws = (call.method or name.rpartition(".")[2]) in tensors.RANDOM_DRAWS
        held = call.argument(0) if name else call.receiver
        is_own = held is not None and any(v.device.source is made for v in values(held))
        if is_own and (draws or name.startswith("torch.nn.init.")):
            return call
    return None


class Move(NamedTuple):
    device: str
    edits: tuple[Edit, ...]


def move_operand(found: Encounter) -> Iterator[Move]:
    """The ways to move one side of a meeting to the other's device, in the operation itself."""
    meeting, operand = found.meeting.term, found.side.term
    is_target = found.is_first and (
        getattr(meeting, "in_place", False)
        or (getattr(meeting, "method", None) or "").endswith("_")
        or isinstance(meeting, Store)
        or any(store.target.node is meeting.node for store in meeting.run.stores)
    )
    is_unpacked = isinstance(meeting, Call) and any(
        given.star and given.value is operand for given in meeting.arguments
    )
    if is_unpacked and not all(
        isinstance(leaf, Call) and is_encoding(leaf) for leaf in leaves(operand)
    ):
        return  # It may be a plain dict.
    if is_target or operand.run is not meeting.run or operand not in written_parts(meeting):
        return
    for device in _beside_the_other(found):
        yield Move(device.text, (*append(operand, f".to({device.text})"), *device.imports))


def move_accumulator(found: Encounter) -> Iterator[Move]:
    """The ways to move the variable of `total += ...` in a statement above that one."""
    meeting, total = found.meeting.term, found.side.term
    if not getattr(meeting, "in_place", False) or total is not meeting.parts[0]:
        return
    for device in _beside_the_other(found) if isinstance(total, Name) else ():
        if line := insert_before(meeting, f"{total.text} = {total.text}.to({device.text})"):
            yield Move(device.text, (line, *device.imports))


def _beside_the_other(found: Encounter) -> Iterator[DeviceText]:
    meeting = found.meeting.term
    texts = device_texts(meeting, [found], choices(meeting, Reach.MODULE))
    return (text for text, choice in texts if choice is None)


def make_beside_the_other(made: Call, met: list[Encounter]) -> Fix | None:
    """Or else, where it meets the other operands."""
    return best_of(chain(_where_it_is_made(made, met), _where_they_meet(made, met)))


def _where_it_is_made(made: Call, met: list[Encounter]) -> Iterator[Fix]:
    for device, _ in () if needs_host(made) else device_texts(made, met, ()):
        if edits := place_on(made, device.text):
            form = safe.made_beside_operand(made, device.text) if device.certain else None
            yield make_fix(f"make it on `{device.text}`", (*edits, *device.imports), form)
    for text in devices_at_hand(made):
        if (form := safe.made_beside_operand(made, text)) and (edits := place_on(made, text)):
            yield make_fix(f"make it on `{text}`", edits, form)


def _where_they_meet(made: Call, met: list[Encounter]) -> Iterator[Fix]:
    """One move at each operation. If any is in a callee, the failure would stay."""
    edits: list[Edit] = []
    forms = []
    for each in {found.meeting.term: found for found in met}.values():
        if (
            each.calls
            or each.meeting.term.run.module is not made.run.module
            or may_raise_on_the_way(each.side.term)
        ):
            return
        ways = [(safe.moved_at_operation(each, move.device), move) for move in move_operand(each)]
        ways += [
            (safe.moved_before_accumulating(made, each, move.device), move)
            for move in move_accumulator(each)
        ]
        if not ways:
            return
        form, move = max(ways, key=lambda way: way[0] is not None)
        forms.append(form)
        edits += move.edits
    yield make_fix("move it where they meet", tuple(edits), forms[0] if all(forms) else None)
