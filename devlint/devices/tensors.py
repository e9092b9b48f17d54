"""Tensor and module flow: which values are tensors or modules, and which device each is on."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from devlint.devices.devices import MAY_BE_GPU, ON_HOST, Device, Where, devices
from devlint.devices.factories import (
    has_default_device,
    is_encoding,
    is_layer,
    made_on_host,
    samples_on_host,
)
from devlint.devices.inputs import (
    counts,
    is_tested_as_no_tensor,
    parameter_value,
    used_as_tensors,
)
from devlint.devices.layers import (
    registered_names,
)
from devlint.devices.networks import network_call, was_moved_in_passing
from devlint.devices.operations import Operands, operands_of
from devlint.devices.options import is_configuration
from devlint.devices.parts import part_values
from devlint.devices.placements import Role, is_dtype_only, placement_at
from devlint.devices.value import Kind, Value, are_tensors, beside, unplaced
from devlint.ir.terms import (
    Attribute,
    Call,
    Changed,
    Const,
    Element,
    Item,
    Name,
    Operation,
    Param,
    Store,
    Term,
    remembered,
)
from devlint.project.classes import is_module_class, owner_of
from devlint.project.names import api
from devlint.project.resolve import (
    HOPS,
    bound,
    class_of,
    contents,
    elements,
    leaves,
    merge_guards,
)
from devlint.torch_api import cuda, tensors
from devlint.torch_api.frameworks import NETWORK_BUILDERS, PLACING_KEYWORDS

_MAX_VALUES = 8
_TORCH_FUNCTION = re.compile(r"torch\.((fft|linalg|special|nn\.functional)\.)?[a-z]\w*")


@remembered
def values(term: Term, hops: int = HOPS) -> tuple[Value, ...]:
    """Each thing that `term` may be, with its device."""
    if hops < 0:
        return (unplaced(term),)
    if isinstance(term, Name) and isinstance(term.value, Call) and term.value in counts(term.run):
        return (unplaced(term, Kind.NUMBER),)
    found: dict[object, Value] = {}
    for leaf, guards, left in bound(term, hops):
        for value in _leaf_values(leaf, left):
            if value.device.where is Where.OPTION and _asks_for_the_cpu(term, hops):
                value = unplaced(term, value.kind)  # The argument was lost on its way in.
            if value.is_tensor and is_tested_as_no_tensor(leaf, merge_guards(guards, term.guards)):
                continue
            value = _as_member(term, leaf, value, hops) if left < hops else value
            if value.kind is Kind.MODULE and was_moved_in_passing(term):
                value = replace(value, device=Device(Where.UNKNOWN, term))
            device = value.device.under(guards)
            layer = value.made_by if value.kind is Kind.MODULE else None
            key = value.kind, device.where, device.source, value.has_dimensions, layer
            if key in found:
                device = replace(
                    device, guards=tuple(g for g in device.guards if g in found[key].device.guards)
                )
            found[key] = replace(value, device=device)
    return tuple(found.values()) if 0 < len(found) <= _MAX_VALUES else (unplaced(term),)


def _asks_for_the_cpu(term: Term, hops: int) -> bool:
    call = term.value if isinstance(term, Name) else term
    if not isinstance(call, Call):
        return False
    if any(isinstance(given, Const) and given.value == "cpu" for given in call.positional):
        return True
    given = call.argument(None, "device")
    return given is not None and all(device.where is Where.CPU for device in devices(given, hops))


def is_tensor(term: Term, hops: int = HOPS) -> bool:
    return are_tensors(values(term, hops))


def _as_member(term: Term, stored: Term, value: Value, hops: int) -> Value:
    """A module's layers and parameters go wherever the module does."""
    if value.kind not in (Kind.MODULE, Kind.PARAMETER):
        return value
    owner = owner_of(stored.run)
    while isinstance(term, Name) and term.value:
        term = term.value
    # A layer that a helper built belongs to the class that keeps it.
    owner = owner or (class_of(term.base, hops) if isinstance(term, Attribute) else None)
    if owner and is_module_class(owner):
        holder = term.base if isinstance(term, Attribute) and class_of(term.base, hops) else None
        device = _single_device(holder, hops) if holder else Device(Where.UNKNOWN, term)
        return replace(value, device=device)
    if owner and value.device.where in ON_HOST:
        # Another method, or the object's user, may have moved it since.
        return replace(value, device=Device(Where.UNKNOWN, term))
    return value


