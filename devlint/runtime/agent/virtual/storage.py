"""Keeps tags where torch handles storages directly: files, deep copies and other processes."""

from __future__ import annotations

import multiprocessing.reduction
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import UntypedStorage

from ..patching import replace, require, wrap
from . import driver, placement, tags


def _location(storage: Any) -> str | None:
    gpu = tags.gpu_of_holder(getattr(storage, "_untyped_storage", storage))
    return None if gpu is None else tags.device_name(gpu)


def _clone(original: Callable[..., Any], storage: UntypedStorage) -> Any:
    copy = original(storage)
    tags.tag_holder(copy, tags.gpu_of_holder(storage))
    tags.set_origin(copy, tags.origin_of_holder(storage))
    return copy


def _move(original: Callable[..., Any], storage: Any, device: Any, *args: Any) -> Any:
    real, gpu = placement.split(device)
    if gpu == tags.gpu_of_holder(storage) or real.type != "cpu":
        return original(storage, real, *args)
    copy = storage.clone()
    tags.tag_holder(copy, gpu)
    tags.set_origin(copy, None)
    return copy


def _new_shared(original: Callable[..., Any], size: int, *, device: Any = "cpu") -> Any:
    """A loader's worker collates its batch into one of these."""
    real, gpu = placement.split(placement.as_device(device))
    storage = original(size, device=real)
    tags.tag_holder(storage, gpu)
    return storage


def _rebuild_on_gpu(gpu: int, rebuild: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    storage = rebuild(*arguments)
    tags.tag_holder(storage, driver.resolve(gpu))
    return storage


def install() -> None:
    torch.serialization.register_package(9, _location, lambda _storage, _location: None)
    wrap(UntypedStorage, "clone", _clone)
    wrap(torch.storage, "_to", _move)
    allocate = staticmethod(partial(_new_shared, UntypedStorage._new_shared))
    replace(UntypedStorage, "_new_shared", allocate)

    pickler: Any = multiprocessing.reduction.ForkingPickler
    require(pickler, "_extra_reducers")
    share = pickler._extra_reducers[UntypedStorage]

    def share_with_tag(storage: UntypedStorage) -> Any:
        gpu, shared = tags.gpu_of_holder(storage), share(storage)
        return shared if gpu is None else (_rebuild_on_gpu, (gpu, *shared))

    pickler.register(UntypedStorage, share_with_tag)
