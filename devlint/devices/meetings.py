"""The operations that need their operands on one device, or on the CPU."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from devlint.devices.combining import operand_values
from devlint.devices.conditions import compatible
from devlint.devices.devices import Device, Where
from devlint.devices.effects import is_triton_launch
from devlint.devices.flow import is_tensor, values
from devlint.devices.inputs import asked_to_be_arrays, is_a_tensor_only_elsewhere
from devlint.devices.layers import builds_weights
from devlint.devices.operations import Operands, cpu_inputs, numpy_inputs, operands_of
from devlint.devices.value import Kind, Value, Values, contents
from devlint.ir.memo import remembered
from devlint.ir.terms import (
    Call,
    Collection,
    Const,
    Guard,
    Guards,
    Item,
    Name,
    Param,
    Store,
    Term,
    written_parts,
)
from devlint.project.classes import self_attribute
from devlint.project.names import api, last_name
from devlint.project.resolve import HOPS, callee, is_reachable, leaves, merge_guards
from devlint.torch_api import cuda, tensors
from devlint.torch_api.words import NETWORK_WORDS, words

_INPUT_KEYWORDS = ("mask", "input_ids", "pixel_values", "labels")


class Need(Enum):
    ONE_DEVICE = "all operands on one device"
    NUMPY = "the data on the CPU, for NumPy to read"
    CPU = "an argument on the CPU, wherever the others are"


@dataclass(frozen=True, eq=False)
class Side:
    term: Term
    values: Values
    takes_scalar: bool | None = None
    """Whether a CPU tensor without dimensions is accepted here. None leaves it to the meeting."""


@dataclass(frozen=True, eq=False)
class Meeting:
    term: Term
    sides: tuple[Side, ...]
    strict: bool = False
    """Even a CPU tensor without dimensions is refused."""
    first_decides: bool = False
    """Only a first side on the CPU is at fault, as in `table[index]`."""
    need: Need = Need.ONE_DEVICE
    is_with_a_network: bool = False
    """The first side is called, and holds the others to its device if it has weights."""


@dataclass(eq=False)
class Encounter:
    """One value of one side of a meeting, beside another side."""

    meeting: Meeting
    side: Side
    value: Value
    other: Side
    calls: tuple[Call, ...] = ()
    """The calls that lead to the meeting, outermost first. The values are the first caller's."""
    declared: Encounter | None = None
    """The same, in terms of the inputs of the function that has the meeting."""
    memo: dict[Any, Any] = field(default_factory=dict)

    @property
    def outermost(self) -> Term:
        return self.calls[0] if self.calls else self.meeting.term

    @property
    @remembered
    def guards(self) -> Guards:
        found = merge_guards(self.meeting.term.guards, self.value.device.guards)
        for call in self.calls:
            found = merge_guards(call.guards, found)
        return found

    @property
    @remembered
    def others(self) -> list[Value]:
        """What the other side may be when this value gets here."""
        # The items of a list may come from different rounds of a loop.
        is_collected = self.side.term.point.loops > self.meeting.term.point.loops
        guards = tuple(filter(_holds_in_every_round, self.guards)) if is_collected else self.guards
        found = [
            value
            for value in self.other.values
            if value.has_device and compatible(value.device.guards, guards)
        ]
        if self.meeting.need is not Need.NUMPY:
            return found
        arrays = _inputs_shown_to_be_arrays(guards)
        return [
            value
            for value in found
            if _named_input(value) not in arrays and not is_a_tensor_only_elsewhere(value, guards)
        ]

    @property
    def is_first(self) -> bool:
        return self.side.term is self.meeting.sides[0].term

    @property
    def refuses_host(self) -> bool:
        """Whether it raises if this value is on the CPU and the other side is not."""
        meeting, value = self.meeting, self.value
        if meeting.need is not Need.ONE_DEVICE:
            return self.is_first
        if meeting.first_decides:
            return self.is_first and any(v.has_dimensions is not False for v in self.others)
        if meeting.is_with_a_network and self.is_first:
            return has_weights(value)
        if value.kind is Kind.MODULE or not value.has_device:
            return False
        if value.has_dimensions:
            return True
        if self.side.takes_scalar is None:
            return meeting.strict
        return not self.side.takes_scalar


