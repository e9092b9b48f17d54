"""What the calls that make tensors and layers give."""

from __future__ import annotations

from dataclasses import replace

from devlint.devices.devices import Device, Where
from devlint.devices.inputs import is_tested_as_no_tensor
from devlint.devices.operations import factory_dimensions
from devlint.devices.value import Entry, Evaluate, Key, Kind, Value, contents, part, unplaced
from devlint.ir.definitions import Module
from devlint.ir.memo import remembered
from devlint.ir.terms import Attribute, Call, Param, Term
from devlint.project.callers import arguments_for
from devlint.project.classes import is_constructor
from devlint.project.names import api, imported_paths, last_name
from devlint.project.resolve import constant, only
from devlint.torch_api import cuda, tensors
from devlint.torch_api.frameworks import NETWORK_BUILDERS, PLACING_KEYWORDS
from devlint.torch_api.words import words


def is_layer(name: str) -> bool:
    kind = name.removeprefix("torch.nn.")
    is_class = kind != name and kind[:1].isupper() and "." not in kind
    return is_class and kind != "Buffer" and name not in tensors.PARAMETERS | cuda.REPLICATORS


def is_factory(call: Call) -> bool:
    name = api(call)
    return (
        name in tensors.FACTORIES
        or name in tensors.HOST_FACTORIES
        or is_layer(name)
        or bool(NETWORK_BUILDERS.fullmatch(name))
        or _samples_from_numbers(call)
    )


def on_default_device(call: Call) -> Device:
    """The CPU, unless the code around the call may say otherwise."""
    is_open = any(
        given.star == "**" or given.keyword in PLACING_KEYWORDS | {"out"}
        for given in call.arguments
    )
    is_set = _sets_default_device(call.run.module) or any(
        (isinstance(block, Call) and api(block) == "torch.device") or "device" in last_name(block)
        for block in call.point.contexts
    )
    return Device(Where.UNKNOWN if is_open or is_set else Where.DEFAULT, call, call.guards)


@remembered
def _sets_default_device(module: Module) -> bool:
    """The file, or one that it imports."""
    project = module.project
    paths = (p for _, p in imported_paths(module) if project.has(p, "set_default_"))
    files = [module] * module.has("set_default_") + [project.module(path, module) for path in paths]
    calls = (call for each in files for call in each.calls("set_default_"))
    return any(
        api(call) in cuda.DEFAULT_DEVICE_SETTERS and constant(call.argument(0)) != "cpu"
        for call in calls
    )


def new_value(call: Call, device: Device) -> Value:
    name = api(call)
    if name.startswith("torch.nn.") or NETWORK_BUILDERS.fullmatch(name):
        return Value(Kind.MODULE, device, made_by=call)
    return Value(Kind.TENSOR, device, factory_dimensions(call) if name else True, call)


def factory_value(call: Call, hops: int, values: Evaluate) -> list[Value]:
    name, made = api(call), new_value(call, on_default_device(call))
    if name in tensors.MODULE_CONTAINERS:
        return [_module_container(made, call, hops, values)]
    data = call.argument(0, "data")
    if data is None or name not in tensors.DATA_FACTORIES | {"torch.Tensor"}:
        return [made]
    # Given a tensor, these keep its device.
    return [_copy(made, value, call, hops, values) for value in values(data, hops)]


def _copy(made: Value, data: Value, call: Call, hops: int, values: Evaluate) -> Value:
    if data.is_tensor:
        return replace(data, kind=Kind.TENSOR, is_input=False)
    if not data.has_device:
        is_sized = data.kind is Kind.CONTAINER or data.has_dimensions
        return replace(made, has_dimensions=True) if is_sized else made
    if api(call) == "torch.Tensor" or is_tested_as_no_tensor(data.device.source, call.guards):
        return made
    source = data.device.source
    given = (
        arguments_for(source)
        if data.is_input and isinstance(source, Param) and not data.device.path
        else []
    )
    if given and all(_is_a_sized_array(each, hops - 1, values) for each in given):
        return replace(made, has_dimensions=True)
    # `torch.tensor` warns if it is given a tensor, so only an input is likely to be one.
    is_input = data.device.where is Where.SAME_AS and not is_constructor(call.run)
    is_placed = (data.device.may_be_gpu or is_input) and not data.is_guess
    return made if api(call) == "torch.tensor" and not is_placed else unplaced(call, Kind.TENSOR)


def _is_a_sized_array(given: Term, hops: int, values: Evaluate) -> bool:
    found = values(given, hops)
    return all(
        v.kind is Kind.CONTAINER or (v.kind is Kind.ARRAY and v.has_dimensions) for v in found
    )


def _module_container(made: Value, call: Call, hops: int, values: Evaluate) -> Value:
    given = [value for each in call.arguments for value in values(each.value, hops)]
    layers = list(contents(given))
    if not all(layer.device.where is Where.DEFAULT for layer in layers):
        made = made.on(Device(Where.UNKNOWN, call))
    if api(call).endswith("Sequential") or len(given) != 1 or not layers:
        return made
    entries = given[0].entries or (Entry(Key.ANY, part(given, Key.ANY, call)),)
    as_modules = (
        Entry(
            key, tuple(replace(v, kind=Kind.MODULE, is_guess=False) for v in held if v.has_device)
        )
        for key, held in entries
    )
    return replace(made, entries=tuple(as_modules))


def _samples_from_numbers(call: Call) -> bool:
    """Whether a call draws, with a shape, from a distribution that is built of plain numbers."""
    if call.method not in ("sample", "rsample") or not call.arguments:
        return False
    built = only(call.receiver, 0)
    return (
        isinstance(built, Call)
        and api(built).startswith("torch.distributions.")
        and all(isinstance(constant(given.value), int | float) for given in built.arguments)
        and not any(isinstance(store.target, Attribute) for store in call.run.stores)
    )


def is_encoding(call: Term) -> bool:
    """Whether a tokenizer or a processor is asked for tensors, which it makes on the CPU."""
    if not isinstance(call, Call) or constant(call.argument(None, "return_tensors")) != "pt":
        return False
    said = words(last_name(call.function)) | words(last_name(call.receiver))
    is_left = on_default_device(call).where is Where.DEFAULT
    return bool(said & {"tok", "tokenizer", "processor", "extractor"}) and is_left
