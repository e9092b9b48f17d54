"""What the calls that make tensors and layers give, before any operand is looked at."""

from __future__ import annotations

from devlint.devices.devices import Device, Where
from devlint.devices.value import Kind, Value
from devlint.ir.terms import Attribute, Call, Changed, Collection, Const, Run, Term
from devlint.project.names import api, last_name
from devlint.project.resolve import constant, only
from devlint.torch_api import cuda, tensors
from devlint.torch_api.frameworks import NETWORK_BUILDERS
from devlint.torch_api.words import words


def is_layer(name: str) -> bool:
    kind = name.removeprefix("torch.nn.")
    return (
        kind[:1].isupper()
        and "." not in kind
        and name not in tensors.PARAMETERS | cuda.REPLICATORS
        and kind != "Buffer"
    )


def made_on_host(call: Call, name: str) -> Value:
    device = Device(Where.DEFAULT, call, call.guards)
    if name.startswith("torch.nn.") or NETWORK_BUILDERS.fullmatch(name):
        return Value(Kind.MODULE, device, made_by=call)
    first = only(call.argument(0, "data" if name in tensors.DATA_FACTORIES else "size"))
    dimensions: bool | None = True
    if name in tensors.DATA_FACTORIES:
        is_list = isinstance(first, Collection | Changed) or (
            isinstance(first, Call) and api(first) in ("list", "range")
        )
        dimensions = False if isinstance(first, Const) else is_list or None
    elif name == "torch.scalar_tensor" or (
        isinstance(first, Collection) and first.exact and not first.items
    ):
        dimensions = False if name in tensors.SHAPED_FACTORIES | {"torch.scalar_tensor"} else None
    elif not call.arguments or _is_shape_of_a_loss(first):
        dimensions = None
    return Value(Kind.TENSOR, device, dimensions)


def _is_shape_of_a_loss(size: Term | None) -> bool:
    read = size.function if isinstance(size, Call) and not size.arguments else size
    is_shape = isinstance(read, Attribute) and read.name in ("shape", "size")
    return isinstance(read, Attribute) and is_shape and "loss" in words(last_name(read.base))


def has_default_device(call: Call) -> bool:
    run: Run | None = call.run
    term: Term = call
    while run:
        if any(
            (isinstance(c, Call) and api(c) == "torch.device") or "device" in last_name(c)
            for c in term.point.contexts
        ):
            return True
        if "set_default_" in run.module.syntax.text and any(
            api(other) in cuda.DEFAULT_DEVICE_SETTERS
            for body in run.module.runs("set_default_")
            for other in body.calls
        ):
            return True
        term, run = (run.caller, run.caller.run) if run.caller else (term, None)
    return False


def samples_on_host(call: Call) -> bool:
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


def is_encoding(call: Call) -> bool:
    """Whether a tokenizer or a processor is asked for tensors, which it makes on the CPU."""
    if constant(call.argument(None, "return_tensors")) != "pt":
        return False
    said = words(last_name(call.function)) | words(last_name(call.receiver))
    is_placed = call.has_stars or call.argument(None, "device") or has_default_device(call)
    return bool(said & {"tok", "tokenizer", "processor", "extractor"}) and not is_placed
