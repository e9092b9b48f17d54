"""The forward pass: each expression's values, from those of the expressions before it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from devlint.devices.attributes import attribute_value
from devlint.devices.calls import call_value
from devlint.devices.combining import combined
from devlint.devices.conditions import compatible, is_never_taken
from devlint.devices.devices import Device, Where
from devlint.devices.inputs import (
    holds_tensors,
    is_tested_as_no_tensor,
    is_used_as_a_tensor,
    parameter_value,
)
from devlint.devices.layers import was_moved_in_passing
from devlint.devices.operations import operands_of
from devlint.devices.value import (
    Entry,
    Key,
    Kind,
    Value,
    Values,
    are_tensors,
    container,
    merged,
    part,
    sequence,
    unplaced,
)
from devlint.ir.memo import remembered
from devlint.ir.terms import (
    Attribute,
    Call,
    Changed,
    Collection,
    Const,
    Either,
    Element,
    Format,
    Guard,
    Guards,
    Imported,
    Item,
    Name,
    Operation,
    Param,
    Store,
    Term,
    Unbound,
    branches,
    path_of,
)
from devlint.project.resolve import HOPS, constant, is_none, is_ruled_out, outer_sources
from devlint.torch_api import tensors

_GIVE_A_BOOL = ("not", "in", "not in", "is", "is not")


@remembered
def values(term: Term, hops: int = HOPS) -> Values:
    """Each thing that `term` may be, with its device. Empty only where it is unbound."""
    if hops < 0:
        return (unplaced(term),)
    if isinstance(term, Unbound):
        return ()
    found = merged(_evaluate(term, hops))
    if not found:
        return () if isinstance(term, Either) else (unplaced(term),)
    if any(value.kind is Kind.MAYBE for value in found) and is_used_as_a_tensor(term):
        found = merged(value.as_tensor() for value in found)
    is_a_module = any(value.kind is Kind.MODULE for value in found)
    if is_a_module and isinstance(term, Name | Attribute) and was_moved_in_passing(term):
        found = tuple(value.on(Device(Where.UNKNOWN, term)) for value in found)
    if isinstance(term, Name) and term.value:
        found = _as_tested(term.value, found, term.guards)
    return found


def is_tensor(term: Term, hops: int = HOPS) -> bool:
    return are_tensors(values(term, hops))


def is_made_as_a_tensor(term: Term) -> bool:
    """By what it comes from, and not by what the body does with it."""
    return are_tensors(_evaluate(term, HOPS))


def _as_tested(held: Term, found: Values, guards: Guards) -> Values:
    """Under `if not isinstance(x, Tensor):` it is none, whatever it is elsewhere."""
    if not guards or not is_tested_as_no_tensor(held, guards):
        return found
    return tuple(
        replace(value, kind=Kind.MAYBE, is_guess=True).under(guards) if value.is_input else value
        for value in found
        if value.is_input or value.kind is Kind.MODULE or not value.has_device
    ) or (unplaced(held),)


def _evaluate(term: Term, hops: int) -> Iterable[Value]:
    match term:
        case Const() | Format():
            return [unplaced(term, Kind.NUMBER)]
        case Param():
            return [parameter_value(term)]
        case Name() | Attribute() | Item() | Imported():
            return _variable(term, hops)
        case Either() if term.test is None and term.yes.point.loops > term.point.loops:
            return _after_a_loop(term, hops)
        case Either():
            return _either(term.test, term.yes, term.no, hops)
        case Element():
            return _element(term, hops)
        case Collection():
            return [_collection(term, hops)]
        case Changed():
            return _changed(term, hops)
        case Operation():
            return _operation(term, hops)
        case Call():
            return call_value(term, hops, values)
    return ()


def _either(test: Term | None, yes: Term, no: Term, hops: int) -> Iterator[Value]:
    for side, holds in ((yes, True), (no, False)):
        guards = (Guard(test, holds),) if test else ()
        if not any(is_ruled_out(guard) or is_never_taken(guard) for guard in guards):
            found = _as_tested(side, values(side, hops), guards)
            yield from (v.under(guards) for v in found if compatible(guards, v.device.guards))


def _after_a_loop(term: Either, hops: int) -> Iterable[Value]:
    """A loop is taken to have rounds, so what only starts a sum or a list does not get past it."""
    looped = values(term.yes, hops)
    if any(isinstance(value.device.source, Store) and value.has_device for value in looped):
        return [unplaced(term)]  # It replaces the entries of an input, one by one.
    skipped = (
        v for v in values(term.no, hops) if not v.is_on_host and v.kind is not Kind.CONTAINER
    )
    return (*looped, *skipped)


def _variable(term: Name | Attribute | Item | Imported, hops: int) -> Iterator[Value]:
    """What this body stored there, and on the paths where it did not, what other code did."""
    stored = None if isinstance(term, Imported) else term.value
    if stored is not None:
        yield from values(stored, hops)
        if isinstance(term, Name) or not _may_be_unbound(stored):
            return
    if outer := outer_sources(term):
        yield from (_seen_later(v, term) for each in outer for v in values(each, hops - 1))
    elif isinstance(term, Attribute):
        yield from attribute_value(term, hops, values)
    elif isinstance(term, Item):
        yield from _item(term, hops)


@remembered
def _may_be_unbound(stored: Term) -> bool:
    return any(isinstance(side, Unbound) for side in branches(stored))


def _seen_later(value: Value, read: Term) -> Value:
    """A function may run before the script's last move, and any code may move a module."""
    is_moved_back = getattr(value.device.source, "method", None) == "cpu"
    is_open = value.is_on_host and (value.kind in (Kind.MODULE, Kind.PARAMETER) or is_moved_back)
    return value.on(Device(Where.UNKNOWN, read)) if is_open else value


