"""The function mode through which every torch call passes."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from .. import errors
from ..patching import names
from ..session import not_supported
from . import (
    driver,
    faults,
    lifting,
    mixing,
    number_arguments,
    origins,
    placement,
    randomness,
    tags,
)
from .placement import Arguments, Function, Keywords
from .state import state

Handler = Callable[[Function, Arguments, Keywords], Any]
_NO_CPU_KERNEL = re.compile(
    r"Could not run '.*' with arguments from the '\w*CPU|not implemented for '(Half|BFloat16)'"
    r"|not (implemented|supported) on (the )?CPU|Unsupported dtype (Half|BFloat16)"
    r"|only (supported|available|implemented) (on|for) CUDA|No viable backend for scaled_dot"
)
_C: Any = torch._C
_PLAIN_HANDLERS = (vars(Tensor)["__torch_function__"].__func__, _C._disabled_torch_function_impl)
_ATEN_NAMES = {
    **dict.fromkeys(["index", "_unsafe_index"], "__getitem__"),
    **dict.fromkeys(["_index_put_impl_", "_unsafe_index_put"], "index_put_"),
}


def _plain(function: Function, arguments: Arguments, keywords: Keywords) -> Any:
    return function(*arguments, **keywords)


def _on_gpu(answer: Callable[[int], Any]) -> Handler:
    def handle(function: Function, arguments: Arguments, keywords: Keywords) -> Any:
        gpu = tags.gpu_of(arguments[0])
        return function(*arguments, **keywords) if gpu is None else answer(gpu)

    return handle


def _device(function: Function, arguments: Arguments, _keywords: Keywords) -> torch.device:
    held = tags.holder(arguments[0])
    gpu = tags.gpu_of_holder(held)
    return origins.lend(function(*arguments) if gpu is None else torch.device(tags.kind, gpu), held)


def _numpy(function: Function, arguments: Arguments, keywords: Keywords) -> Any:
    gpu = tags.gpu_of(arguments[0])
    if gpu is not None:
        if keywords.get("force"):
            return function(*arguments, **keywords).copy()
        message = (
            f"can't convert {tags.kind}:{gpu} device type tensor to numpy. "
            "Use Tensor.cpu() to copy the tensor to host memory first."
        )
        faults.on_gpu(TypeError(message), arguments[0])
    return function(*arguments, **keywords)


def _reduce(function: Function, arguments: Arguments, keywords: Keywords) -> Any:
    gpu = tags.gpu_of(arguments[0])
    if gpu is None:
        return function(*arguments, **keywords)
    for held in tags.sparse_holders(arguments[0]):  # Each is pickled by itself.
        tags.tag_holder(held, gpu)

    def with_device(part: Any) -> Any:
        """A wrapper subclass has no storage to save, and so saves its device."""
        if type(part) is tuple:
            return tuple(map(with_device, part))
        return torch.device(tags.kind, gpu) if isinstance(part, torch.device) else part

    return with_device(function(*arguments, **keywords))


def _check_gradient(tensor: Tensor, gradient: Any) -> None:
    has_dimensions = isinstance(gradient, Tensor) and gradient.dim() > 0
    if has_dimensions and tags.gpu_of(tensor) != tags.gpu_of(gradient):
        faults.mixed(tensor, gradient)


def _set_gradient(function: Function, arguments: Arguments, _keywords: Keywords) -> None:
    _check_gradient(*arguments)
    function(*arguments)


def _backward(function: Function, arguments: Arguments, keywords: Keywords) -> Any:
    if isinstance(arguments[0], Tensor):
        _check_gradient(arguments[0], keywords.get("gradient"))
    return function(*arguments, **keywords)


def _gradient(function: Function, arguments: Arguments, _keywords: Keywords) -> Any:
    gradient = function(*arguments)
    return None if gradient is None else _like(gradient, arguments[0])


def _like(result: Tensor, source: Tensor) -> Tensor:
    held = tags.holder(source)
    return tags.tag(result, tags.gpu_of_holder(held), tags.origin_of_holder(held))


def _text(function: Function, arguments: Arguments, keywords: Keywords) -> str:
    text: str = function(*arguments, **keywords)
    gpu = tags.gpu_of(arguments[0])
    if gpu is None or not text.endswith(")"):
        return text
    suffix = re.search(r",\s+(size|dtype|grad_fn|requires_grad)=|\)$", text)
    cut = suffix.start() if suffix else len(text)
    return f"{text[:cut]}, device='{tags.kind}:{gpu}'{text[cut:]}"


def _packing(function: Function, arguments: Arguments, keywords: Keywords) -> Any:
    """Packing and unpacking sequences: the lengths stay on the CPU."""
    gpu = tags.gpu_of(arguments[1])
    if gpu is not None:
        message = (
            f"'lengths' argument should be a 1D CPU int64 tensor, but got 1D cuda:{gpu} Long tensor"
        )
        faults.on_gpu(RuntimeError(message), arguments[1])
    data, lengths = function(*arguments, **keywords)
    return _like(data, arguments[0]), tags.tag(lengths, None, origins.here("named", "lengths"))


def _tensor_split(function: Function, arguments: Arguments, keywords: Keywords) -> Any:
    sections = arguments[1] if len(arguments) > 1 else keywords.get("tensor_indices_or_sections")
    gpu = tags.gpu_of(sections) if isinstance(sections, Tensor) else None
    if gpu is not None and not lifting.is_on():
        raise RuntimeError(
            f"tensor_split expected tensor_indices_or_sections to be on cpu, but it's on cuda:{gpu}"
        )
    return function(*arguments, **keywords)  # The parts are views, and so share the tag.


def _gradients(function: Function, arguments: Arguments, keywords: Keywords) -> Any:
    given = keywords.get("grad_outputs")
    gradients = given if isinstance(given, (list, tuple)) else [given]
    for output, gradient in zip(arguments[0], gradients, strict=False):
        if isinstance(output, Tensor):
            _check_gradient(output, gradient)
    results = function(*arguments, **keywords)
    if keywords.get("is_grads_batched"):  # C++ puts these together after the backward pass.
        for result, source in zip(results, arguments[1], strict=False):
            if isinstance(result, Tensor) and isinstance(source, Tensor):
                _like(result, source)
    return results


def _first_on_gpu(values: Iterable[Any]) -> Tensor | None:
    return next((each for each in tags.tensors_in(values) if tags.gpu_of(each) is not None), None)


def _foreach(function: Function, arguments: Arguments, keywords: Keywords) -> Any:
    """The lists may span devices, as long as each position agrees."""
    lists = [
        a for a in arguments if isinstance(a, (list, tuple)) and a and isinstance(a[0], Tensor)
    ]
    places = [[tags.gpu_of(tensor) for tensor in tensors] for tensors in lists]
    name = function.__name__
    if name != "_foreach_copy_" and any(other != places[0] for other in places[1:]):
        for row in zip(*lists, strict=False):
            if (leader := _first_on_gpu(row)) is not None:
                mixing.check(name, row, {}, leader)
    result = function(*arguments, **keywords)
    if result is not None and places and not name.endswith("_"):
        for tensor, source in zip(result, lists[0], strict=False):
            _like(tensor, source)
    return result


def _execute(
    name: str, function: Function, arguments: Arguments, keywords: Keywords, gpu: int
) -> Any:
    """Make a call on the CPU with a GPU's random stream and autocast settings."""
    if driver.in_bad_fork:
        raise errors.raised(RuntimeError("CUDA error: initialization error"))
    autocast = torch.is_autocast_enabled(tags.kind)
    saved = None
    if autocast or torch.is_autocast_enabled("cpu"):
        saved = torch.is_autocast_enabled("cpu"), torch.get_autocast_dtype("cpu")
        torch.set_autocast_enabled("cpu", autocast)
        torch.set_autocast_dtype("cpu", torch.get_autocast_dtype(tags.kind))
    try:
        # A lifted test was written for the CPU, and for its one stream.
        if randomness.draws(name) and not lifting.is_on() and tags.kind == "cuda":
            with randomness.stream_of(gpu):
                return function(*arguments, **keywords)
        return function(*arguments, **keywords)
    except RuntimeError as error:
        if _NO_CPU_KERNEL.search(str(error)):
            not_supported(f"`{name}`, which has no CPU kernel for these arguments")
        raise
    finally:
        if saved is not None:
            torch.set_autocast_enabled("cpu", saved[0])
            torch.set_autocast_dtype("cpu", saved[1])


