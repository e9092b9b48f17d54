"""What a call gives: by torch's tables, by the summary of its callee, or as a network's output."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from devlint.devices.arguments import Arguments
from devlint.devices.combining import combined
from devlint.devices.containers import container_call
from devlint.devices.devices import Device, Where
from devlint.devices.factories import (
    factory_value,
    is_encoding,
    is_factory,
    new_value,
    on_default_device,
)
from devlint.devices.layers import builds_weights, mentions_devices
from devlint.devices.loaders import loader_value
from devlint.devices.operations import gives_no_tensor, operands_of
from devlint.devices.placements import Placement, Role, is_dtype_only, placement_at
from devlint.devices.value import (
    Entry,
    Evaluate,
    Kind,
    Value,
    Values,
    are_tensors,
    container,
    contents,
    merged,
    sequence,
    unplaced,
)
from devlint.ir.definitions import Class, Function
from devlint.ir.memo import remembered_in_cycles
from devlint.ir.terms import Call, Term
from devlint.project.classes import is_module_class, lineage, method_of
from devlint.project.names import api, definition_of
from devlint.project.recursion import is_recursive
from devlint.project.resolve import callee, is_none, keeps_result, only
from devlint.torch_api import cuda, tensors
from devlint.torch_api.frameworks import ACCELERATOR, ARRAY_LIBRARIES, DATA_LOADERS
from devlint.torch_api.signatures.libraries import GIVE_A_SEQUENCE, SIZED_ARRAYS

_LISTS_WEIGHTS = {"parameters": Kind.PARAMETER, "buffers": Kind.TENSOR}
_LISTS_LAYERS = ("children", "modules")


def call_value(call: Call, hops: int, values: Evaluate) -> Iterable[Value]:
    placement = placement_at(call)
    if placement and placement.role in (Role.MOVE, Role.CREATE):
        return _placed(placement, hops, values)
    if is_factory(call):
        return factory_value(call, hops, values)
    if is_encoding(call):
        return [Value(Kind.MAYBE, Device(Where.CPU, call, call.guards, is_batch=True), True)]
    found: Iterable[Value] | None
    if (found := container_call(call, hops, values)) is not None:
        return found
    if api(call):
        return _library_call(call, placement, hops, values)
    if (found := _summarised(call, hops, values)) is not None:
        return found
    if call.receiver and (found := _method(call, call.receiver, hops, values)) is not None:
        return found
    return _network_output(call, hops, values)


def _placed(placement: Placement, hops: int, values: Evaluate) -> Iterable[Value]:
    call, subject = placement.call, placement.subject
    given = placement.devices_within(hops)
    # A device that is None on one path only is set before anything is placed.
    real = [device for device in given if device.where is not Where.NONE]
    if not real and any(device.source.run.function is None for device in given):
        real = [Device(Where.UNKNOWN, call)]  # A global that starts as None is set later.
    if subject is None:
        real = [replace(device, is_for_new=True) for device in real]
        return [new_value(call, device) for device in real or [on_default_device(call)]]
    held = values(subject, hops)
    return [_moved(value, device) for value in held for device in real] or held


def _moved(value: Value, device: Device) -> Value:
    if value.kind is Kind.PARAMETER:
        return Value(Kind.TENSOR, device, value.has_dimensions)
    if not value.has_device:
        return Value(Kind.MAYBE, device, made_by=value.made_by)
    return replace(value.on(device), is_guess=False)


def _library_call(
    call: Call, placement: Placement | None, hops: int, values: Evaluate
) -> Iterable[Value]:
    name, first = api(call), call.argument(0)
    given = values(first, hops) if first else ()
    if name in DATA_LOADERS:
        return [loader_value(call, hops, values)]
    if name in cuda.LOADERS:
        placed = placement.devices_within(hops) if placement else ()
        return [Value(Kind.MAYBE, d, is_guess=True) for d in placed if d.where is not Where.NONE]
    if name in tensors.PARAMETERS or name == "torch.nn.Buffer":
        return [replace(value, kind=Kind.PARAMETER, is_input=False) for value in given]
    if name in tensors.WRAPPERS or name == "torch.compile":
        return given
    if name in cuda.REPLICATORS:
        wrapped = [value.device for value in given if value.device.may_be_gpu]
        return [
            Value(Kind.MODULE, d, made_by=call) for d in wrapped or [Device(Where.UNKNOWN, call)]
        ]
    if name.partition(".")[0] in ARRAY_LIBRARIES | {"numpy"}:
        is_sized = name in SIZED_ARRAYS or name in GIVE_A_SEQUENCE
        return [replace(unplaced(call, Kind.ARRAY), has_dimensions=is_sized or None)]
    if gives_no_tensor(call):
        return [unplaced(call, Kind.NUMBER)]
    if operands := operands_of(call):
        return combined(call, operands, hops, values)
    if name in tensors.LIKE_FACTORIES:
        return [Value(Kind.TENSOR, value.device, value.has_dimensions) for value in given]
    return _beside(given) if name.startswith(("torch.", "torchvision.", "torchaudio.")) else ()


def _beside(given: Iterable[Value]) -> list[Value]:
    """The result of code out of sight, which is taken to leave a GPU tensor where it is."""
    return [
        Value(Kind.MAYBE, value.device, is_guess=True)
        for value in given
        if value.has_device and not value.is_on_host and value.device.where is not Where.UNKNOWN
    ]


def _summarised(call: Call, hops: int, values: Evaluate) -> Iterable[Value] | None:
    """For a call of the project's own code. None if its summary says nothing of the result."""
    defined = definition_of(call.function)
    if isinstance(defined, Class):
        return [_built(defined, call, hops, values)]
    target = callee(call, hops)
    if target is None or target.constructs or is_recursive(call, target.function):
        return None
    function = target.function
    if not all(map(keeps_result, function.decorators)):
        return None
    summary = returned(function, hops, values)
    found = Arguments.of_call(call, target, hops, values).put_into(summary) if summary else ()
    is_silent = all(v.has_device and v.device.where is Where.UNKNOWN for v in found)
    if is_silent and function.name == "forward":
        return None
    return found or [unplaced(call)]