def _item(term: Item, hops: int) -> Iterator[Value]:
    whole, key = values(term.base, hops), term.key
    keys = key.items if isinstance(key, Collection) and key.kind == "tuple" else (key,)
    is_slice = any(is_none(k) or getattr(k, "kind", "") in ("slice", "list") for k in keys)
    literal = key.value if isinstance(key, Const) else constant(key) if _is_named(key) else None
    for value in whole:
        if value.kind is Kind.CONTAINER and is_slice:
            yield sequence(term, part([value], Key.ANY, term))
        elif _reads_a_number(term, value):
            yield unplaced(term)
        elif not value.has_device or value.kind is Kind.MODULE or not (is_slice or keys[1:]):
            found = part([value], Key.ANY if literal is None else literal, term)
            if value.is_tensor and _picks_several(key, hops):
                found = tuple(replace(each, has_dimensions=True) for each in found)
            yield from _as_declared(found, value)
        else:
            kind = Kind.TENSOR if value.is_tensor else value.kind
            yield replace(value, kind=kind, has_dimensions=is_slice or None, is_input=False)


def _is_named(key: Term) -> bool:
    return isinstance(key, Name) and isinstance(key.value, Const)


def _reads_a_number(item: Item, whole: Value) -> bool:
    """Before torch 0.4, `loss.data[0]` was the way to get one."""
    is_data = isinstance(item.base, Attribute) and item.base.name == "data"
    return is_data and constant(item.key) == 0 and not whole.has_dimensions


def _picks_several(key: Term, hops: int) -> bool:
    """An index without dimensions picks one element, as a number does."""
    found = values(key, hops)
    return are_tensors(found) and all(
        value.has_dimensions or (value.has_dimensions is None and not value.is_on_host)
        for value in found
    )


def _as_declared(parts: Sequence[Value], whole: Value) -> Iterable[Value]:
    param = whole.device.source
    is_whole = whole.is_input and not whole.device.path and isinstance(param, Param)
    is_declared = is_whole and isinstance(param, Param) and holds_tensors(param.annotation)
    return [value.as_tensor() for value in parts] if is_declared else parts


def _element(term: Element, hops: int) -> Iterator[Value]:
    for whole in values(term.source, hops):
        if whole.is_mapping:
            yield unplaced(term, Kind.NUMBER)
        else:
            yield from _as_declared(part([whole], Key.ANY, term), whole)


def _collection(term: Collection, hops: int) -> Value:
    if term.kind == "slice":
        return unplaced(term, Kind.NUMBER)
    if all(isinstance(item, Const) and not is_none(item) for item in term.items):
        numbers = [Entry(Key.ANY, values(item, hops)) for item in term.items[:1]]
        return container(term, numbers, is_mapping=term.kind == "dict")
    entries = []
    for position, item in enumerate(term.items):
        held, key = values(item, hops), term.keys[position] if term.keys else None
        if term.kind == "dict" and key is None:
            entries.append(Entry(Key.ANY, part(held, Key.ANY, term)))
        elif term.kind == "dict":
            entries.append(Entry(key.value if isinstance(key, Const) else Key.ANY, held))
        else:
            entries.append(Entry(position if term.exact else Key.ANY, held))
    return container(term, entries, is_mapping=term.kind == "dict")


