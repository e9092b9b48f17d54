"""The ways to make a tensor that pass no function mode: legacy types, borrowed memory, loaders."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves

from ..patching import names, replace, wrap
from . import origins, placement, tags

_LEGACY_TYPES = names("Float Double Half BFloat16 Byte Char Short Int Long Bool")


class _LegacyType(type):
    """`torch.FloatTensor`, `torch.cuda.FloatTensor` and their kin."""

    real: Any
    is_cuda: bool

    # C++ reads the dotted name that the class was made with, as in `x.type(torch.FloatTensor)`.
    __name__ = property(lambda cls: cls.__qualname__)

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        if not cls.is_cuda:
            return _made(cls.__name__, cls.real, *args, **kwargs)
        if cls.real.is_sparse and (made := cls.real(*args)).is_cuda:
            return made
        if len(args) == 1 and isinstance(args[0], Tensor) and args[0].is_cuda:
            return args[0].view_as(args[0])
        return cls.real(*args).cuda(kwargs.get("device"))

    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, cls.real) and value.is_cuda == cls.is_cuda

    def __getattr__(cls, name: str) -> Any:
        return getattr(cls.real, name)

    def __eq__(cls, other: object) -> bool:
        return cls is other or (cls.real is other and not cls.is_cuda)

    def __hash__(cls) -> int:
        return hash(cls.real)


def _made(name: str, make: Callable[..., Tensor], *args: Any, **kwargs: Any) -> Tensor:
    tensor = make(*args, **kwargs)
    if tags.origin_of(tensor) is None and tags.gpu_of(tensor) is None:
        placement.label_new([tensor], name, [], "default")
    return tensor


def _initialise(tensor: Tensor, *args: Any, **kwargs: Any) -> None:
    """`torch.Tensor(...)`. It is built by now, and `object.__init__` takes no arguments."""
    following = super(Tensor, tensor).__init__
    if getattr(following, "__objclass__", None) is not object:
        following(*args, **kwargs)
    elif type(tensor).__new__ is Tensor.__new__:
        _made("Tensor", lambda: tensor)


def _set_storage(original: Callable[..., Tensor], *args: Any, **kwargs: Any) -> Tensor:
    """How unpickling gives a tensor its data."""
    tensor = original(*args, **kwargs)
    return tags.tag(tensor, tags.gpu_of(tensor), origins.here("loaded", "set_"))


def _next_batch(original: Callable[..., Any], batches: Any) -> Any:
    """A data set belongs on the CPU, so a batch is placed where it is fetched."""
    batch, origin = original(batches), origins.here("batch", "DataLoader")
    for held in map(tags.holder, tags.tensors_in(tree_leaves(batch))):
        if tags.gpu_of_holder(held) is None:
            tags.set_origin(held, origin)
    return batch


def _nested(
    original: Callable[..., Tensor], parts: Any, *, device: Any = None, **kw: Any
) -> Tensor:
    given = tags.tensors_in(parts)
    place = placement.as_device(device or (placement.device_of(given[0]) if given else "cpu"))
    real, gpu = placement.split(place)
    with tags.unwatched():
        tensor = original(parts, device=real, **kw)
    return tags.tag(tensor, gpu, origins.asked_for(place, "nested_tensor"))


def _set_default_type(original: Callable[..., Any], kind: Any) -> Any:
    return original(kind.real if isinstance(kind, _LegacyType) else kind)


def install() -> None:
    wrap(torch._C, "_set_default_tensor_type", _set_default_type)
    homes = [(torch.cuda, torch), (torch.cuda.sparse, torch.sparse), (torch, torch)]
    for kind in _LEGACY_TYPES:
        name = f"{kind}Tensor"
        for module, host in homes:
            if not hasattr(module, name):  # There is no sparse BoolTensor.
                continue
            details = {"real": getattr(host, name), "is_cuda": module is not host}
            details["__module__"] = module.__name__
            details["__qualname__"] = name
            replace(module, name, _LegacyType(f"{module.__name__}.{name}", (), details))
    for name in ("from_numpy", "frombuffer"):
        wrap(torch, name, partial(_made, name))
        getattr(torch, name).__qualname__ = name  # So that it still pickles.
    wrap(vars(torch._C)["_nested"], "nested_tensor", _nested)
    wrap(torch.utils.data.dataloader._BaseDataLoaderIter, "__next__", _next_batch)
    wrap(Tensor, "set_", _set_storage)
    Tensor.__init__ = _initialise  # type: ignore[method-assign,assignment]
