"""Makes a host without virtual GPUs pose as a Mac: one MPS device, which has no float64."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from .. import errors, session
from ..patching import replace, wrap
from . import driver, mode, placement, tags

_C: Any = torch._C
_DEVICE = 0
_NO_FLOAT64 = (
    "Cannot convert a MPS Tensor to float64 dtype as the MPS framework doesn't support float64. "
    "Please use float32 instead."
)


def _refuse_float64(tensor: Tensor) -> None:
    with tags.unwatched():
        is_wide = tensor.dtype in (torch.float64, torch.complex128)
    if is_wide and tags.gpu_of(tensor) is not None:
        raise errors.raised(TypeError(_NO_FLOAT64))


def _without_float64(original: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    result = original(*arguments, **keywords)
    for tensor in tags.tensors_in((result,)):
        _refuse_float64(tensor)
    return result


def _split(original: Callable[..., Any], device: torch.device) -> Any:
    return (placement.CPU, _DEVICE) if device.type == "mps" else original(device)


def _touch(_original: object, _ordinal: int, use: str = "context") -> None:
    if (_DEVICE, use) not in _uses:
        _uses.add((_DEVICE, use))
        session.emit("touch", gpu=_DEVICE, ordinal=_DEVICE, use=use, at=session.user_line())


_uses: set[tuple[int, str]] = set()


def _type_name(function: Any, arguments: Any, keywords: Any) -> Any:
    result = placement.legacy_type(function, arguments, keywords)
    return result.replace(".cuda.", ".mps.") if isinstance(result, str) else result


def _restore(storage: Any, location: str) -> Any:
    if not location.startswith("mps"):
        return None
    tags.tag_holder(storage, _DEVICE)
    return storage


def _nothing(*_arguments: object) -> None:
    return None


def install() -> None:
    tags.kind = "mps"
    wrap(placement, "split", _split)
    wrap(driver, "touch", _touch)
    wrap(mode.VirtualGpus, "__torch_function__", _without_float64)
    mode.answer("get is_cuda", False)
    mode.answer("get is_mps", True)
    mode.handle("type", _type_name)
    torch.serialization.register_package(8, lambda _storage: None, _restore)

    for owner in (torch.backends.mps, torch.mps):
        replace(owner, "is_available", lambda: True)
    replace(torch.backends.mps, "is_built", lambda: True)
    replace(torch.backends.cuda, "is_built", lambda: False)
    torch.version.cuda = None
    replace(torch.mps, "device_count", lambda: 1)
    replace(torch.mps, "current_allocated_memory", lambda: driver.memory[_DEVICE].current)
    # The device draws from the CPU's random stream.
    replace(torch.mps, "get_rng_state", lambda device="mps": torch.get_rng_state())
    replace(torch.mps, "set_rng_state", lambda state, device="mps": torch.set_rng_state(state))
    for name in ("synchronize", "empty_cache"):
        replace(torch.mps, name, _nothing)
    replace(_C, "_accelerator_getAccelerator", lambda: torch.device("mps"))
    replace(_C, "_get_accelerator", lambda check=False: torch.device("mps"))
    replace(_C, "_accelerator_getDeviceIndex", lambda: _DEVICE)
    for name in ("setDeviceIndex", "synchronizeDevice"):
        replace(_C, f"_accelerator_{name}", _nothing)
