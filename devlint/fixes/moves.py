"""Repairs that put a CPU tensor on the device of another."""

from __future__ import annotations

from devlint.analysis.choices import Reach
from devlint.analysis.factories import is_encoding
from devlint.analysis.flow import local_dependants
from devlint.analysis.meetings import Encounter
from devlint.analysis.names import api
from devlint.analysis.reach import choices
from devlint.analysis.resolve import leaves
from devlint.analysis.tables import tensors
from devlint.analysis.tensors import values
from devlint.analysis.terms import Call, Store, written_parts
from devlint.fixes.edits import add_argument, append
from devlint.fixes.sources import device_texts
from devlint.reports import Splice

_RANDOM_DRAWS = frozenset(
    {"normal_", "uniform_", "bernoulli_", "random_", "exponential_"}
    | {"rand_like", "randn_like", "randint_like", "bernoulli", "multinomial", "poisson"}
)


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
        draws = (call.method or name.rpartition(".")[2]) in _RANDOM_DRAWS
        held = call.argument(0) if name else call.receiver
        is_own = held is not None and any(v.device.source is made for v in values(held))
        if is_own and (draws or name.startswith("torch.nn.init.")):
            return call
    return None


def move_operand(found: Encounter, *, certain: bool = False) -> tuple[Splice, ...] | None:
    """Move one side of a meeting to the device of the other, in the operation itself."""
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
        return None  # It may be a plain dict.
    if is_target or operand.run is not meeting.run or operand not in written_parts(meeting):
        return None
    texts = device_texts(meeting, [found], choices(meeting, Reach.MODULE))
    device = next(
        (text for text, choice in texts if choice is None and (text.certain or not certain)), None
    )
    return (*append(operand, f".to({device.text})"), *device.imports) if device else None