# For a cycle through three files, which `is_recursive` misses.
@remembered_in_cycles
def returned(function: Function, hops: int, values: Evaluate) -> Values:
    """The summary of a function's result, in terms of its own inputs."""
    run = function.run
    results = run.yields or run.returns
    found = merged(v.under(each.guards) for each in results for v in values(each, hops))
    is_generator = run.yields and not function.is_decorated("contextmanager")
    return (sequence(results[0], found),) if is_generator else found


def _built(defined: Class, call: Call, hops: int, values: Evaluate) -> Value:
    if is_module_class(defined):
        given = contents(v for each in call.arguments for v in values(each.value, hops))
        is_open = mentions_devices(defined) or any(
            not value.is_on_host
            if value.kind is Kind.MODULE
            else value.is_tensor and value.device.may_be_gpu
            for value in given
        )
        device = Device(Where.UNKNOWN, call) if is_open else on_default_device(call)
        return Value(Kind.MODULE, device, made_by=call)
    fields = [name for each in reversed(lineage(defined)) for name in each.fields]
    if method_of(defined, "__init__") or not fields or method_of(defined, "__post_init__"):
        return replace(unplaced(call), made_by=call)
    given_fields = ((name, call.argument(at, name)) for at, name in enumerate(fields))
    entries = [Entry(name, values(term, hops)) for name, term in given_fields if term]
    return replace(container(call, entries), made_by=call)


def _method(call: Call, receiver: Term, hops: int, values: Evaluate) -> Iterable[Value] | None:
    method, first = call.method or "", call.argument(0)
    if gives_no_tensor(call) or method == "numpy":
        return [unplaced(call, Kind.ARRAY if method == "numpy" else Kind.NUMBER)]
    if method == "prepare" and (accelerator := _accelerator(receiver)):
        return _prepared(call, accelerator, hops, values)
    own = values(receiver, hops)
    if method == "cpu":
        return [_moved(value, Device(Where.CPU, call, call.guards)) for value in own]
    if method in tensors.NEW_METHODS:
        is_sized = None if method == "new_tensor" else True
        return [Value(Kind.TENSOR if method != "new" else v.kind, v.device, is_sized) for v in own]
    if method in _LISTS_WEIGHTS or method in _LISTS_LAYERS:
        kind = _LISTS_WEIGHTS.get(method, Kind.MODULE)
        return [sequence(call, [Value(kind, value.device) for value in own])]
    if method in ("to", "type") and is_dtype_only(call, hops):
        return own
    if first and (method == "type_as" or (method == "to" and are_tensors(values(first, hops)))):
        others = [other for other in values(first, hops) if other.has_device]
        return [_moved(value, other.device) for value in own for other in others]
    if method in tensors.MOVES:
        return [_moved(value, Device(Where.UNKNOWN, call)) for value in own]
    is_itself = method.endswith("_") or method == "contiguous"
    if method in tensors.RETURNS_THE_MODULE | {"pin_memory"} or (
        is_itself and all(value.kind is Kind.PARAMETER for value in own)
    ):
        return own
    if operands := operands_of(call):
        return combined(call, operands, hops, values)
    return (_beside(own) or None) if are_tensors(own) else None


