"""Calls that put a tensor somewhere: `.to`, `.cuda`, `.cpu`, `.type` and `device=`."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.overrides import _get_current_function_mode_stack
from torch.utils._device import DeviceContext, _device_constructors

from .. import errors, session
from . import driver, lifting, origins, tags
from .state import state

Function = Callable[..., Any]
Arguments = tuple[Any, ...]
Keywords = dict[str, Any]
CPU = torch.device("cpu")
TRACING = "tracing at the level of ATen, as by torch.export and make_fx"
_C: Any = torch._C


def is_index(value: object) -> bool:
    return hasattr(value, "__index__") and not isinstance(value, (bool, Tensor))


def as_device(value: Any) -> torch.device:
    """Parse a device as a CUDA build does, for which a bare number is a GPU."""
    if is_index(value):
        return torch.device(tags.kind, operator.index(value))
    if isinstance(value, torch.device):
        return value
    with tags.unwatched():
        return _lifted(torch.device(value), value)


def _lifted(device: torch.device, spelling: object = None) -> torch.device:
    if lifting.is_on() and device.type == "cuda" and device.index is None:
        # A literal is interned, while `x.device.type` is a new string each time.
        index = lifting.index_for_bare_cuda(is_literal=spelling is sys.intern("cuda"))
        return device if index is None else torch.device("cuda", index)
    return device


def device_of(tensor: Tensor) -> torch.device:
    held = tags.holder(tensor)
    gpu = tags.gpu_of_holder(held)
    with tags.unwatched():
        return origins.lend(tensor.device if gpu is None else torch.device(tags.kind, gpu), held)


def split(device: torch.device) -> tuple[torch.device, int | None]:
    """Where the data really goes, and the virtual GPU that this stands for."""
    return (CPU, driver.resolve(device.index)) if device.type == "cuda" else (device, None)


def default_device(function: Function) -> torch.device | None:
    """The GPU that `set_default_device` or `with torch.device(...)` gives this call, if any."""
    if _C._len_torch_function_stack() and function in _device_constructors():
        stack: Function = _get_current_function_mode_stack
        for mode in reversed(stack()):
            if isinstance(mode, DeviceContext):
                return mode.device if mode.device.type == tags.kind else None
    return None


def _is_tracing() -> bool:
    keys = _C._TorchDispatchModeKey
    return any(_C._get_dispatch_mode(key) is not None for key in (keys.FAKE, keys.PROXY))


def sending_to(gpu: int | None, call: Function, *arguments: Any, **keywords: Any) -> Any:
    """Make a call that names a device, in such a way that a wrapper subclass learns which."""
    if gpu is not None and _C._len_torch_dispatch_stack() and _is_tracing():
        session.not_supported(TRACING)  # It would record the CPU.
    saved = state.destination
    state.destination = CPU if gpu is None else torch.device(tags.kind, gpu)
    try:
        return call(*arguments, **keywords)
    finally:
        state.destination = saved


def label_new(results: list[Tensor], name: str, inputs: list[Any], how: origins.How) -> None:
    """Tag what a factory made without being given a device."""
    origin = origins.here(how, name)
    is_lifted = lifting.lifts(origin) and not any(each.is_meta for each in results)
    tags.tag_new(results, driver.resolve(lifting.GPU) if is_lifted else None, inputs, origin)


def copy_to(tensor: Tensor, gpu: int | None, origin: object, **options: Any) -> Tensor:
    copy: Tensor = sending_to(gpu, tensor.to, **{"device": CPU, **options, "copy": True})
    if copy.grad_fn is not None:
        source = tags.gpu_of(tensor)

        def cross_back(gradients: Arguments, _outputs: Arguments) -> Arguments:
            with tags.unwatched():
                return tuple(g if g is None else tags.tag(g.clone(), source) for g in gradients)

        copy.grad_fn.register_hook(cross_back)
    return tags.tag(copy, gpu, origin)


def move(tensor: Tensor, device: torch.device | None, **options: Any) -> Tensor:
    source = tags.gpu_of(tensor)
    real, gpu = (None, source) if device is None else split(device)
    if device is not None and gpu != source:
        return copy_to(tensor, gpu, origins.asked_for(device, "to"), device=real, **options)
    result = tensor.to(device=real, **options)
    if result is tensor:
        return result
    return tags.tag(result, gpu, tags.origin_of(tensor))


def _spell_out_index(arguments: Arguments, keywords: Keywords) -> tuple[Arguments, Keywords]:
    if keywords.get("device") is not None:
        keywords = {**keywords, "device": as_device(keywords["device"])}
    elif arguments and (is_index(arguments[0]) or isinstance(arguments[0], str)):
        # In `to(0, True)`, torch reads the number as a tensor whose dtype and device to take.
        if is_index(arguments[0]) and len(arguments) > 1 and isinstance(arguments[1], bool):
            arguments = (torch.tensor(arguments[0]), *arguments[1:])
        else:
            arguments = (as_device(arguments[0]), *arguments[1:])
    return arguments, keywords


def parse_to(function: Function, arguments: Arguments, keywords: Keywords) -> Any:
    arguments, keywords = _spell_out_index(arguments, keywords)
    device, *rest = function(*arguments, **keywords)
    like = arguments[0] if arguments else keywords.get("tensor", keywords.get("other"))
    if isinstance(like, Tensor):
        return (device_of(like), *rest)
    given = keywords.get("device", like)  # The very object, which may be known as a tensor's.
    return (given if isinstance(given, torch.device) else device, *rest)


def to(_function: Function, arguments: Arguments, keywords: Keywords) -> Tensor:
    tensor, *rest = arguments
    keywords = dict(keywords)
    copy = keywords.pop("copy", False)
    if len(rest) > 2 and isinstance(rest[-1], bool) and isinstance(rest[-2], bool):
        copy = rest.pop()
    device, dtype, _non_blocking, layout = parse_to(_C._nn._parse_to, tuple(rest), keywords)
    return move(tensor, device, dtype=dtype, copy=copy, memory_format=layout)


def cuda(_function: Function, arguments: Arguments, keywords: Keywords) -> Tensor:
    given = arguments[1] if len(arguments) > 1 else keywords.get("device")
    device = _lifted(torch.device("cuda")) if given is None else as_device(given)
    if device.type != "cuda":
        raise errors.raised(RuntimeError("Invalid device, must be cuda device"))
    return move(arguments[0], device, memory_format=keywords.get("memory_format"))


def cpu(_function: Function, arguments: Arguments, keywords: Keywords) -> Tensor:
    return move(arguments[0], CPU, **keywords)


def type_as(_function: Function, arguments: Arguments, keywords: Keywords) -> Tensor:
    tensor, other = (*arguments, *keywords.values())
    return move(tensor, device_of(other), dtype=other.dtype)


def legacy_type(function: Function, arguments: Arguments, keywords: Keywords) -> Any:
    tensor = arguments[0]
    wanted = arguments[1] if len(arguments) > 1 else keywords.get("dtype")
    on_gpu = tags.gpu_of(tensor) is not None
    if wanted is None:
        return function(tensor).replace("torch.", "torch.cuda." if on_gpu else "torch.")
    if isinstance(wanted, torch.dtype):
        return move(tensor, None, dtype=wanted)
    name = wanted if isinstance(wanted, str) else f"{wanted.__module__}.{wanted.__name__}"
    converted: Tensor = function(tensor, name.replace("torch.cuda.", "torch."))
    if converted is not tensor:
        tags.tag(converted, tags.gpu_of(tensor), tags.origin_of(tensor))
    if not name.startswith("torch.cuda."):
        return move(converted, CPU)
    return converted if on_gpu else move(converted, _lifted(torch.device("cuda")))


def make_device(function: Function, arguments: Arguments, keywords: Keywords) -> Any:
    given = (*arguments, *keywords.values())
    if len(given) == 1 and is_index(given[0]):
        return as_device(given[0])
    return _lifted(function(*arguments, **keywords), given[0])


def from_data(function: Function, arguments: Arguments, keywords: Keywords) -> Any:
    """`torch.tensor` and its kin, whose result may share memory with an array or a tensor."""
    given = keywords.get("device")
    device = default_device(function) if given is None else as_device(given)
    inputs = (*arguments, *keywords.values())
    source = inputs[0] if inputs and isinstance(inputs[0], Tensor) else None
    holders = [tags.holder(each) for each in inputs if isinstance(each, Tensor)]
    if device is None:
        result = function(*arguments, **keywords)
        if source is None:
            label_new([result], function.__name__, holders, how_made(keywords))
        else:
            tags.tag_new([result], tags.gpu_of(source), holders, tags.origin_of(source))
        if source is None or tags.gpu_of(result) == tags.gpu_of(source):
            return result
        device = device_of(source)
    real, gpu = split(device)
    origin = origins.asked_for(device, function.__name__)
    result = sending_to(gpu, function, *arguments, **{**keywords, "device": real})
    shared = any(tags.holder(result) is held for held in holders)
    borrowed = source is None and function.__name__ in ("as_tensor", "asarray")
    if tags.gpu_of(result) != gpu and (shared or borrowed):
        return copy_to(result, gpu, origin)
    return tags.tag(result, gpu, origin)


def how_made(keywords: Keywords) -> origins.How:
    """`device=None` is a caller's choice, passed on."""
    return "named" if "device" in keywords else "default"


def pin_memory(_function: Function, arguments: Arguments, _keywords: Keywords) -> Tensor:
    tensor: Tensor = arguments[0]
    if tags.gpu_of(tensor) is not None and not lifting.is_on():
        raise RuntimeError("cannot pin a CUDA tensor: only dense CPU tensors can be pinned")
    return pin(tags.tag(tensor.clone(), tags.gpu_of(tensor), tags.origin_of(tensor)))


def pin(tensor: Tensor) -> Tensor:
    current = driver.resolve(None)
    if not any(_C._cuda_hasPrimaryContext(gpu) for gpu in range(len(driver.visible()))):
        driver.touch(current)
    tags.holder(tensor)._devlint_pinned = True
    return tensor


def is_pinned(_function: Function, arguments: Arguments, _keywords: Keywords) -> bool:
    return hasattr(tags.holder(arguments[0]), "_devlint_pinned")
