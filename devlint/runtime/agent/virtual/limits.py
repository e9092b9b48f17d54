"""What virtual GPUs cannot model. Each use ends the run as "not supported"."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from ..patching import when_imported, wrap
from ..session import not_supported
from . import driver, tags

_REFUSED = {
    "torch.distributed.fsdp": {
        "fully_shard": "FSDP2",
        "FullyShardedDataParallel.__init__": "FSDP",
    },
    "torch.distributed.tensor._api": {"DTensor.__new__": "DTensor and tensor parallelism"},
    "torch.cuda.graphs": {"CUDAGraph.__new__": "CUDA graphs"},
    "torch.utils.cpp_extension": {"load": "custom kernels", "load_inline": "custom kernels"},
    "triton.runtime.jit": {"JITFunction.run": "custom kernels (Triton)"},
}


def _refuse(feature: str, original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    if not driver.visible():
        return original(*args, **kwargs)
    not_supported(feature)


def _refuse_in(features: dict[str, str], module: Any) -> None:
    for path, feature in features.items():
        owner, _, name = path.rpartition(".")
        target = getattr(module, owner, None) if owner else module
        if hasattr(target, name):
            wrap(target, name, partial(_refuse, feature))


def _default_type(original: Callable[..., Any], kind: Any) -> Any:
    if "cuda" in str(kind):
        not_supported("a CUDA type as the default tensor type")
    return original(kind)


def _script(original: Callable[..., Any], target: Any, *args: Any, **kwargs: Any) -> Any:
    """Leave plain functions as Python, where devices can be followed."""
    return target if inspect.isfunction(target) else original(target, *args, **kwargs)


def _call_compiled(original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    if any(tags.gpu_of(t) is not None for t in tags.tensors_in((*args, *kwargs.values()))):
        not_supported("TorchScript modules")
    return original(*args, **kwargs)


def install() -> None:
    for module, features in _REFUSED.items():
        when_imported(module, partial(_refuse_in, features))
    wrap(torch, "set_default_tensor_type", _default_type)
    wrap(torch.jit, "script", _script)
    wrap(torch._C.ScriptMethod, "__call__", _call_compiled)
    wrap(torch._C.ScriptFunction, "__call__", _call_compiled)

    def run_eagerly(config: Any) -> None:
        config.disable = True

    os.environ["TORCHDYNAMO_DISABLE"] = "1"
    when_imported("torch._dynamo.config", run_eagerly)
