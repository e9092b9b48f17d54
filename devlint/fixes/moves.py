"""Repairs that put a CPU tensor on the device of another."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from devlint.devices.choices import Reach
from devlint.devices.factories import is_encoding
from devlint.devices.flow import local_dependants
from devlint.devices.meetings import Encounter
from devlint.devices.reach import choices
from devlint.devices.tensors import values
from devlint.fixes.device_text import DeviceText
from devlint.fixes.edits import add_argument, append, insert_before
from devlint.fixes.repairs import Splice
from devlint.fixes.sources import device_texts
from devlint.ir.terms import Call, Name, Store, written_parts
from devlint.project.names import api
from devlint.project.resolve import leaves
from devlint.torch_api import tensors


def place_on(made: Call, device: str) -> tuple[Splice, ...] | None:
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
    return append(fill or made, f".to({device})")


def _random_fill(made: Call) -> Call | None:
    """A random draw into or from the tensor, which uses the generator of the tensor's device."""
    for call in local_dependants(made)[:10]:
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
    splices: tuple[Splice, ...]


def move_operand(found: Encounter) -> Iterator[Move]:
    """The ways to move one side of a meeting to the other's device, in the operation itself."""
    meeting, operand = found.meeting.term, found.side.term
    is_target = found.side is found.meeting.sides[0] and (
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
