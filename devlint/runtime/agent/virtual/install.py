"""Puts the virtual GPUs in place, just after torch is imported."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any

import torch

from ..patching import require, wrap
from ..session import not_supported


def _check_private_names() -> None:
    """Those that are only called. A name that is replaced is checked as it is replaced."""
    native: Any = torch._C
    require(native, "DisableTorchFunction", "_len_torch_function_stack", "_functorch", "_nn")
    require(native, "_DisableTorchDispatch")
    require(native._functorch, "get_unwrapped", "is_functorch_wrapped_tensor")
    require(native._nn, "_parse_to")
    require(torch.overrides, "_get_current_function_mode_stack")


def install() -> None:
    if threading.current_thread() is not threading.main_thread():
        not_supported("importing torch for the first time outside the main thread")
    _check_private_names()
    try:
        from torch.utils._device import DeviceContext

        from . import (
            assertions,
            backward,
            constructors,
            driver,
            limits,
            native,
            nccl,
            randomness,
            storage,
            streams,
            subclasses,
            tags,
            torchscript,
        )
        from .mode import VirtualGpus
    except ImportError as error:
        not_supported(f"torch {torch.__version__}: {error}")

    for part in (
        driver,
        randomness,
        storage,
        streams,
        native,
        constructors,
        torchscript,
        assertions,
        limits,
    ):
        part.install()
    backward.install(VirtualGpus)
    subclasses.install(VirtualGpus)
    if torch.distributed.is_available():
        nccl.install()

    remaining_modes: Callable[[], list[Any]] = torch.overrides._get_current_function_mode_stack

    def in_thread(original: Callable[..., None], thread: threading.Thread) -> None:
        with VirtualGpus():  # Modes are per thread.
            original(thread)

    def default_device(
        original: Callable[..., Any],
        context: Any,
        function: Any,
        types: Any,
        args: Any = (),
        kwargs: Any = None,
    ) -> Any:
        # Where this mode runs beneath ours, ours has already applied a default GPU.
        beneath = not any(isinstance(mode, VirtualGpus) for mode in remaining_modes())
        if context.device.type == tags.kind and beneath:
            return function(*args, **(kwargs or {}))
        return original(context, function, types, args, kwargs)

    wrap(threading.Thread, "_bootstrap_inner", in_thread)
    wrap(DeviceContext, "__torch_function__", default_device)
    mode: Any = VirtualGpus()
    mode.__enter__()