def _accelerator(holder: Term) -> Call | None:
    built = only(holder)
    return built if isinstance(built, Call) and api(built) == ACCELERATOR else None


def _prepared(call: Call, accelerator: Call, hops: int, values: Evaluate) -> Sequence[Value]:
    """Accelerate moves the models, and the batches of the loaders, to the process's device."""
    device = Device(Where.OPTION, accelerator, is_current=True)
    if call.has_stars or any(
        call.argument(None, "device_placement") for call in (call, accelerator)
    ):
        return ()

    def prepared(given: Term) -> Iterator[Value]:
        built = only(given)
        if isinstance(built, Call) and api(built) in DATA_LOADERS:
            yield sequence(call, [Value(Kind.MAYBE, device, True)])
        else:
            held = values(given, hops)
            yield from (v.on(device) if v.kind is Kind.MODULE else unplaced(call) for v in held)

    entries = [Entry(at, tuple(prepared(given))) for at, given in enumerate(call.positional)]
    return entries[0].values if len(entries) == 1 else [container(call, entries)]


def _network_output(call: Call, hops: int, values: Evaluate) -> Iterable[Value]:
    """For a call of a layer, or of something that may be one."""
    is_step = call.method in tensors.NETWORK_HALVES and call.receiver is not None
    called = [
        v
        for v in values(call.receiver if is_step and call.receiver else call.function, hops)
        if not is_none(v.device.source)
    ]
    first = call.positional[0] if call.positional else None
    fed = [value for value in contents(values(first, hops)) if value.has_device] if first else []
    if called and all(value.kind is Kind.MODULE for value in called):
        return _layer_output(call, called, fed)
    is_network = [v for v in called if v.device.may_be_gpu and not v.is_guess]
    if is_network:
        return [Value(Kind.MAYBE, value.device) for value in is_network]
    is_given = any(value.device.where is not Where.UNKNOWN for value in called)
    is_layer = is_given and (not call.method or _is_attribute_of_a_module(call, hops, values))
    found = _beside(fed)
    return [replace(value, is_guess=False) for value in found] if is_layer else found


def _is_attribute_of_a_module(call: Call, hops: int, values: Evaluate) -> bool:
    holders = values(call.receiver, hops) if call.receiver else ()
    return bool(holders) and all(value.kind is Kind.MODULE for value in holders)


def _places_itself(module: Value) -> bool:
    """Its own code names devices, so it may take its input from the CPU and answer on a GPU."""
    defined = definition_of(module.made_by.function) if module.made_by else None
    is_unmoved = module.device.source is module.made_by
    return is_unmoved and isinstance(defined, Class) and mentions_devices(defined)


def _layer_output(call: Call, modules: Sequence[Value], fed: Sequence[Value]) -> Iterable[Value]:
    builders = [api(module.made_by) if module.made_by else "" for module in modules]
    is_torchs = all(
        name.startswith("torch.nn.") and name not in cuda.REPLICATORS for name in builders
    )
    if not is_torchs and fed and all(value.device.where is Where.CPU for value in fed):
        return ()  # It is fed from the CPU on purpose, so where it works is its own affair.
    if fed and all(value.is_on_host for value in fed) and any(map(_places_itself, modules)):
        return ()
    is_placed = all(not m.is_on_host and m.device.where is not Where.UNKNOWN for m in modules)
    has_weights = all(module.made_by and builds_weights(module.made_by) for module in modules)
    follows_input = is_torchs and not has_weights and any(value.is_tensor for value in fed)
    sources = modules if is_placed and not follows_input else fed
    dimensions = not any(name in tensors.LOSS_LAYERS for name in builders) if is_torchs else None
    kind = Kind.TENSOR if is_torchs else Kind.MAYBE
    found = [Value(kind, value.device, dimensions) for value in sources]
    if any(name in tensors.RECURRENT_LAYERS for name in builders):
        return [sequence(call, found)]
    return found or [unplaced(call, kind)]