def _inputs_shown_to_be_arrays(guards: Guards) -> set[object]:
    """A test of `images[0]` speaks for the whole list."""
    asked = (term for test, holds, _ in guards for term in asked_to_be_arrays(test, holds))
    wholes = (
        term.base if isinstance(term, Item) and not last_name(term) else term for term in asked
    )
    held = (value for term in wholes for value in contents(values(term)))
    return {_named_input(value) for value in held if value.device.where is Where.SAME_AS}


def _named_input(value: Value) -> object:
    return value.device.source, *(key for key in value.device.path if isinstance(key, str))


def _holds_in_every_round(guard: Guard) -> bool:
    return not guard.test.point.loops or not any(
        isinstance(part, Call) or (isinstance(part, Name) and part.value and part.value.point.loops)
        for part in written_parts(guard.test)
    )


def has_weights(module: Value) -> bool:
    """Whether a module certainly holds parameters."""
    is_built = module.kind is Kind.MODULE and module.made_by is not None
    return is_built and module.made_by is not None and builds_weights(module.made_by)


@remembered
def meeting_at(term: Term) -> Meeting | None:
    if isinstance(term, Item):
        return _indexed_read(term)
    if isinstance(term, Store):
        return _indexed_write(term)
    if operands := operands_of(term):
        return _operation(term, operands)
    if not isinstance(term, Call) or not term.arguments:
        return None
    if is_triton_launch(term):
        return Meeting(term, tuple(Side(given, values(given)) for given in term.positional))
    return None if api(term) or callee(term) else _network_call(term)


def _operation(term: Term, operands: Operands) -> Meeting | None:
    if len(operands.terms) < 2 and not operands.joins:
        return None
    sides = tuple(
        Side(given, found, operands.takes_scalar(operands.terms[0] if operands.joins else given))
        for given, found in operand_values(operands, HOPS, values)
    )
    return Meeting(term, sides, operands.strict)


def _cpu_meetings(term: Term) -> Iterator[Meeting]:
    if not isinstance(term, Call):
        return
    for need, inputs in (
        (Need.NUMPY, numpy_inputs(term) or _reduced_lists(term)),
        (Need.CPU, cpu_inputs(term)),
    ):
        for given in inputs:
            # NumPy keeps a dict as one object, and does not look inside.
            held = tuple(contents(value for value in values(given) if not value.is_mapping))
            if term.method == "numpy" and not api(term):
                held = tuple(value.as_tensor() for value in held)
            wanted = Value(Kind.ARRAY, Device(Where.CPU, term))
            yield Meeting(term, (Side(term, (wanted,)), Side(given, held)), need=need)


def _reduced_lists(call: Call) -> list[Term]:
    """Given a tensor these call its own method, but they convert a list of tensors."""
    given = call.positional[:1] if api(call) in ("numpy.mean", "numpy.sum", "numpy.std") else []
    return [term for term in given if all(v.kind is Kind.CONTAINER for v in values(term))]


def _indexed_read(item: Item) -> Meeting | None:
    # An assignment fetches its indices from any device.
    indices = [] if item.unpacked or item in item.run.targets else _tensor_indices(item)
    table = (
        tuple(v for v in values(item.base) if v.is_tensor or v.device.where is Where.CPU)
        if indices
        else ()
    )
    return Meeting(item, (Side(item.base, table), *indices), first_decides=True) if table else None


def _indexed_write(store: Store) -> Meeting | None:
    """An assignment copies across devices, unless it puts several items at tensor indices."""
    target = store.target
    if not isinstance(target, Item) or not any(is_tensor(i.term) for i in _tensor_indices(target)):
        return None
    if _may_be_one_item(store.value) or any(map(_makes_one_item, leaves(store.value))):
        return None
    return Meeting(store, tuple(Side(term, values(term)) for term in (target.base, store.value)))


