"""A stand-in for the CUDA driver, beneath torch's own `torch.cuda` and `torch.accelerator`."""

from __future__ import annotations

import os
import threading
from collections import defaultdict
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, NoReturn

import torch

from .. import errors, session
from ..patching import replace, require

CAPACITY = 80 << 30
_C: Any = torch._C
_cuda: Any = torch.cuda


@dataclass
class Memory:
    """Bytes of live tensors on one GPU."""

    current: int = 0
    peak: int = 0
    allocations: int = 0


class _Thread(threading.local):
    device = 0


_thread = _Thread()
_visible: list[int] | None = None
_uses: set[tuple[int, str]] = set()
memory: defaultdict[int, Memory] = defaultdict(Memory)
in_bad_fork = False
survives_fork = False
"""Lifted tensors are not to fail in a forked loader worker."""


def _uuid(gpu: int) -> str:
    return f"{gpu:08x}-0000-0000-0000-{session.current.node:012x}"


def _raw_uuids() -> list[str]:
    return [f"GPU-{_uuid(gpu)}" for gpu in range(session.current.gpus)]


def visible() -> list[int]:
    """The node's GPUs by ordinal. Like the driver, this reads the mask only the first time."""
    global _visible
    if _visible is None:
        mask = _cuda._parse_visible_devices()
        if mask and isinstance(mask[0], str):
            mask = _cuda._transform_uuid_to_ordinals(mask, _raw_uuids())
        absent = [position for position, gpu in enumerate(mask) if gpu >= session.current.gpus]
        _visible = mask[: min(absent, default=len(mask))]
    return _visible


def forget_queries() -> None:
    global _visible
    _visible = None


def _after_fork() -> None:
    global in_bad_fork
    in_bad_fork = _visible is not None and not survives_fork


def _initialise() -> None:
    if not visible():
        raise errors.raised(RuntimeError("No CUDA GPUs are available"))


def current() -> int:
    return _thread.device


def check(ordinal: int) -> None:
    _initialise()
    if not 0 <= ordinal < len(visible()):
        error = RuntimeError("CUDA error: invalid device ordinal")
        raise errors.raised(error, errors.record_here(error, ordinal=ordinal, visible=visible()))


def touch(ordinal: int, use: str = "context") -> None:
    if (ordinal, use) not in _uses:
        check(ordinal)
        _uses.update({(ordinal, use), (ordinal, "context")})
        gpu = visible()[ordinal]
        session.emit("touch", gpu=gpu, ordinal=ordinal, use=use, at=session.user_line())


def resolve(index: int | None) -> int:
    """Start CUDA, and return the ordinal that a device index means now."""
    _cuda._lazy_init()
    ordinal = current() if index is None else index
    check(ordinal)
    return ordinal


def set_device(ordinal: int) -> None:
    if ordinal >= 0:
        touch(resolve(ordinal))
        _thread.device = ordinal


def _exchange(ordinal: int) -> int:
    if ordinal < 0:
        return -1
    previous = resolve(None)
    if ordinal != previous:
        set_device(ordinal)
    return previous


def _exchange_without_context(ordinal: int) -> int:
    if ordinal < 0:
        return -1
    previous, _thread.device = current(), resolve(ordinal)
    return previous


class _Properties(SimpleNamespace):
    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(session.refusal_text(f"the device property `{name}`"))


def _properties(ordinal: int) -> _Properties:
    return _Properties(
        name="devlint virtual GPU",
        major=8,
        minor=0,
        total_memory=CAPACITY,
        multi_processor_count=108,
        max_threads_per_multi_processor=2048,
        warp_size=32,
        is_integrated=0,
        is_multi_gpu_board=0,
        uuid=_uuid(visible()[ordinal]),
    )


def _memory_of(ordinal: int) -> Memory:
    if not _cuda._initialized or not 0 <= ordinal < len(visible()):
        raise RuntimeError(f"Invalid device argument {ordinal}: did you call init?")
    return memory[ordinal]


def _memory_stats(ordinal: int) -> dict[str, Any]:
    used = _memory_of(ordinal)
    session.approximate("the allocator's statistics")
    nothing = {"current": 0, "peak": 0, "allocated": 0, "freed": 0}
    size = {**nothing, "current": used.current, "peak": used.peak}
    stats: dict[str, Any] = {"num_alloc_retries": 0, "num_ooms": 0, "max_split_size": -1}
    stats.update(oversize_allocations=nothing, oversize_segments=nothing)
    for name in ("allocated_bytes", "reserved_bytes", "active_bytes", "requested_bytes"):
        stats[name] = {"all": size, "large_pool": size, "small_pool": nothing}
    for name in ("allocation", "segment", "active", "inactive_split", "inactive_split_bytes"):
        stats[name] = {"all": nothing, "large_pool": nothing, "small_pool": nothing}
    return stats


