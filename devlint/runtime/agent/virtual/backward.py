"""Carries tags through the backward pass, whose C++ no function mode sees."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any

import torch
import torch.utils.checkpoint
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from ..patching import require, wrap
from . import driver, placement, tags
from .state import state


class _CarryTags(TorchDispatchMode):  # type: ignore[no-untyped-call]
    supports_higher_order_operators = True

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Skipping it would import it, which takes seconds.

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        with tags.unwatched():
            result = func(*args, **(kwargs or {}))
            if not state.in_python_call:
                for tensor in tags.tensors_in(args):
                    gpu = tags.gpu_of(tensor)
                    if gpu is not None:
                        # In-place targets too: formulas fill buffers that C++ made untagged.
                        tags.tag_new(tags.tensors_in([result]), gpu, [], tags.origin_of(tensor))
                        break
        return result


def _beside(gradient: Any, output: Any) -> Any:
    if isinstance(gradient, Tensor) and isinstance(output, Tensor):
        gpu = tags.gpu_of(output)
        if gpu != tags.gpu_of(gradient):
            with tags.unwatched():
                return placement.copy_to(gradient, gpu, tags.origin_of(output))
        tags.tag(gradient, gpu, tags.origin_of(output))
    return gradient


def install(mode: Callable[[], TorchFunctionMode]) -> None:
    def run(original: Callable[..., Any], outputs: Any, *args: Any, **kwargs: Any) -> Any:
        if not driver.memory:
            carry: Any = contextlib.nullcontext
        else:
            carry = _CarryTags
            if args:
                args = (tuple(map(_beside, args[0], outputs)), *args[1:])
        saved = state.in_backward, state.in_python_call
        state.in_backward, state.in_python_call = bool(driver.memory), False
        try:
            # Hooks and recomputation are user code, and must see virtual GPUs again.
            with mode(), carry():
                gradients = original(outputs, *args, **kwargs)
        finally:
            state.in_backward, state.in_python_call = saved
        if gradients and len(args) > 3:
            return tuple(map(_beside, gradients, args[3]))
        return gradients

    wrap(torch.autograd, "_engine_run_backward", run)

    # Checkpointing compares what it saw inside a call, where tensors look like CPU ones, with
    # what it sees outside.
    require(torch.utils.checkpoint, "_allowed_determinism_checks_to_fns")
    checks = torch.utils.checkpoint._allowed_determinism_checks_to_fns
    describe = checks["default"]

    def describe_unwatched(tensor: Tensor) -> Any:
        with tags.unwatched():
            return describe(tensor)

    checks["default"] = describe_unwatched
