"""The function mode through which every torch call passes."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, NoReturn

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from ..patching import names
from ..session import not_supported
from . import backward, driver, mixing, number_arguments, placement, randomness, tags
from .placement import Arguments, Function, Keywords

Handler = Callable[[Function, Arguments, Keywords], Any]
_NO_CPU_KERNEL = re.compile(
    r"Could not run '.*' with arguments from the '\w*CPU|not implemented for '(Half|BFloat16)'"
    r"|not (implemented|supported) on (the )?CPU"
)


def _plain(function: Function, arguments: Arguments, keywords: Keywords) -> Any:
    return function(*arguments, **keywords)


def _on_gpu(answer: Callable[[int], Any]) -> Handler:
    def handle(function: Function, arguments: Arguments, keywords: Keywords) -> Any:
        gpu = tags.gpu_of(arguments[0])
        return function(*arguments, **keywords) if gpu is None else answer(gpu)

    return handle


def _refuse_numpy(gpu: int) -> NoReturn:
    raise TypeError(
        f"can't convert cuda:{gpu} device type tensor to numpy. "
        "Use Tensor.cpu() to copy the tensor to host memory first."
    )


def _numpy(function: Function, arguments: Arguments, keywords: Keywords) -> Any:
    gpu = tags.gpu_of(arguments[0])
    if gpu is None:
        return function(*arguments, **keywords)
    return function(*arguments, **keywords).copy() if keywords.get("force") else _refuse_numpy(gpu)


def _check_gradient(tensor: Tensor, gradient: object) -> None:
    if isinstance(gradient, Tensor) and gradient.dim() > 0 and not backward.state.running:
        places = tags.gpu_of(tensor), tags.gpu_of(gradient)
        if places[0] != places[1]:
            mixing.refuse(*places)


def _set_gradient(function: Function, arguments: Arguments, _keywords: Keywords) -> None:
    _check_gradient(*arguments)
    function(*arguments)


def _backward(function: Function, arguments: Arguments, keywords: Keywords) -> Any:
    if isinstance(arguments[0], Tensor):
        _check_gradient(arguments[0], keywords.get("gradient"))
    return function(*arguments, **keywords)


def _gradient(function: Function, arguments: Arguments, _keywords: Keywords) -> Any:
    gradient = function(*arguments)
    return gradient if gradient is None else tags.tag(gradient, tags.gpu_of(arguments[0]))


def _text(function: Function, arguments: Arguments, keywords: Keywords) -> str:
    text: str = function(*arguments, **keywords)
    gpu = tags.gpu_of(arguments[0])
    if gpu is None or not text.endswith(")"):
        return text
    suffix = re.search(r",\s+(size|dtype|grad_fn|requires_grad)=|\)$", text)
    cut = suffix.start() if suffix else len(text)
    return f"{text[:cut]}, device='cuda:{gpu}'{text[cut:]}"


def _packing(function: Function, arguments: Arguments, keywords: Keywords) -> Any:
    """Packing and unpacking sequences: the lengths stay on the CPU."""
    gpu = tags.gpu_of(arguments[1])
    if gpu is not None:
        raise RuntimeError(
            f"'lengths' argument should be a 1D CPU int64 tensor, but got 1D cuda:{gpu} Long tensor"
        )
    data, lengths = function(*arguments, **keywords)
    return tags.tag(data, tags.gpu_of(arguments[0])), lengths


def _tensor_split(function: Function, arguments: Arguments, keywords: Keywords) -> Any:
    sections = arguments[1] if len(arguments) > 1 else keywords.get("tensor_indices_or_sections")
    gpu = tags.gpu_of(sections) if isinstance(sections, Tensor) else None
    if gpu is not None:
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
    return function(*arguments, **keywords)


def _foreach(function: Function, arguments: Arguments, keywords: Keywords) -> Any:
    """The lists may span devices, as long as each position agrees."""
    lists = [
        a for a in arguments if isinstance(a, (list, tuple)) and a and isinstance(a[0], Tensor)
    ]
    places = [[tags.gpu_of(tensor) for tensor in tensors] for tensors in lists]
    name = function.__name__
    if name != "_foreach_copy_" and any(other != places[0] for other in places[1:]):
        for row, gpus in zip(zip(*lists, strict=False), zip(*places, strict=False), strict=True):
            gpu = next((gpu for gpu in gpus if gpu is not None), None)
            if gpu is not None and not backward.state.running:
                mixing.check(name, row, {}, gpu)
    result = function(*arguments, **keywords)
    if result is not None and places and not name.endswith("_"):
        for tensor, gpu in zip(result, places[0], strict=False):
            tags.tag(tensor, gpu)
    return result


def _execute(
    name: str, function: Function, arguments: Arguments, keywords: Keywords, gpu: int
) -> Any:
    """Make a call on the CPU with a GPU's random stream and autocast settings."""
    if driver.in_bad_fork:
        raise RuntimeError("CUDA error: initialization error")
    autocast = torch.is_autocast_enabled("cuda")
    saved = None
    if autocast or torch.is_autocast_enabled("cpu"):
        saved = torch.is_autocast_enabled("cpu"), torch.get_autocast_dtype("cpu")
        torch.set_autocast_enabled("cpu", autocast)
        torch.set_autocast_dtype("cpu", torch.get_autocast_dtype("cuda"))
    try:
        if randomness.draws(name):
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