def _operation(term: Operation, hops: int) -> Iterable[Value]:
    if term.operator in _GIVE_A_BOOL:
        return [unplaced(term, Kind.NUMBER)]
    if term.operator in ("and", "or"):
        first, second = term.operands
        sides = (first, second) if term.operator == "or" else (second, first)
        return _either(first, *sides, hops)
    found = [value for side in term.operands for value in values(side, hops)]
    lists = [value for value in found if value.kind is Kind.CONTAINER]
    if lists and not any(value.is_tensor for value in found):
        return [sequence(term, part(found if term.operator == "+" else lists, Key.ANY, term))]
    operands = operands_of(term)
    return combined(term, operands, hops, values) if operands else ()


def _changed(changed: Changed, hops: int) -> Iterator[Value]:
    change, before = changed.change, values(changed.before, hops)
    if isinstance(change, Store) and isinstance(change.target, Attribute):
        # `x.data = ...` takes the tensor along, and a parameter stays one.
        is_parameter = all(value.kind is Kind.PARAMETER for value in before)
        for value in values(change.value, hops):
            yield replace(value, kind=Kind.PARAMETER) if is_parameter else value
        return
    for value in before:
        if value.is_tensor or value.kind is Kind.ARRAY:
            yield value
        elif isinstance(change, Store):
            yield _with_item(value, change, hops)
        elif change.method in tensors.MOVES | tensors.RETURNS_THE_MODULE:
            # Only a module is moved by a statement.
            yield from values(change, hops)
        else:
            yield _grown(value, change, hops)


def _with_item(whole: Value, store: Store, hops: int) -> Value:
    assert isinstance(store.target, Item)
    key, new = store.target.key, values(store.value, hops)
    if whole.kind is Kind.MODULE:
        return whole
    if _walks_its_keys(key, store.target.base):
        return container(store, [Entry(Key.ANY, new)], is_mapping=True)
    if whole.kind is not Kind.CONTAINER:
        # An entry of a batch may have been replaced by its moved copy.
        is_moved = getattr(store.value, "method", None) in tensors.MOVES
        is_moved = is_moved or any(v.device.may_be_gpu or v.device.where is Where.CPU for v in new)
        return unplaced(store) if whole.is_on_host or is_moved else whole
    if isinstance(key, Const):
        kept = [entry for entry in whole.entries if entry.key != key.value]
        return container(store, [*kept, Entry(key.value, new)], is_mapping=whole.is_mapping)
    # Where the key is not known, any entry that was elsewhere may be gone.
    places = {value.is_on_host for value in new}
    kept = [
        Entry(
            old, tuple(value if value.is_on_host in places else unplaced(store) for value in held)
        )
        for old, held in whole.entries
    ]
    return container(store, [*kept, Entry(Key.ANY, new)], is_mapping=whole.is_mapping)


def _walks_its_keys(key: Term, holder: Term) -> bool:
    """As in `for key, value in held.items(): held[key] = ...`, which replaces every entry."""
    taken = key.value if isinstance(key, Name) else None
    taken = taken.base if isinstance(taken, Item) and taken.unpacked else taken
    if not isinstance(taken, Element) or key.guards != taken.guards:
        return False
    walked = taken.source
    if not isinstance(walked, Call) or not walked.receiver or not path_of(holder):
        return False
    return walked.method in ("items", "keys") and path_of(walked.receiver) == path_of(holder)


def _grown(whole: Value, change: Call, hops: int) -> Value:
    if whole.kind is not Kind.CONTAINER:
        is_kept = whole.kind is Kind.MODULE or not (whole.is_on_host or change.method == "update")
        return whole if is_kept else unplaced(change)
    added = values(change.positional[-1], hops) if change.positional else (unplaced(change),)
    if change.method == "update":
        return container(change, [Entry(Key.ANY, (unplaced(change),))], is_mapping=True)
    added = part(added, Key.ANY, change) if change.method == "extend" else added
    guarded = (value.under(change.guards) for value in added)
    return sequence(change, (*part([whole], Key.ANY, change), *guarded))