def _reset_peak(ordinal: int) -> None:
    used = _memory_of(ordinal)
    used.peak = used.current


def _free_and_total(ordinal: int) -> tuple[int, int]:
    touch(resolve(ordinal))
    return CAPACITY - memory[ordinal].current, CAPACITY


def _nothing(*_arguments: object) -> None:
    return None


def _refuse(name: str) -> Any:
    return lambda *_args, **_kwargs: session.not_supported(f"torch._C.{name}")


def install() -> None:
    require(_cuda, "_lazy_init", "_initialized", "_parse_visible_devices")
    require(_cuda, "_transform_uuid_to_ordinals")
    # On a CUDA build, whatever is not modelled must not reach the real driver. Settings of
    # the math libraries are plain flags.
    for name in dir(_C):
        is_function = type(getattr(_C, name)) is type(len)
        if name.startswith("_cuda_") and is_function and "blas" not in name.lower():
            setattr(_C, name, _refuse(name))
    supplied = {
        "init": _initialise,
        "getDeviceCount": lambda: len(visible()),
        "getDevice": lambda: resolve(None),
        "setDevice": set_device,
        "exchangeDevice": _exchange,
        "maybeExchangeDevice": _exchange_without_context,
        "isInBadFork": lambda: in_bad_fork,
        "hasPrimaryContext": lambda ordinal: (ordinal, "context") in _uses,
        "synchronize": lambda: touch(current()),
        "memoryStats": _memory_stats,
        "resetPeakMemoryStats": _reset_peak,
        "resetAccumulatedMemoryStats": _memory_of,
        "canDeviceAccessPeer": lambda one, other: one != other,
        "isCurrentStreamCapturing": lambda: False,
        "getCurrentRawStream": _refuse("_cuda_getCurrentRawStream"),
        "getCompiledVersion": lambda: 13000,
        "getAllocatorBackend": lambda: "native",
        "get_sync_debug_mode": lambda: 0,
        **dict.fromkeys(
            ["getArchFlags", "emptyCache", "ipc_collect", "sleep", "setMemoryFraction"], _nothing
        ),
        "set_sync_debug_mode": lambda _mode: session.approximate("detecting synchronisations"),
        "clearCublasWorkspaces": _nothing,
    }
    for name, function in supplied.items():
        setattr(_C, f"_cuda_{name}", function)
    accelerator = {
        "getAccelerator": lambda: torch.device("cuda"),
        "getDeviceIndex": lambda: resolve(None),
        "setDeviceIndex": set_device,
        "exchangeDevice": _exchange,
        "maybeExchangeDevice": _exchange_without_context,
        "synchronizeDevice": lambda ordinal: touch(ordinal) if _cuda._initialized else None,
        "isAllocatorInitialized": lambda: _cuda._initialized,
        "emptyCache": _nothing,
        "getDeviceStats": _memory_stats,
        "resetPeakStats": _reset_peak,
        "resetAccumulatedStats": _memory_of,
        "getMemoryInfo": _free_and_total,
    }
    for name, function in accelerator.items():
        replace(_C, f"_accelerator_{name}", function)
    replace(_C, "_get_accelerator", lambda check=False: torch.device("cuda"))
    replace(_cuda, "_is_in_bad_fork", lambda: in_bad_fork)
    replace(_cuda, "_exchange_device", _exchange)
    replace(_cuda, "_maybe_exchange_device", _exchange_without_context)
    replace(_cuda, "_raw_device_count_nvml", lambda: session.current.gpus)
    replace(_cuda, "_raw_device_uuid_nvml", _raw_uuids)
    replace(_cuda, "_cudart", SimpleNamespace(cudaMemGetInfo=_free_and_total))
    replace(_cuda.graphs, "_cuda_isCurrentStreamCapturing", lambda: False)
    replace(_cuda.nccl, "version", lambda: (2, 27, 0))
    replace(_cuda.nccl, "is_available", lambda _tensors: False)
    for name in ("range_push", "range_pop", "range_start", "range_end", "mark"):
        replace(_cuda.nvtx, name, _nothing)
    _cuda._get_device_properties = _properties
    replace(torch.backends.cuda, "is_built", lambda: True)
    torch.version.cuda = torch.version.cuda or "13.0"
    # Inductor imports these from a CUDA build, as `torch._dynamo.reset()` does Inductor.
    vars(_C).setdefault("_cuda_CUDAAllocator_AllocatorState", type("AllocatorState", (), {}))
    vars(_C).setdefault("_set_cached_tensors_enabled", _nothing)
    # Keeps RNNs from handing their weights to cuDNN.
    replace(torch.backends.cudnn, "is_acceptable", lambda _tensor: False)
    os.register_at_fork(after_in_child=_after_fork)