def _place_of_result(
    name: str, function: Function, arguments: Arguments, keywords: Keywords, first: int | None
) -> int | None:
    """For a call with operands on several devices, unless CUDA refuses it."""
    if name in mixing.INDEXING:
        mixing.check_indexing(name, arguments)
        return first
    if "out" not in keywords and mixing.follows_first(name):
        return first
    operands, named = number_arguments.without_numbers(name, function, arguments, keywords)
    leader = _first_on_gpu((*operands, *named.values()))
    if leader is None:
        return None
    mixing.check(name, operands, named, leader)
    return tags.gpu_of(leader)


def _operation(name: str, function: Function, arguments: Arguments, keywords: Keywords) -> Any:
    inputs = tags.tensors_in((*arguments, *keywords.values()) if keywords else arguments)
    holders = [tags.holder(tensor) for tensor in inputs]
    given = keywords.get("device")
    device = placement.default_device(function) if given is None else placement.as_device(given)
    is_new = not inputs or ("out" not in keywords and mixing.is_factory(name))
    if device is not None:
        real, gpu = placement.split(device)
        keywords = {**keywords, "device": real}
        function = partial(placement.sending_to, gpu, function)
    elif is_new:
        gpu = None
    else:
        places = [tags.gpu_of_holder(held) for held in holders]
        gpu = places[0]
        if places.count(gpu) != len(places):
            gpu = _place_of_result(name, function, arguments, keywords, gpu)
    is_pinned = False
    if keywords:
        if keywords.get("generator") is not None:
            randomness.check_generator(keywords["generator"], gpu)
        if is_pinned := bool(keywords.get("pin_memory")):
            keywords, gpu = {**keywords, "pin_memory": False}, None
    if gpu is None:
        result = function(*arguments, **keywords)
    else:
        result = _execute(name, function, arguments, keywords, gpu)
    if results := tags.tensors_in((result,)):
        if device is not None:
            origin = origins.asked_for(device, name)
            tags.tag_new(results, gpu, holders, origin)
            if isinstance(result, Tensor) and tags.gpu_of(result) != gpu and "out" not in keywords:
                return placement.copy_to(result, gpu, origin)  # It shares an operand's memory.
        elif is_new:
            placement.label_new(results, name, holders, placement.how_made(keywords))
        else:
            tags.tag_new(results, gpu, holders, origins.inherited(inputs, holders, gpu))
    return placement.pin(result) if is_pinned else result


