"""Forward flow: what is made from a value, and where it meets other tensors."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from devlint.analysis.callers import uses, uses_nearby
from devlint.analysis.classes import attribute_reads, owner_of, self_attribute
from devlint.analysis.conditions import compatible
from devlint.analysis.devices import Device, Where
from devlint.analysis.effects import is_triton_launch
from devlint.analysis.layers import builds_weights, feeds_first_input_to_weights
from devlint.analysis.names import api
from devlint.analysis.operations import operands_of
from devlint.analysis.purpose import is_named_for_host
from devlint.analysis.resolve import class_of, inlined, is_reachable, leaves, merge_guards
from devlint.analysis.tables import tensors
from devlint.analysis.tensors import operand_values, values
from devlint.analysis.terms import (
    Call,
    Collection,
    Guards,
    Item,
    Name,
    Param,
    Run,
    Store,
    Term,
    path_of,
    remembered,
)
from devlint.analysis.value import Kind, Value

_MAX_JUMPS = 3
_MAX_DEPENDANTS = 600


@remembered
def _users(run: Run) -> dict[Term, list[Term]]:
    users: dict[Term, list[Term]] = {}
    for term in run.terms:
        for part in term.parts:
            users.setdefault(part, []).append(term)
    return users


def users(term: Term) -> list[Term]:
    """The terms of the same body that are made directly from this one."""
    return _users(term.run).get(term, [])


def local_dependants(term: Term) -> list[Term]:
    """The term, and all that its body makes from it, nearest first."""
    return _spread([term], term.run)


def _spread(seeds: list[Term], run: Run) -> list[Term]:
    table = _users(run)
    found = dict.fromkeys(seeds)
    queue = list(seeds)
    for term in queue:
        for user in table.get(term, ()):
            if user not in found and len(found) < _MAX_DEPENDANTS:
                found[user] = None
                queue.append(user)
    return queue


def dependants(term: Term, *, into_callees: bool = True) -> Iterator[Term]:
    """The terms that may be made from this one: here, in callees, callers and other methods."""
    seen: set[Term] = set()
    queue: list[tuple[list[Term], Run, int]] = [([term], term.run, 0)]
    for seeds, run, jumps in queue:
        found = [t for t in _spread([s for s in seeds if s not in seen], run) if t not in seen]
        seen.update(found if run.caller is None else (t for t in found if t.run is run))
        yield from found
        if jumps < _MAX_JUMPS:
            onward = _escapes(found, run, term, into_callees)
            queue += [(terms, there, jumps + 1) for terms, there in onward]


def _escapes(
    found: list[Term], run: Run, source: Term, into_callees: bool
) -> Iterator[tuple[list[Term], Run]]:
    members = set(found)
    for term in found:
        if (
            isinstance(term, Store)
            and run.caller is None
            and not isinstance(term.target, Item)
            and _carries(term.value, source)
        ):
            yield from (([read], read.run) for read in _reads_elsewhere(term))
        elif isinstance(term, Call) and into_callees and not api(term):
            given = [
                a.value for a in term.arguments if a.value in members and _carries(a.value, source)
            ]
            if given and (inner := inlined(term)):
                yield [user for value in given for user in _users(inner).get(value, ())], inner
    returned = [value for value in run.returns if value in members]
    if (
        run.function
        and run.caller is None
        and not is_named_for_host(run)
        and any(_carries(value, source) for value in returned)
    ):
        for use in uses_nearby(run.function) or (() if run.function.owner else uses(run.function)):
            if use.how == "call":
                yield [use.call], use.call.run


def _carries(term: Term, source: Term) -> bool:
    """Whether following `term` out of its body can still tell anything about `source`."""
    if not isinstance(source, Call) or not any(v.is_tensor for v in values(source)):
        return True
    parts = term.items if isinstance(term, Collection) else (term,)
    origins = {value.device.source.node for value in values(source)}
    return any(value.device.source.node in origins for part in parts for value in values(part))


def _reads_elsewhere(store: Store) -> Iterator[Term]:
    run = store.run
    owner, attribute = owner_of(run), self_attribute(store.target)
    if owner and attribute:
        yield from (read for read in attribute_reads(owner, attribute) if read.value is None)
    path = path_of(store.target)
    if path and not attribute:
        root = path.partition(".")[0]
        pattern = rf"\b{re.escape(root)}\b"
        is_global = run.function is None or root in run.globals
        inner = run.module.runs(pattern) if is_global else [r for f in run.nested for r in f.runs()]
        for other in inner:
            if other is not run:
                yield from (
                    t
                    for t in other.terms
                    if getattr(t, "value", run) is None and path_of(t) == path and not _is_local(t)
                )


def _is_local(term: Term) -> bool:
    while not isinstance(term, Name):
        term = term.parts[0]
    return term.value is not None


@dataclass(frozen=True, eq=False)
class Side:
    term: Term
    values: tuple[Value, ...]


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
        return [
            value
            for value in self.other.values
            if value.kind is not Kind.NUMBER
            and (is_collected or compatible(value.device.guards, self.guards))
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
        return (
            meeting.strict
            or bool(self.value.has_dimensions)
            or (in_place and self.value.has_dimensions is False)
        )


def has_weights(module: Value) -> bool:
    """Whether a module certainly holds parameters."""
    return module.made_by is not None and builds_weights(module.made_by)


@remembered
def meeting_at(term: Term) -> Meeting | None:
    if operands := operands_of(term):
        if len(operands.terms) < 2 and not operands.joins:
            return None
        sides = tuple(Side(*pair) for pair in operand_values(operands))
        if operands.joins:
            # `torch.cat` takes only tensors, so whatever else is in the list is one.
            sides = tuple(
                Side(
                    side.term,
                    tuple(
                        replace(v, kind=Kind.TENSOR) if v.kind is Kind.MAYBE else v
                        for v in side.values
                    ),
                )
                for side in sides
            )
        return Meeting(term, sides, operands.strict)
    if isinstance(term, Item) and not term.unpacked and term not in term.run.targets:
        keys = (
            term.key.items
            if isinstance(term.key, Collection) and term.key.kind == "tuple"
            else (term.key,)
        )
        # One item of an index tensor has no dimensions, and is read as a Python number.
        indices = [
            Side(key, values(key))
            for key in keys
            if not isinstance(key, Collection) and not _may_be_one_item(key)
        ]
        indices = [side for side in indices if any(v.kind is not Kind.NUMBER for v in side.values)]
        return (
            Meeting(term, (Side(term.base, values(term.base)), *indices), False, first_decides=True)
            if indices
            else None
        )
    if isinstance(term, Call) and is_triton_launch(term):
        return Meeting(
            term, tuple(Side(given, values(given)) for given in term.positional), strict=False
        )
    return (
        _module_meeting(term)
        if isinstance(term, Call) and not api(term) and term.positional
        else None
    )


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


def _module_meeting(call: Call) -> Meeting | None:
    called = values(call.function)
    if not all(value.kind is Kind.MODULE for value in called):
        return None
    builders = {api(value.made_by) if value.made_by else None for value in called}
    inputs = call.positional + [
        given.value for given in call.arguments if (given.keyword or "").endswith("mask")
    ]
    if builders <= tensors.RECURRENT_LAYERS:
        inputs = [
            t
            for given in inputs
            for t in (given.items if isinstance(given, Collection) else (given,))
        ]
    sides = tuple(Side(given, values(given)) for given in inputs)
    if builders <= tensors.LOSS_LAYERS:
        unmoved = [
            v.made_by
            for v in called
            if v.made_by and v.device.where is Where.DEFAULT and len(called) == 1
        ]
        weights = [
            given
            for built in unmoved
            for key in ("weight", "pos_weight")
            if (given := built.argument(None, key))
        ]
        return Meeting(
            call, (*sides, *(Side(given, values(given)) for given in weights)), strict=False
        )
    if not all(map(has_weights, called)):
        return None
    if "" in builders:
        # The project's own `forward` may move or only measure its inputs.
        defined = class_of(call.function)
        if defined is None or not feeds_first_input_to_weights(defined):
            return None
        sides = sides[:1]
    return Meeting(call, (Side(call.function, called), *sides), strict=True)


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


def encounters(start: Term, device: Device | None = None) -> Iterator[Encounter]:
    """Where what `start` made or moved meets something, while still where `device` put it."""
    origin = (device.source if device else start).node
    for term in dependants(start):
        yield from (
            found for found in encounters_at(term) if found.value.device.source.node is origin
        )
