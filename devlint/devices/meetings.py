"""The operations that need their tensor operands on one device."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from devlint.devices.conditions import compatible
from devlint.devices.devices import MAY_BE_GPU, Where
from devlint.devices.effects import is_triton_launch
from devlint.devices.layers import builds_weights, feeds_first_input_to_weights
from devlint.devices.operations import Operands, operands_of
from devlint.devices.tensors import is_tensor, operand_values, values
from devlint.devices.value import Kind, Value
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
    remembered,
    written_parts,
)
from devlint.project.names import api
from devlint.project.resolve import class_of, is_reachable, leaves, merge_guards
from devlint.torch_api import tensors
from devlint.torch_api.words import NETWORK_WORDS, words

_INPUT_KEYWORDS = ("mask", "input_ids", "pixel_values", "labels")


def loss_weights(loss: Value) -> list[Term]:
    """The tensors that a loss layer was built with, if nothing has moved it since."""
    built = loss.made_by
    if not built or api(built) not in tensors.LOSS_LAYERS or loss.device.where is not Where.DEFAULT:
        return []
    return list(filter(None, (built.argument(0, "weight"), built.argument(None, "pos_weight"))))


@dataclass(frozen=True, eq=False)
class Side:
    term: Term
    values: tuple[Value, ...]
    takes_scalar: bool | None = None
    """Whether a CPU tensor without dimensions is accepted here. None leaves it to the meeting."""


@dataclass(frozen=True, eq=False)
class Meeting:
    """An operation that needs its tensor operands on one device."""

    term: Term
    sides: tuple[Side, ...]
    strict: bool
    first_decides: bool = False
    """Only a first side on the CPU is at fault, as in `table[index]`."""


@dataclass(frozen=True, eq=False)
class Encounter:
    """One value of one side of a meeting, beside another side."""

    meeting: Meeting
    side: Side
    value: Value
    other: Side

    @property
    def guards(self) -> Guards:
        return merge_guards(self.meeting.term.guards, self.value.device.guards)

    @property
    def others(self) -> list[Value]:
        """What the other side may be when this value gets here."""
        # The items of a list may come from different rounds of a loop.
        is_collected = self.side.term.point.loops > self.meeting.term.point.loops
        guards = tuple(filter(_holds_in_every_round, self.guards)) if is_collected else self.guards
        return [
            value
            for value in self.other.values
            if value.kind is not Kind.NUMBER and compatible(value.device.guards, guards)
        ]

    @property
    def refuses_host(self) -> bool:
        """Whether torch raises if this value is on the CPU and the other side is not."""
        meeting, first = self.meeting, self.meeting.sides[0]
        if meeting.first_decides and self.side is not first:
            return False
        if self.value.kind is Kind.MODULE:
            return has_weights(self.value)
        in_place = isinstance(meeting.term, Call) and (meeting.term.method or "").endswith("_")
        in_place = (in_place or getattr(meeting.term, "in_place", False)) and self.side is first
        if meeting.first_decides and not any(
            value.has_dimensions is not False for value in self.others
        ):
            return False
        if self.value.has_dimensions is False and not in_place and self._takes_scalar:
            return False
        return (
            meeting.strict
            or self.side.takes_scalar is False
            or meeting.first_decides
            or bool(self.value.has_dimensions)
            or (in_place and self.value.has_dimensions is False)
        )

    @property
    def _takes_scalar(self) -> bool:
        if _name_of(self.meeting.term) in tensors.AMONG_SCALARS:
            return all(value.has_dimensions is False for value in self.others)
        return bool(self.side.takes_scalar)


def _holds_in_every_round(guard: Guard) -> bool:
    return not guard.test.point.loops or not any(
        isinstance(part, Call) or (isinstance(part, Name) and part.value and part.value.point.loops)
        for part in written_parts(guard.test)
    )


def has_weights(module: Value) -> bool:
    """Whether a module certainly holds parameters."""
    return module.made_by is not None and builds_weights(module.made_by)


@remembered
def meeting_at(term: Term) -> Meeting | None:
    if operands := operands_of(term):
        return _operation_meeting(term, operands)
    if isinstance(term, Item):
        return _indexed_read(term)
    if isinstance(term, Store):
        return _indexed_write(term)
    if isinstance(term, Call) and is_triton_launch(term):
        return Meeting(
            term, tuple(Side(given, values(given)) for given in term.positional), strict=False
        )
    return (
        _module_meeting(term)
        if isinstance(term, Call) and not api(term) and term.arguments
        else None
    )


def _name_of(term: Term) -> str:
    """As the tables spell a function or method."""
    if not isinstance(term, Call):
        return ""
    return (api(term).rpartition(".")[2] or term.method or "").removesuffix("_")


def _operation_meeting(term: Term, operands: Operands) -> Meeting | None:
    if len(operands.terms) < 2 and not operands.joins and _name_of(term) not in tensors.FILL_VALUES:
        return None
    sides = [Side(*pair) for pair in operand_values(operands)]
    sides = list(map(_as_tensors, sides)) if operands.joins else sides
    if isinstance(term, Call) and not term.has_stars:
        sides = _by_position(sides, term)
    return Meeting(term, tuple(sides), operands.strict) if operands.joins or sides[1:] else None


def _by_position(sides: list[Side], call: Call) -> list[Side]:
    """Applies the tables that tell one argument of a call from another."""
    name = _name_of(call)
    given = call.positional if api(call) or not call.receiver else [call.receiver, *call.positional]
    numbers = [term for at, term in enumerate(given) if at in tensors.READ_AS_NUMBERS.get(name, ())]
    sides = [side for side in sides if side.term not in numbers]
    at = tensors.FILL_VALUES.get(name, len(given))
    if at < len(given) and at not in tensors.SCALAR_OPERANDS.get(name, ()):
        found = tuple(value for value in values(given[at]) if value.is_tensor)
        sides += [Side(given[at], found)] if found else []
    return _with_scalar_rules(sides, name, call, given)


def _with_scalar_rules(sides: list[Side], name: str, call: Call, given: list[Term]) -> list[Side]:
    slots = tensors.SCALAR_OPERANDS.get(name)
    if slots is None or call.has_stars:
        return sides
    lenient = [term for position, term in enumerate(given) if position in slots]
    lenient += [argument.value for argument in call.arguments if argument.keyword in slots]
    lenient += [item for term in lenient if isinstance(term, Collection) for item in term.items]
    return [replace(side, takes_scalar=side.term in lenient) for side in sides]


def _indexed_read(item: Item) -> Meeting | None:
    # An assignment fetches its indices from any device.
    indices = [] if item.unpacked or item in item.run.targets else _tensor_indices(item)
    if not indices:
        return None
    return Meeting(item, (Side(item.base, values(item.base)), *indices), False, first_decides=True)


def _indexed_write(store: Store) -> Meeting | None:
    """An assignment copies across devices, unless it puts several items at tensor indices."""
    target = store.target
    if not isinstance(target, Item) or not any(is_tensor(i.term) for i in _tensor_indices(target)):
        return None
    if _may_be_one_item(store.value) or any(map(_makes_one_item, leaves(store.value))):
        return None
    return Meeting(store, tuple(Side(t, values(t)) for t in (target.base, store.value)), False)


def _tensor_indices(item: Item) -> list[Side]:
    key = item.key
    keys = key.items if isinstance(key, Collection) and key.kind == "tuple" else (key,)
    # One item of an index tensor has no dimensions, and is read as a Python number.
    indices = [
        Side(key, values(key))
        for key in keys
        if not isinstance(key, Collection | Const) and not _may_be_one_item(key)
    ]
    return [side for side in indices if any(v.kind is not Kind.NUMBER for v in side.values)]


def _may_be_one_item(index: Term) -> bool:
    found = values(index)
    is_whole = all(
        isinstance(leaf, Param)
        or (
            (isinstance(leaf, Call) and leaf.method in (*tensors.MOVES, "long"))
            and all(isinstance(r, Param) for r in leaves(leaf.receiver))
        )
        for leaf in leaves(index)
    )
    return not is_whole and not all(value.has_dimensions for value in found)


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
        and all(value.kind is Kind.NUMBER for value in values(items[0]))
    )


def _module_meeting(call: Call) -> Meeting | None:
    network = call.receiver if call.method == "generate" and call.receiver else call.function
    called = values(network)
    if all(_is_opaque_network(network, value) for value in called):
        return Meeting(call, (Side(network, called), *_input_sides(call)[:1]), strict=True)
    if not all(value.kind is Kind.MODULE for value in called):
        return None
    builders = {api(value.made_by) if value.made_by else None for value in called}
    sides = _input_sides(call)
    if builders <= tensors.RECURRENT_LAYERS:
        sides = [part for side in sides for part in _state_sides(side)]
    if builders <= tensors.LOSS_LAYERS:
        weights = loss_weights(called[0]) if len(called) == 1 else []
        if len(builders) == 1:
            name = str(*builders).rpartition(".")[2]
            sides = _with_scalar_rules(sides, name, call, call.positional)
        return Meeting(call, (*sides, *(Side(given, values(given)) for given in weights)), False)
    if not all(map(has_weights, called)):
        return None
    if "" in builders:
        # The project's own `forward` may move or only measure its inputs.
        defined = class_of(network)
        if defined is None or network is not call.function or not call.positional:
            return None
        sides = sides[:1] if feeds_first_input_to_weights(defined) else []
    else:
        sides = [_as_tensors(side) for side in sides]
    return Meeting(call, (Side(network, called), *sides), strict=True) if sides else None


def _is_opaque_network(term: Term, value: Value) -> bool:
    """Whether something that is called was moved to a GPU, and has no class that we can read."""
    return (
        value.made_by is None
        and value.kind in (Kind.MAYBE, Kind.MODULE)
        and value.device.where in MAY_BE_GPU
        and isinstance(term, Name)
        and bool(words(term.id) & NETWORK_WORDS)
        and class_of(term) is None
        # That wrapper takes its input from any device.
        and "DataParallel" not in term.run.module.syntax.text
    )


def _input_sides(call: Call) -> list[Side]:
    given = call.positional + [
        argument.value
        for argument in call.arguments
        if argument.star == "**" or (argument.keyword or "").endswith(_INPUT_KEYWORDS)
    ]
    return [Side(term, values(term)) for term in given]


def _state_sides(side: Side) -> list[Side]:
    """An LSTM's state is a pair."""
    pairs = [leaf for leaf in leaves(side.term) if isinstance(leaf, Collection)]
    return [Side(item, values(item)) for pair in pairs for item in pair.items] or [side]


def _as_tensors(side: Side) -> Side:
    """For an operation that takes only tensors, so that whatever it is given is one."""
    return Side(
        side.term,
        tuple(replace(v, kind=Kind.TENSOR) if v.kind is Kind.MAYBE else v for v in side.values),
    )


def encounters_at(term: Term) -> Iterator[Encounter]:
    meeting = meeting_at(term) if is_reachable(term) else None
    for side in meeting.sides if meeting else ():
        for value in side.values:
            if meeting and compatible(value.device.guards, term.guards):
                yield from (
                    Encounter(meeting, side, value, other)
                    for other in meeting.sides
                    if other is not side
                )
