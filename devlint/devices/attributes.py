"""What an attribute is: a view of a tensor, a part of a module, or what a class stores there."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from devlint.devices.arguments import Arguments
from devlint.devices.devices import Device, Where
from devlint.devices.inputs import declared_kind
from devlint.devices.layers import (
    builds_its_object,
    moves_its_own_tensors,
    registered_names,
    was_moved_in_passing,
)
from devlint.devices.loaders import runs_in_a_loader
from devlint.devices.options import is_configuration
from devlint.devices.value import (
    Entry,
    Evaluate,
    Key,
    Kind,
    Value,
    Values,
    merged,
    part,
    unplaced,
)
from devlint.ir.definitions import Class, Function
from devlint.ir.memo import remembered
from devlint.ir.terms import Attribute, Call, Defined, Term
from devlint.project.callers import mentions
from devlint.project.classes import (
    attribute_values,
    class_member,
    is_constructor,
    is_module_class,
    is_self,
    lineage,
)
from devlint.project.names import definition_of, qualified
from devlint.project.resolve import class_of, is_none, only
from devlint.torch_api import tensors

_DESCRIPTIONS = ("shape", "ndim", "dtype", "device", "is_cuda", "requires_grad", "training")


def attribute_value(term: Attribute, hops: int, values: Evaluate) -> Iterable[Value]:
    if term.name in _DESCRIPTIONS:
        return [unplaced(term, Kind.NUMBER)]
    if qualified(term) or is_configuration(term.base):
        return [unplaced(term)]
    holders = values(term.base, hops)
    if is_self(term.base) and was_moved_in_passing(term.base):
        return [unplaced(term)]
    defined = class_of(term.base, hops)
    found = _member(term, defined, holders, hops, values) if defined else ()
    # An attribute that its class only ever sets to None is set by other code.
    if not all(is_none(value.device.source) for value in found):
        return found
    return [each for holder in holders for each in _part_of(holder, term, defined)]


def _part_of(holder: Value, term: Attribute, defined: Class | None) -> Iterable[Value]:
    name, device = term.name, holder.device
    if name in tensors.TENSOR_VIEWS and holder.has_device and holder.kind is not Kind.MODULE:
        is_tensor = holder.is_tensor or name == "grad"
        if is_tensor or name != "data":
            return [replace(holder, kind=Kind.TENSOR if is_tensor else Kind.MAYBE, is_input=False)]
    if holder.kind is Kind.MODULE and not holder.entries:
        if name in ("weight", "bias"):
            return [Value(Kind.PARAMETER, device)]
        return [unplaced(term) if holder.is_on_host else Value(Kind.MAYBE, device, is_guess=True)]
    is_a_result = holder.is_tensor or isinstance(only(term.base, 0), Call)
    if name in tensors.RESULT_FIELDS and is_a_result and not holder.is_input:
        is_pair = holder.kind is Kind.CONTAINER and not holder.made_by
        return part([holder], Key.ANY, term) if is_pair else [holder.as_tensor()]
    if holder.is_tensor or holder.kind in (Kind.NUMBER, Kind.ARRAY):
        return [unplaced(term)]
    found = part([holder], name, term)
    annotation = (
        next((c.fields[name] for c in lineage(defined) if name in c.fields), None)
        if defined
        else None
    )
    if declared_kind(annotation) is Kind.TENSOR:
        return [value.as_tensor() for value in found]
    return [
        replace(v, is_guess=True) if v.kind is Kind.MAYBE and not holder.entries else v
        for v in found
    ]


def _member(
    term: Attribute, defined: Class, holders: Values, hops: int, values: Evaluate
) -> Values:
    """What the class's own code gives for the attribute."""
    is_module = is_module_class(defined)
    if is_module and any(term.name in registered_names(each) for each in lineage(defined)):
        return tuple(Value(Kind.TENSOR, holder.device) for holder in holders)
    found = _stored(defined, term.name, hops - 1, values) if hops else ()
    if is_self(term.base) and found and builds_its_object(term.run):
        found = tuple(value for value in found if not _is_stored_later(value, defined)) or (
            unplaced(term),
        )
    if is_module:
        found = tuple(each for value in found for each in _registered(value, holders))
    if not is_self(term.base):
        found = Arguments.of_object(term.base, term, hops, values).put_into(found)
    if runs_in_a_loader(term.run):
        on_cpu = Device(Where.CPU, term)
        return tuple(v.on(on_cpu) if v.device.where is Where.SAME_AS else v for v in found)
    is_open = moves_its_own_tensors(defined)
    return tuple(_since_stored(value, term, is_open=is_open) for value in found)


@remembered
def _stored(defined: Class, name: str, hops: int, values: Evaluate) -> Values:
    member = class_member(defined, name)
    getter = definition_of(member)
    is_property = isinstance(getter, Function) and getter.is_decorated(
        "property", "cached_property"
    )
    if isinstance(getter, Function) and is_property:
        return merged(value for each in getter.run.returns for value in values(each, hops))
    is_field = any(name in each.fields for each in lineage(defined))
    sources = [*attribute_values(defined, name)]
    sources += [member] if member and not is_field and not isinstance(member, Defined) else []
    return merged(
        _kept_by(value, source, defined) for source in sources for value in values(source, hops)
    )


def _is_stored_later(value: Value, defined: Class) -> bool:
    """Whether it is placed by a method that does not run while the object is built."""
    function = value.device.source.run.function
    if (
        function is None
        or function.owner not in lineage(defined)
        or builds_its_object(function.run)
    ):
        return False
    return not any(builds_its_object(read.run) for read in mentions(function))


def _kept_by(value: Value, source: Term, defined: Class) -> Value:
    """What a module's constructor is given, and keeps, is registered if it is a module."""
    is_given = value.is_input and value.kind is Kind.MAYBE and is_constructor(source.run)
    is_unclear = is_given or (value.kind is Kind.MAYBE and value.device.where is Where.UNKNOWN)
    return replace(value, is_guess=True) if is_unclear else value


def _registered(value: Value, holders: Values) -> Iterator[Value]:
    """A module's layers and parameters go wherever the module does."""
    is_unclear = value.kind is Kind.MAYBE and value.is_guess
    if value.kind in (Kind.MODULE, Kind.PARAMETER) or is_unclear:
        for holder in holders:
            is_lost = is_unclear and holder.is_on_host
            yield unplaced(value.device.source) if is_lost else value.on(holder.device)
    else:
        yield value


def _since_stored(value: Value, read: Term, *, is_open: bool) -> Value:
    """Other code may have moved a module, or replaced what a container holds."""
    unknown = Device(Where.UNKNOWN, read)
    if value.kind is Kind.CONTAINER:
        entries = tuple(
            Entry(
                key,
                tuple(
                    v if v.device.is_batch else _since_stored(v, read, is_open=True) for v in held
                ),
            )
            for key, held in value.entries
        )
        return replace(value, entries=entries)
    is_foreign = value.kind is not Kind.TENSOR and not (value.device.omitted or value.device.guards)
    return value.on(unknown) if value.is_on_host and (is_open or is_foreign) else value
