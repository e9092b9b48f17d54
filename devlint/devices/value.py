"""What an expression may be to torch: a tensor, a module or a container, and on which device."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import NamedTuple

from devlint.devices.devices import ON_HOST, Device, Where
from devlint.ir.terms import Call, Guards, Term
from devlint.project.resolve import is_none

# Past this, a list of lists is taken for data of which nothing is known.
_MAX_NESTING = 5


class Kind(Enum):
    TENSOR = "tensor"
    PARAMETER = "parameter"
    MODULE = "module"
    MAYBE = "perhaps a tensor or a module; if so, on this device"
    CONTAINER = "a list, a tuple, a dict, a loader or a record"
    ARRAY = "a NumPy array"
    NUMBER = "a number, a string or None"


class Key(Enum):
    ANY = "an index that is not a literal, or a round of a loop"


class Entry(NamedTuple):
    key: object
    values: tuple[Value, ...]


@dataclass(frozen=True, eq=False)
class Value:
    kind: Kind
    device: Device
    has_dimensions: bool | None = None
    made_by: Call | None = None
    """The call that built the module or object, or the factory that the tensor comes from."""
    entries: tuple[Entry, ...] = ()
    is_input: bool = False
    """It is the very argument, or part of it, that `device` names, and not computed from it."""
    is_guess: bool = False
    """It may well be a number, so its device counts only once it is used as a tensor."""
    is_mapping: bool = False
    nesting: int = 0

    @property
    def is_tensor(self) -> bool:
        return self.kind in (Kind.TENSOR, Kind.PARAMETER)

    @property
    def has_device(self) -> bool:
        return self.kind not in (Kind.CONTAINER, Kind.ARRAY, Kind.NUMBER)

    @property
    def is_on_host(self) -> bool:
        return self.device.where in ON_HOST

    def on(self, device: Device) -> Value:
        return replace(self, device=device, is_input=False)

    def under(self, guards: Guards) -> Value:
        return replace(self, device=self.device.under(guards)) if guards else self

    def as_tensor(self) -> Value:
        """For a value that is used in a way that only a tensor allows."""
        return replace(self, kind=Kind.TENSOR, is_guess=False) if self.kind is Kind.MAYBE else self


Values = tuple[Value, ...]
Evaluate = Callable[[Term, int], Values]
"""`flow.values`, for the modules that it asks in its turn, and which so cannot import it."""


def unplaced(term: Term, kind: Kind = Kind.MAYBE) -> Value:
    return Value(kind, Device(Where.UNKNOWN, term))


def are_tensors(found: Iterable[Value]) -> bool:
    """Where they are not None."""
    real = [value for value in found if not is_none(value.device.source)]
    return bool(real) and all(value.is_tensor for value in real)


def merged(found: Iterable[Value]) -> Values:
    """Each different value once, under the guards that all the ways to it share."""
    kept: dict[object, Value] = {}
    for value in found:
        device = value.device
        is_anonymous = device.where is Where.UNKNOWN and not value.entries
        place = is_none(device.source) if is_anonymous else device.key
        key = value.kind, place, value.has_dimensions, value.made_by, value.is_input, value.is_guess
        known = kept.get(key)
        if known is not None:
            shared = tuple(guard for guard in known.device.guards if guard in device.guards)
            is_same = known.entries is value.entries
            entries = known.entries if is_same else _by_key((*known.entries, *value.entries))
            value = replace(known, device=replace(known.device, guards=shared), entries=entries)
        kept[key] = value
    return tuple(kept.values())


def _by_key(entries: Iterable[Entry]) -> tuple[Entry, ...]:
    grouped: dict[object, list[Value]] = {}
    for key, held in entries:
        grouped.setdefault(key, []).extend(held)
    return tuple(Entry(key, merged(held)) for key, held in grouped.items())


def container(term: Term, entries: Iterable[Entry], *, is_mapping: bool = False) -> Value:
    held = _by_key(entries)
    nesting = 1 + max((value.nesting for entry in held for value in entry.values), default=0)
    if nesting > _MAX_NESTING:
        held, nesting = (Entry(Key.ANY, (unplaced(term),)),), 1
    device = Device(Where.UNKNOWN, term)
    return Value(Kind.CONTAINER, device, entries=held, is_mapping=is_mapping, nesting=nesting)


def sequence(term: Term, items: Iterable[Value]) -> Value:
    """A container whose order and length are not known."""
    return container(term, [Entry(Key.ANY, tuple(items))])


def contents(found: Iterable[Value]) -> Iterator[Value]:
    """The values, with those inside containers in the containers' place."""
    for value in found:
        if value.kind is Kind.CONTAINER:
            yield from (inner for entry in value.entries for inner in contents(entry.values))
        else:
            yield value


def part(whole: Sequence[Value], key: object, at: Term) -> Values:
    """What `whole[key]` or `whole.key` is. `at` stands for what is not known."""
    return merged(inner for value in whole for inner in _part(value, key, at))


def _part(whole: Value, key: object, at: Term) -> Iterable[Value]:
    device = whole.device
    if whole.kind is Kind.CONTAINER or whole.entries:
        is_open = key is Key.ANY or (isinstance(key, int) and key < 0)
        held = [entry for entry in whole.entries if is_open or entry.key in (key, Key.ANY)]
        found = [value.under(device.guards) for entry in held for value in entry.values]
        if whole.kind is Kind.MODULE:
            return [value.on(device) for value in found] or [Value(Kind.MAYBE, device)]
        return found or [unplaced(at)] * bool(whole.entries or key is not Key.ANY)
    if whole.kind is Kind.MODULE:
        return [Value(Kind.MODULE, device)]
    if device.is_batch and whole.has_dimensions and key is not Key.ANY:
        return [whole]  # Taken for one of the batch's tensors, and not for a row of it.
    if whole.is_tensor:
        is_row = not isinstance(key, str)
        return [Value(Kind.TENSOR, device, made_by=whole.made_by) if is_row else unplaced(at)]
    if whole.kind is Kind.MAYBE and whole.is_input:
        return [replace(whole, device=device.inside(key), has_dimensions=None)]
    # After its prediction, a network may return anything, such as a list of lengths.
    is_guess = whole.is_guess or (not device.is_batch and isinstance(key, int) and key > 0)
    return [replace(whole, has_dimensions=None, made_by=None, is_guess=is_guess)]
