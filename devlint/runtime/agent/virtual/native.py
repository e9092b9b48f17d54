"""Python versions of the helpers that torch implements in C++, where tags are invisible."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ..patching import replace
from . import tags


def _group_by_device_and_dtype(
    lists: Sequence[Sequence[Tensor | None]], with_indices: bool = False
) -> dict[tuple[torch.device, torch.dtype], tuple[list[list[Tensor | None]], list[int]]]:
    groups: dict[Any, tuple[list[list[Tensor | None]], list[int]]] = {}
    for index, first in enumerate(lists[0]):
        if first is None:
            raise RuntimeError("Tensors of the first list must be defined")
        members, indices = groups.setdefault((first.device, first.dtype), ([[] for _ in lists], []))
        for grouped, tensors in zip(members, lists, strict=True):
            if tensors:
                grouped.append(tensors[index])
        if with_indices:
            indices.append(index)
    return groups


def _broadcast_coalesced(
    tensors: Sequence[Tensor], devices: Sequence[int], _buffer_size: int
) -> list[list[Tensor]]:
    if any(tags.gpu_of(tensor) != devices[0] for tensor in tensors):
        raise RuntimeError(f"All tensors must be on devices[0]: {devices[0]}")
    return [[tensor.cuda(device) for tensor in tensors] for device in devices]


def _scatter(
    tensor: Tensor, devices: Sequence[int], sizes: list[int] | None, dim: int, _streams: object
) -> list[Tensor]:
    chunks = torch.split(tensor, sizes, dim) if sizes else tensor.chunk(len(devices), dim)
    return [chunk.cuda(device) for chunk, device in zip(chunks, devices, strict=False)]


def _gather(tensors: Sequence[Tensor], dim: int, destination: int | None) -> Tensor:
    return torch.cat([t.cpu() if destination == -1 else t.cuda(destination) for t in tensors], dim)


def install() -> None:
    replace(torch._C, "_group_tensors_by_device_and_dtype", _group_by_device_and_dtype)
    vars(torch._C).update(
        _broadcast=lambda tensor, devices: [tensor.cuda(device) for device in devices],
        _broadcast_coalesced=_broadcast_coalesced,
        _scatter=_scatter,
        _gather=_gather,
    )