def _operation(name: str, function: Function, arguments: Arguments, keywords: Keywords) -> Any:
    inputs = tags.tensors_in((*arguments, *keywords.values()) if keywords else arguments)
    holders = [tags.holder(tensor) for tensor in inputs]
    places = [tags.gpu_of_holder(held) for held in holders]
    given = keywords.get("device")
    device = placement.default_device(function) if given is None else placement.as_device(given)
    if device is not None:
        real, gpu = placement.split(device)
        keywords = {**keywords, "device": real}
    elif not places or ("out" not in keywords and mixing.is_factory(name)):
        gpu = None
    elif places.count(places[0]) == len(places):
        gpu = places[0]
    elif name in mixing.INDEXING:
        gpu = places[0]
        if not backward.state.running:
            mixing.check_indexing(name, arguments)
    elif "out" not in keywords and mixing.follows_first(name):
        gpu = places[0]
    else:
        operands, named = number_arguments.without_numbers(name, function, arguments, keywords)
        found = map(tags.gpu_of, tags.tensors_in((*operands, *named.values())))
        gpu = next((place for place in found if place is not None), None)
        # C++ makes some gradients out of no tagged operand, so their place is not certain.
        if gpu is not None and not backward.state.running:
            mixing.check(name, operands, named, gpu)
    if keywords:
        if keywords.get("generator") is not None:
            randomness.check_generator(keywords["generator"], gpu)
        if keywords.get("pin_memory"):
            return placement.pin(function(*arguments, **{**keywords, "pin_memory": False}))
    if gpu is None:
        return function(*arguments, **keywords)
    result = _execute(name, function, arguments, keywords, gpu)
    tags.tag_new(result, gpu, holders)
    return result


def _outside_kernel(_gpu: int) -> None:
    not_supported("handing GPU memory to another library")


_HANDLERS: dict[str, Handler] = {
    "get device": _on_gpu(lambda gpu: torch.device("cuda", gpu)),
    "get is_cuda": _on_gpu(lambda _gpu: True),
    "get is_cpu": _on_gpu(lambda _gpu: False),
    "get_device": _on_gpu(lambda gpu: gpu),
    "is_shared": _on_gpu(lambda _gpu: True),
    "get grad": _gradient,
    "get _grad": _gradient,
    "numpy": _numpy,
    "backward": _backward,
    "__array__": _on_gpu(_refuse_numpy),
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
    **dict.fromkeys(["tensor", "as_tensor", "asarray", "new_tensor"], placement.from_data),
    **dict.fromkeys(
        names("""set_ size dim numel stride item tolist is_contiguous
        is_floating_point is_complex untyped_storage __len__ __reduce_ex__ __setstate__
        atleast_1d atleast_2d atleast_3d broadcast_tensors"""),
        _plain,
    ),
    **dict.fromkeys(
        [f"get {name}" for name in names("shape dtype ndim layout requires_grad is_sparse")],
        _plain,
    ),
}
_handlers: dict[Function, Handler] = {}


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
        return lambda *call: _operation(name, *call)
    if name.startswith(("_foreach_", "_fused_adam", "_fused_sgd", "_amp_foreach")):
        return _foreach
    return _HANDLERS.get(name) or (lambda *call: _operation(name, *call))


class VirtualGpus(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        handler = _handlers.get(func)
        if handler is None:
            handler = _handlers[func] = _choose_handler(func)
        state = backward.state
        if not state.running:
            return handler(func, args, kwargs or {})
        saved, state.in_python_call = state.in_python_call, True
        try:
            return handler(func, args, kwargs or {})
        finally:
            state.in_python_call = saved
