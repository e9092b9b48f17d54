"""What virtual GPUs cannot model. A use ends the run as "not supported", or skips a test."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from .. import session
from ..patching import when_imported, wrap
from ..session import not_supported
from . import driver, placement

_REFUSED = {
    "torch.distributed.fsdp": {
        "fully_shard": "FSDP2",
        "FullyShardedDataParallel.__init__": "FSDP",
    },
    "torch.distributed.tensor._api": {"DTensor.__new__": "DTensor and tensor parallelism"},
    "torch.cuda.graphs": {"CUDAGraph.__new__": "CUDA graphs"},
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


def _build_extension(original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """An ordinary exception, as from a host without a compiler, so that a fallback runs."""
    if not driver.visible():
        return original(*args, **kwargs)
    session.approximate("custom kernels")
    raise RuntimeError(session.refusal_text("custom kernels"))


def _approximate(feature: str, original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    session.approximate(feature)
    return original(*args, **kwargs)


def _fake_tensor(original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """One for a GPU would abort the process, on a build without CUDA."""
    if any(isinstance(v, torch.device) and v.type == "cuda" for v in (*args, *kwargs.values())):
        not_supported(placement.TRACING)
    return original(*args, **kwargs)


def _save_on_cpu(original: Callable[..., None], hooks: Any, *_args: Any, **_kwargs: Any) -> None:
    """Its hooks run inside a call, where pinning memory would reach for a real driver."""
    original(hooks)


def _autocast(original: Callable[..., Any], context: Any) -> Any:
    if getattr(context, "device", None) == "cuda" and getattr(context, "_enabled", True):
        session.approximate("autocast, which uses the CPU's lists of operators")
    return original(context)


def install() -> None:
    for module, features in _REFUSED.items():
        when_imported(module, partial(_refuse_in, features))
    wrap(torch, "set_default_tensor_type", _default_type)
    wrap(torch, "compile", partial(_approximate, "torch.compile, which runs eagerly"))
    wrap(torch.autograd.graph.save_on_cpu, "__init__", _save_on_cpu)
    when_imported(
        "torch._subclasses.fake_tensor", lambda m: wrap(m.FakeTensor, "__new__", _fake_tensor)
    )
    wrap(torch.autocast, "__enter__", _autocast)

    def refuse_extensions(module: Any) -> None:
        for name in ("load", "load_inline"):
            wrap(module, name, _build_extension)

    when_imported("torch.utils.cpp_extension", refuse_extensions)

    def run_eagerly(config: Any) -> None:
        config.disable = True

    os.environ["TORCHDYNAMO_DISABLE"] = "1"
    when_imported("torch._dynamo.config", run_eagerly)