def _tensor_indices(item: Item) -> list[Side]:
    key = item.key
    keys = key.items if isinstance(key, Collection) and key.kind == "tuple" else (key,)
    # One item of an index tensor has no dimensions, and is read as a Python number.
    return [
        Side(key, values(key))
        for key in keys
        if not isinstance(key, Collection | Const) and not _may_be_one_item(key)
        if any(value.has_device for value in values(key))
    ]


def _may_be_one_item(index: Term) -> bool:
    found = values(index)
    if all(value.has_dimensions for value in found):
        return False
    return not all(
        isinstance(leaf, Param)
        or (
            isinstance(leaf, Call)
            and leaf.method in (*tensors.MOVES, "long")
            and all(isinstance(moved, Param) for moved in leaves(leaf.receiver, 0))
        )
        for leaf in leaves(index, 0)
    )


def _makes_one_item(term: Term) -> bool:
    """As `torch.tensor([1.0])` and `torch.ones(1)` do. An assignment takes that as a scalar."""
    if not isinstance(term, Call) or not term.positional or term.has_stars:
        return False
    first = term.positional[0]
    items = first.items if isinstance(first, Collection) else term.positional
    if api(term) in tensors.SHAPED_FACTORIES:
        return all(isinstance(size, Const) and size.value == 1 for size in items)
    return (
        api(term) in tensors.DATA_FACTORIES | tensors.HOST_FACTORIES
        and isinstance(first, Collection)
        and len(items) == 1
        and not any(value.is_tensor or value.kind is Kind.CONTAINER for value in values(items[0]))
    )


def _network_call(call: Call) -> Meeting | None:
    """A call of one of torch's layers, or of a network whose `forward` is out of sight."""
    network = call.receiver if call.method == "generate" and call.receiver else call.function
    called = tuple(value for value in values(network) if value.has_device)
    builders = {api(value.made_by) if value.made_by else "" for value in called}
    if not called or not builders.isdisjoint(cuda.REPLICATORS):
        return None  # Those wrappers take their input from any device.
    inputs = _input_sides(call)
    if "" not in builders and all(map(has_weights, called)):
        sides = (Side(network, called), *inputs)
    elif any(_may_be_a_network(network, value) for value in called):
        # Such a network may itself move what it finds in a list or a dict.
        first = call.arguments[0]
        is_packed = not first.star and any(v.kind is Kind.CONTAINER for v in values(first.value))
        sides = (Side(network, called), *inputs[: not is_packed])
    else:
        return None
    return Meeting(call, sides, strict=True, is_with_a_network=True) if sides[1:] else None


def _may_be_a_network(called: Term, value: Value) -> bool:
    """A module that has no class in sight may be a loss or a transform, unless named otherwise."""
    is_named = bool(words(last_name(called)) & NETWORK_WORDS)
    is_held = isinstance(called, Name) or self_attribute(called) is not None
    is_placed = value.is_input or (value.device.where is not Where.UNKNOWN and not value.is_on_host)
    is_unwrapped = not called.run.module.has("DataParallel")
    return is_named and is_held and is_placed and is_unwrapped and not value.is_tensor


def _input_sides(call: Call) -> list[Side]:
    """Whatever a layer is given is a tensor, or several, as an LSTM's state is."""
    given = call.positional + [
        argument.value
        for argument in call.arguments
        if argument.star == "**" or (argument.keyword or "").endswith(_INPUT_KEYWORDS)
    ]
    parts = (
        part
        for term in given
        for leaf in [next((each for each in leaves(term, 0) if isinstance(each, Collection)), None)]
        for part in (leaf.items if leaf else (term,))
    )
    return [Side(part, tuple(v.as_tensor() for v in contents(values(part)))) for part in parts]


@remembered
def encounters_at(term: Term) -> list[Encounter]:
    """Each value of each operand whose device is known, beside each other operand."""
    if not is_reachable(term):
        return []
    return [
        Encounter(meeting, side, value, other)
        for meeting in filter(None, (meeting_at(term), *_cpu_meetings(term)))
        for side in meeting.sides[: None if meeting.need is Need.ONE_DEVICE else 1]
        for value in side.values
        if value.device.where is not Where.UNKNOWN and compatible(value.device.guards, term.guards)
        for other in meeting.sides
        if other is not side
    ]