def _single_device(term: Term, hops: int) -> Device:
    found = values(term, hops)
    return found[0].device if len(found) == 1 else Device(Where.SAME_AS, term)


@remembered
def _leaf_values(leaf: Term, hops: int) -> tuple[Value, ...]:
    found: Iterable[Value]
    if hops < 0:
        found = ()
    elif isinstance(leaf, Const):
        found = [unplaced(leaf, Kind.NUMBER)]
    elif isinstance(leaf, Param):
        found = [parameter_value(leaf)]
    elif isinstance(leaf, Changed):
        found = _changed(leaf, hops)
    elif isinstance(leaf, Attribute):
        found = _attribute(leaf, hops)
    elif isinstance(leaf, Item | Element):
        found = part_values(leaf, hops, values)
    elif isinstance(leaf, Call):
        found = _call(leaf, hops)
    elif isinstance(leaf, Operation) and (operands := operands_of(leaf)):
        found = _combined(leaf, operands, hops)
    else:
        found = ()
    result = tuple(found) or (unplaced(leaf),)
    if any(value.kind is Kind.MAYBE for value in result) and leaf in used_as_tensors(leaf.run):
        return tuple(replace(v, kind=Kind.TENSOR) if v.kind is Kind.MAYBE else v for v in result)
    return result


def _changed(changed: Changed, hops: int) -> Iterator[Value]:
    change = changed.change
    if isinstance(change, Store) and isinstance(change.target, Attribute):
        # `x.data = ...` takes the tensor along, and a parameter stays one.
        is_parameter = all(v.kind is Kind.PARAMETER for v in values(changed.before, hops))
        for value in values(change.value, hops):
            yield replace(value, kind=Kind.PARAMETER) if is_parameter else value
        return
    for value in values(changed.before, hops):
        if isinstance(change, Store):
            # An entry of a batch may have been replaced by its moved copy.
            is_open = value.kind is Kind.MAYBE and value.device.where is Where.CPU
            yield unplaced(changed) if is_open else value
        elif value.is_tensor:
            yield value
        elif change.method in tensors.MOVES | tensors.RETURNS_THE_MODULE:
            # Only a module is moved by a statement; if this is a tensor, nobody knows where.
            yield from values(change, hops)
        else:
            yield value if value.kind is Kind.MODULE else unplaced(changed)


def _attribute(term: Attribute, hops: int) -> Iterator[Value]:
    if term.name in ("shape", "ndim"):
        yield unplaced(term, Kind.NUMBER)
        return
    defined = class_of(term.base, hops)
    is_buffer = defined is not None and term.name in registered_names(defined)
    for value in values(term.base, hops):
        if term.name in tensors.TENSOR_VIEWS and (value.is_tensor or term.name == "grad"):
            yield replace(value, kind=Kind.TENSOR)
        elif value.kind is Kind.MODULE and (is_buffer or term.name in ("weight", "bias")):
            yield Value(Kind.TENSOR if is_buffer else Kind.PARAMETER, value.device)
        elif term.name in tensors.RESULT_FIELDS and _has_result_fields(term.base, value, hops):
            yield value
        elif _is_field_of_input(term, value):
            yield Value(Kind.TENSOR, value.device)
        else:
            yield unplaced(term)


def _has_result_fields(term: Term, value: Value, hops: int) -> bool:
    return value.is_tensor and all(isinstance(leaf, Call) for leaf in leaves(term, hops))


def _is_field_of_input(term: Attribute, holder: Value) -> bool:
    """A tensor such as `batch.labels`, which is wherever the batch is."""
    return (
        holder.kind is Kind.MAYBE
        and holder.device.where is Where.SAME_AS
        and isinstance(holder.device.source, Param)
        and term in used_as_tensors(term.run)
        and not is_configuration(term.base)
    )


