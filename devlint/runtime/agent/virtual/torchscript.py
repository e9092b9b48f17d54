"""TorchScript is compiled for real, but its interpreter cannot see virtual GPUs.

So a function that meets one runs as the Python that it was made from, and a module runs on the
CPU with its results labelled afterwards.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map

from .. import session
from ..patching import wrap
from . import lifting, origins, placement, tags

_C: Any = torch._C
_NAMES_CPU = re.compile(r'aten::cpu|Device = prim::Constant\[value="cpu"\]')


def _is_gpu(value: object) -> bool:
    return isinstance(value, torch.device) and value.type == "cuda"


def _graph_text(compiled: Any) -> str:
    if "_devlint_graph" not in vars(compiled):
        compiled._devlint_graph = str(compiled.inlined_graph)
    return str(compiled._devlint_graph)


def _call_function(original: Callable[..., Any], function: Any, *args: Any, **kwargs: Any) -> Any:
    source = getattr(function, "_torchdynamo_inline", None)
    if source is not None and not _C._is_tracing() and "cuda" in _graph_text(function):
        return source(*args, **kwargs)
    leaves = tree_leaves((args, kwargs))
    on_gpu = any(tags.gpu_of(tensor) is not None for tensor in tags.tensors_in(leaves))
    if source is not None and (on_gpu or any(map(_is_gpu, leaves))):
        return source(*args, **kwargs)
    return _interpret(original, function, [], args, kwargs)


def _call_method(original: Callable[..., Any], method: Any, *args: Any, **kwargs: Any) -> Any:
    return _interpret(original, method, _weights(method.owner), args, kwargs)


def _weights(module: Any) -> list[Tensor]:
    if not isinstance(module, _C.ScriptModule):
        return []
    own = [value for kind in (_C.ParameterDict, _C.BufferDict) for _, value in kind(module).items()]
    inner = [_weights(child) for _, child in _C.ModuleDict(module).items()]
    return tags.tensors_in([own, inner])


def _interpret(
    call: Callable[..., Any], compiled: Any, weights: list[Tensor], args: Any, kwargs: Any
) -> Any:
    leaves = tree_leaves((args, kwargs))
    inputs = [*tags.tensors_in(leaves), *weights]
    holders = [tags.holder(tensor) for tensor in inputs]
    gpus = {gpu for gpu in map(tags.gpu_of_holder, holders) if gpu is not None}
    gpus.update(placement.split(device)[1] or 0 for device in filter(_is_gpu, leaves))
    with tags.unwatched():
        on_cpu = any(t.dim() and tags.element_count(t) and tags.gpu_of(t) is None for t in inputs)
        if len(gpus) + on_cpu > 1 and not lifting.is_on():
            session.not_supported("TorchScript code that is given tensors on several devices")
        if gpus:
            args, kwargs = tree_map(lambda v: placement.CPU if _is_gpu(v) else v, (args, kwargs))
        result = call(compiled, *args, **kwargs)
    gpu = next(iter(gpus), None)
    if gpu is not None:
        session.approximate("TorchScript, which runs as on the CPU")
    is_opaque = gpu is not None and _NAMES_CPU.search(_graph_text(compiled))
    origin = origins.here("opaque" if is_opaque else "named", "")
    tags.tag_new(tags.tensors_in(tree_leaves(result)), gpu, holders, origin)
    return result


def _load(original: Callable[..., Any], f: Any, map_location: Any = None, *a: Any, **k: Any) -> Any:
    if isinstance(map_location, (str, torch.device)) and _is_gpu(torch.device(map_location)):
        return original(f, "cpu", *a, **k).to(map_location)
    return original(f, map_location, *a, **k)


def install() -> None:
    wrap(_C.ScriptFunction, "__call__", _call_function)
    wrap(_C.ScriptMethod, "__call__", _call_method)
    wrap(torch.jit, "load", _load)
