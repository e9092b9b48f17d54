"""Wrapper subclasses, whose `__torch_dispatch__` C++ calls with the function mode switched off."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from ..patching import names, require
from . import origins, placement, tags
from .state import state

_PARAMETERS = names("""size strides storage_offset memory_format dtype layout device pin_memory
    requires_grad dispatch_sizes_strides_policy dispatch_device dispatch_layout
    _extra_dispatch_keys storage_size""")
_followed: set[type] = set()


def _follow(kind: type, mode: type[TorchFunctionMode]) -> None:
    """Let the class see virtual GPUs, so that the tensors inside it keep their tags."""
    owner = next(each for each in kind.__mro__ if "__torch_dispatch__" in vars(each))
    handler = vars(owner)["__torch_dispatch__"]
    if owner in _followed or not isinstance(handler, classmethod):
        return
    _followed.add(owner)

    @functools.wraps(handler.__func__)
    def dispatch(cls: type, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        device = (kwargs or {}).get("device")
        if device is not None and device.type == "cpu":
            first = tags.tensors_in(args)[:1]
            device = state.destination or (placement.device_of(first[0]) if first else device)
            kwargs = {**kwargs, "device": device}
        saved = state.in_subclass, state.destination
        state.in_subclass, state.destination = True, None
        try:
            with vars(torch._C)["_EnableTorchFunction"](), mode():
                return handler.__func__(cls, func, types, args, kwargs)
        finally:
            state.in_subclass, state.destination = saved

    owner.__torch_dispatch__ = classmethod(dispatch)  # type: ignore[attr-defined]


def install(mode: type[TorchFunctionMode]) -> None:
    require(torch._C, "_EnableTorchFunction")
    original: Callable[..., Tensor] = Tensor._make_wrapper_subclass

    def make_wrapper(kind: type, *args: Any, **kwargs: Any) -> Tensor:
        if kind.__module__.startswith("torch._subclasses"):  # The compiler's own.
            return original(kind, *args, **kwargs)
        _follow(kind, mode)
        kwargs.update(zip(_PARAMETERS[1:], args[1:], strict=False))
        device = placement.as_device(kwargs.get("device") or "cpu")
        real, gpu = placement.split(device)
        with tags.unwatched():
            wrapper = original(kind, *args[:1], **{**kwargs, "device": real})
        return tags.tag(wrapper, gpu, origins.asked_for(device, kind.__name__))

    Tensor._make_wrapper_subclass = staticmethod(make_wrapper)  # type: ignore[method-assign,assignment]