def _call(call: Call, hops: int) -> Iterable[Value]:
    name, receiver = api(call), call.receiver
    first = call.argument(0)
    placement = placement_at(call)
    if placement and placement.role in (Role.MOVE, Role.CREATE):
        moved = (
            values(receiver, hops)
            if receiver and placement.role is Role.MOVE
            else [made_on_host(call, name)]
        )
        given = placement.devices_within(hops)
        # A device that is None on one path only is set before anything is placed.
        real = [device for device in given if device.where is not Where.NONE]
        if not real and any(device.source.run.function is None for device in given):
            real = [Device(Where.UNKNOWN, call)]  # A global that starts as None is set later.
        return [_moved(value, device) for value in moved for device in real] if real else moved
    if name in tensors.FACTORIES | tensors.HOST_FACTORIES or (
        name.startswith("torch.nn.") and is_layer(name)
    ):
        return _factory(call, name, hops)
    if NETWORK_BUILDERS.fullmatch(name):
        is_placed = any(given.keyword in PLACING_KEYWORDS for given in call.arguments)
        return [unplaced(call, Kind.MODULE)] if is_placed else _factory(call, name, hops)
    if samples_on_host(call) and not has_default_device(call):
        return [Value(Kind.TENSOR, Device(Where.DEFAULT, call, call.guards), True)]
    if is_encoding(call):
        return [Value(Kind.MAYBE, Device(Where.CPU, call, call.guards), True)]
    if first and name in tensors.PARAMETERS:
        return [replace(value, kind=Kind.PARAMETER) for value in values(first, hops)]
    if first and (name in tensors.WRAPPERS or name in ("next", "iter")):
        held = values(first, hops)
        is_a_row = name == "next" and all(v.device.where is Where.DEFAULT for v in held)
        return [replace(value, has_dimensions=None) for value in held] if is_a_row else held
    if first and name in cuda.REPLICATORS:
        return [Value(Kind.MODULE, Device(Where.UNKNOWN, call), made_by=call)]
    if first and name in tensors.LIKE_FACTORIES | {"torch.nn.utils.parameters_to_vector"}:
        return [replace(value, kind=Kind.TENSOR) for value in values(first, hops)]
    if name in ("len", "int", "float", "bool") or call.method in (
        "item",
        "size",
        "numel",
        "dim",
        "tolist",
        "numpy",
    ):
        return [unplaced(call, Kind.NUMBER)]
    if receiver and not name and (found := _method(call, receiver, hops)) is not None:
        return found
    if receiver and ((call.method or "").endswith("_") or call.method == "contiguous"):
        own = values(receiver, hops)
        if all(value.kind is Kind.PARAMETER for value in own):
            return own  # These return the parameter itself.
    if operands := operands_of(call):
        return _combined(call, operands, hops)
    if first and _TORCH_FUNCTION.fullmatch(name) and not tensors.GIVE_NO_TENSOR.fullmatch(name):
        return beside(first, values(first, hops), Kind.TENSOR)
    return () if name else network_call(call, hops, values)


def _moved(value: Value, device: Device) -> Value:
    if value.kind is Kind.PARAMETER:
        return Value(Kind.TENSOR, device, value.has_dimensions)
    return replace(
        value, kind=Kind.MAYBE if value.kind is Kind.NUMBER else value.kind, device=device
    )


def _factory(call: Call, name: str, hops: int) -> Iterable[Value]:
    made = made_on_host(call, name)
    first = call.argument(0, "data")
    if any(
        given.star == "**" or given.keyword == "out" for given in call.arguments
    ) or has_default_device(call):
        return [replace(made, device=Device(Where.UNKNOWN, call))]
    if name in tensors.MODULE_CONTAINERS and not _holds_only_new_layers(call, hops):
        return [replace(made, device=Device(Where.UNKNOWN, call))]
    if first and name in tensors.DATA_FACTORIES | {"torch.Tensor"}:
        # Given a tensor, these keep its device.
        given = values(first, hops)
        if any(value.is_tensor for value in given) and not _is_plain_data(first, hops):
            return [replace(value, kind=Kind.TENSOR) for value in given]
        if (
            name != "torch.Tensor"
            and made.has_dimensions is None
            and not _is_plain_data(first, hops)
            and (name != "torch.tensor" or any(_may_be_placed(value, call) for value in given))
        ):
            return [unplaced(call, Kind.TENSOR)]
    return [made]


