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
kind = "cuda"
"""The type of device that the virtual GPUs pose as."""
_BLOCK = 512
_SPARSE_PARTS = {
    torch.sparse_coo: ("_values", "_indices"),
    **dict.fromkeys(
        (torch.sparse_csr, torch.sparse_bsr), ("values", "col_indices", "crow_indices")
    ),
    **dict.fromkeys(
        (torch.sparse_csc, torch.sparse_bsc), ("values", "row_indices", "ccol_indices")
    ),
}


class _Allocation:
    """Counts towards a GPU's memory for as long as its storage lives."""

    __slots__ = ("gpu", "memory", "size")

    def __init__(self, gpu: int, size: int) -> None:
        self.gpu = gpu
        self.size = -(-size // _BLOCK) * _BLOCK
        self.memory = memory = driver.memory[gpu]
        memory.allocations += 1
        memory.current += self.size
        memory.peak = max(memory.peak, memory.current)

    def __del__(self) -> None:
        self.memory.current -= self.size

    def __reduce__(self) -> tuple[Any, ...]:
        return _Allocation, (self.gpu, 0)


def holder(tensor: Tensor) -> Any:
    """What carries the tag: the storage, that of a sparse tensor's values, or else the tensor."""
    with unwatched():
        while _C._functorch.is_functorch_wrapped_tensor(tensor):
            tensor = _C._functorch.get_unwrapped(tensor)
        try:
            return tensor.untyped_storage()
        except (RuntimeError, NotImplementedError):
            return next(iter(sparse_holders(tensor)), tensor)


def sparse_holders(tensor: Tensor) -> list[Any]:
    """The storages of a sparse tensor's values and indices."""
    with unwatched(), torch.no_grad(), _C._DisableTorchDispatch():
        parts = _SPARSE_PARTS.get(tensor.layout, ())
        return [getattr(tensor, part)().untyped_storage() for part in parts]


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


def origin_of_holder(held: Any) -> Any:
    """An `origins.Origin`, or None if native code made the tensor out of sight."""
    return held.__dict__.get("_devlint_origin")


def origin_of(tensor: Tensor) -> Any:
    return origin_of_holder(holder(tensor))


def set_origin(held: Any, origin: object) -> None:
    if not isinstance(held, Tensor):  # A tensor's attributes would be saved with it.
        held.__dict__["_devlint_origin"] = origin


def tag(tensor: Tensor, gpu: int | None, origin: object = None) -> Tensor:
    """An origin is kept only by a tensor that has none."""
    held = holder(tensor)
    tag_holder(held, gpu)
    if origin is not None and origin_of_holder(held) is None:
        set_origin(held, origin)
    return tensor


def element_count(tensor: Tensor) -> int:
    """`numel`, which under `torch.jit.trace` would enter the trace, and warn when compared."""
    tracing = _C._get_tracing_state()
    _C._set_tracing_state(None)
    try:
        return tensor.numel()
    finally:
        _C._set_tracing_state(tracing)


def tensors_in(values: Iterable[Any]) -> list[Tensor]:
    found = []
    for value in values:
        if isinstance(value, Tensor):
            found.append(value)
        elif isinstance(value, (list, tuple)):
            found += tensors_in(value)
    return found


def tag_new(results: list[Tensor], gpu: int | None, inputs: list[Any], origin: object) -> None:
    """Tag the results of a call, except those that share one of the holders `inputs`."""
    for tensor in results:
        held = holder(tensor)
        for other in inputs:
            if held is other:
                break
        else:
            if gpu is not None and gpu_of_holder(held) is None:
                tag_holder(held, gpu)
            if origin_of_holder(held) is None:
                set_origin(held, origin)


def device_name(gpu: int | None) -> str:
    return "cpu" if gpu is None else f"{kind}:{gpu}"
