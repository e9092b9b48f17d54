"""Which virtual GPU a tensor is on. The tag is on the storage, so views and aliases share it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from . import driver

_C: Any = torch._C
unwatched: Any = _C.DisableTorchFunction
"""A context in which torch sees the tensors as what they are."""
_BLOCK = 512


class _Allocation:
    """Counts towards a GPU's memory for as long as its storage lives."""

    __slots__ = ("gpu", "memory", "size")

    def __init__(self, gpu: int, size: int) -> None:
        self.gpu = gpu
        self.size = -(-size // _BLOCK) * _BLOCK
        self.memory = memory = driver.memory[gpu]
        memory.current += self.size
        memory.peak = max(memory.peak, memory.current)

    def __del__(self) -> None:
        self.memory.current -= self.size

    def __reduce__(self) -> tuple[Any, ...]:
        return _Allocation, (self.gpu, 0)


def holder(tensor: Tensor) -> Any:
    """The object that carries the tag: the storage or, for a sparse tensor, the tensor."""
    with unwatched():
        while _C._functorch.is_functorch_wrapped_tensor(tensor):
            tensor = _C._functorch.get_unwrapped(tensor)
        try:
            return tensor.untyped_storage()
        except (RuntimeError, NotImplementedError):
            return tensor


def gpu_of_holder(held: Any) -> int | None:
    allocation: _Allocation | None = held.__dict__.get("_devlint_allocation")
    return None if allocation is None else allocation.gpu


def gpu_of(tensor: Tensor) -> int | None:
    return gpu_of_holder(holder(tensor))


def tag_holder(held: Any, gpu: int | None) -> None:
    if gpu is None:
        held.__dict__.pop("_devlint_allocation", None)
    elif gpu_of_holder(held) != gpu:
        size = 1 if isinstance(held, Tensor) else held.nbytes()
        if size:  # An empty tensor allocates nothing, and so opens no context.
            driver.touch(gpu, "tensors")
        held.__dict__["_devlint_allocation"] = _Allocation(gpu, size)


def tag(tensor: Tensor, gpu: int | None) -> Tensor:
    tag_holder(holder(tensor), gpu)
    return tensor


def tensors_in(values: Iterable[Any]) -> list[Tensor]:
    found = []
    for value in values:
        if isinstance(value, Tensor):
            found.append(value)
        elif isinstance(value, (list, tuple)):
            found += tensors_in(value)
    return found


def tag_new(result: object, gpu: int, inputs: list[Any]) -> None:
    """Tag the tensors of a result, except those that share one of the holders `inputs`."""
    for tensor in tensors_in((result,)):
        held = holder(tensor)
        if gpu_of_holder(held) is None and not any(held is other for other in inputs):
            tag_holder(held, gpu)


def device_name(gpu: int | None) -> str:
    return "cpu" if gpu is None else f"cuda:{gpu}"