def _outside_kernel(_gpu: int) -> None:
    not_supported("handing GPU memory to another library")


_HANDLERS: dict[str, Handler] = {
    "get device": _device,
    "get is_cuda": _on_gpu(lambda _gpu: True),
    "get is_cpu": _on_gpu(lambda _gpu: False),
    "get_device": _on_gpu(lambda gpu: gpu),
    "is_shared": _on_gpu(lambda _gpu: True),
    "get grad": _gradient,
    "get _grad": _gradient,
    "numpy": _numpy,
    "backward": _backward,
    "__array__": _numpy,
    "__dlpack__": _on_gpu(_outside_kernel),
    "get __cuda_array_interface__": _on_gpu(_outside_kernel),
    "record_stream": _on_gpu(lambda _gpu: None),
    "__repr__": _text,
    "__format__": _text,
    "to": placement.to,
    "cuda": placement.cuda,
    "cpu": placement.cpu,
    "type": placement.legacy_type,
    "type_as": placement.type_as,
    "device": placement.make_device,
    "_parse_to": placement.parse_to,
    "pin_memory": placement.pin_memory,
    "is_pinned": placement.is_pinned,
    "_pack_padded_sequence": _packing,
    "_pad_packed_sequence": _packing,
    "tensor_split": _tensor_split,
    "grad": _gradients,
    "__reduce_ex__": _reduce,
    **dict.fromkeys(["tensor", "as_tensor", "asarray", "new_tensor"], placement.from_data),
    **dict.fromkeys(
        names("""set_ size dim numel stride item tolist is_contiguous
        is_floating_point is_complex untyped_storage __len__ __setstate__
        atleast_1d atleast_2d atleast_3d broadcast_tensors"""),
        _plain,
    ),
    **dict.fromkeys(
        [f"get {name}" for name in names("shape dtype ndim layout requires_grad is_sparse")],
        _plain,
    ),
}
_handlers: dict[Function, Handler] = {}


def handle(name: str, handler: Handler) -> None:
    _HANDLERS[name] = handler
    _handlers.clear()


def answer(name: str, on_gpu: object) -> None:
    handle(name, _on_gpu(lambda _gpu: on_gpu))


def _choose_handler(function: Any) -> Handler:
    name: str = getattr(function, "__name__", "")
    module = getattr(function, "__module__", None) or ""
    if name == "__set__":
        return _set_gradient if function.__self__ is Tensor.grad else _plain
    if module.startswith("torch.distributed"):
        return _plain  # Collectives are checked where they reach the process group.
    if name == "__get__":
        descriptor = function.__self__
        name = f"get {getattr(descriptor, 'fget', descriptor).__name__}"
    elif module.startswith("torch._ops"):
        name = name.partition(".")[0]
        name = _ATEN_NAMES.get(name, name)
        return lambda *call: _operation(name, *call)
    if name.startswith(("_foreach_", "_fused_adam", "_fused_sgd", "_amp_foreach")):
        return _foreach
    return _HANDLERS.get(name) or (lambda *call: _operation(name, *call))


def _has_own_handler(kind: Any) -> bool:
    handler = getattr(kind.__torch_function__, "__func__", kind.__torch_function__)
    return handler not in _PLAIN_HANDLERS and _C._is_torch_function_enabled()


class VirtualGpus(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        for kind in types:
            if kind is not Tensor and _has_own_handler(kind):
                return (
                    NotImplemented  # That goes first, and the calls that it makes come back here.
                )
        handler = _handlers.get(func)
        if handler is None:
            handler = _handlers[func] = _choose_handler(func)
        if not state.in_backward:
            return handler(func, args, kwargs or {})
        saved, state.in_python_call = state.in_python_call, True
        try:
            return handler(func, args, kwargs or {})
        finally:
            state.in_python_call = saved