def _holds_only_new_layers(container: Call, hops: int) -> bool:
    given = [leaf for argument in container.arguments for leaf in leaves(argument.value, hops)]
    layers = [
        layer
        for leaf in given
        for layer in ([item.term for item in contents(leaf, hops) or ()] or [leaf])
    ]
    return all(v.device.where is Where.DEFAULT for layer in layers for v in values(layer, hops))


def _may_be_placed(data: Value, call: Call) -> bool:
    """`torch.tensor` warns if it is given a tensor, so only an input is likely to be one."""
    is_built = call.run.function is not None and call.run.function.name == "__init__"
    return data.device.where in MAY_BE_GPU or (data.device.where is Where.SAME_AS and not is_built)


def _is_plain_data(term: Term, hops: int) -> bool:
    return all(
        is_tested_as_no_tensor(leaf, term.guards)
        or all(value.kind is Kind.NUMBER for value in values(leaf, left))
        or (isinstance(leaf, Call) and api(leaf).startswith(("numpy.", "math.")))
        for leaf, _, left in bound(term, hops)
    )


def _method(call: Call, receiver: Term, hops: int) -> list[Value] | None:
    method, first = call.method, call.argument(0)
    if method not in tensors.MOVES | tensors.NEW_METHODS | tensors.RETURNS_THE_MODULE | {
        "parameters",
        "buffers",
        "pin_memory",
    }:
        return None
    own = values(receiver, hops)
    if method == "cpu":
        return [_moved(value, Device(Where.CPU, call, call.guards)) for value in own]
    if method in tensors.NEW_METHODS:
        return [
            Value(
                Kind.TENSOR if method != "new" else v.kind,
                v.device,
                True if method != "new_tensor" else None,
            )
            for v in own
        ]
    if method in ("parameters", "buffers"):
        return [Value(Kind.PARAMETER, value.device) for value in own]
    if method in ("to", "type") and is_dtype_only(call, hops):
        return list(own)
    if method in ("to", "type_as") and first and (method == "type_as" or is_tensor(first, hops)):
        return [_moved(value, other.device) for value in own for other in values(first, hops)]
    if method in tensors.MOVES:
        return [_moved(value, Device(Where.UNKNOWN, call)) for value in own]
    return list(own)


def operand_values(operands: Operands, hops: int = HOPS) -> list[tuple[Term, tuple[Value, ...]]]:
    """Each operand of an operation with its values, with the items of a joined list as operands."""
    if operands.joins and (items := elements(operands.terms[0], hops)):
        return [(item.term, values(item.term, item.hops)) for item in items]
    return [(term, values(term, hops)) for term in operands.terms]


def _combined(term: Term, operands: Operands, hops: int) -> Iterator[Value]:
    sides = [side for _, side in operand_values(operands, hops)]
    every = [value for side in sides for value in side if value.kind is not Kind.NUMBER]
    if not every:
        yield unplaced(term, Kind.TENSOR if operands.only_tensors else Kind.NUMBER)
        return
    tensor = operands.only_tensors or any(value.is_tensor for value in every)
    kind = Kind.TENSOR if tensor else Kind.MAYBE
    placed = [
        v
        for v in every
        if v.device.where not in ON_HOST | {Where.UNKNOWN}
        and (v.is_tensor or v.device.where is not Where.SAME_AS)
    ]
    on_host = [v for v in every if v.device.where in ON_HOST]
    dimensions = operands.result_dimensions([value.has_dimensions for value in every])
    if len(sides) == 1 or (operands.joins and len(on_host) == len(every)):
        chosen = every
    elif placed:
        chosen = next(list(side) for side in sides if any(value in placed for value in side))
        chosen = [value for value in chosen if value.device.where not in ON_HOST]
    elif on_host and (
        len(on_host) == len(every)
        or any(all(v.has_dimensions and v in on_host for v in side) for side in sides)
    ):
        # Had the other operand been on a GPU, this operation would have raised.
        sized = [value for value in on_host if value.has_dimensions is not False]
        chosen = sized or on_host
    elif any(value.is_tensor for value in every):
        chosen = [unplaced(term)]  # The operands that we can place may be plain numbers.
    else:
        chosen = [value for value in every if value.device.where is Where.SAME_AS][:1] or [
            unplaced(term)
        ]
    for value in chosen:
        yield Value(kind if value.kind is not Kind.MODULE else Kind.MAYBE, value.device, dimensions)
