"""Sorts error messages into categories, since torch words one fault in several ways."""

from __future__ import annotations

import re

DEVICE_ERRORS = {
    "cuda-after-fork": r"Cannot re-initialize CUDA in forked|CUDA error: initialization error",
    "duplicate-gpu": r"Duplicate GPU detected",
    "collective-mismatch": r"NCCL would hang|but backend constrained to"
    r"|not on device passed to init_process_group",
    "load-missing-gpu": r"Attempting to deserialize object on (a )?CUDA device",
    "no-gpu": r"No CUDA GPUs are available|Found no NVIDIA driver|not compiled with CUDA"
    r"|no GPUs found|no CUDA-capable device",
    "invalid-ordinal": r"invalid device ordinal|Invalid device (id|argument)"
    r"|device_id \S+ is out of range",
    "invalid-device": r"Invalid device string|at start of device string|must be cuda device"
    r"|Device index must not be negative|Expected a (cuda|non cpu) device"
    r"|Expected a torch.device with a specified index",
    "numpy-on-gpu": r"can't convert (cuda|mps)\S* device type tensor to numpy",
    "float64-on-mps": r"MPS framework doesn't support float64",
    "mixed-devices": r"(?i:expected) (all tensors|.*) to be on the same device"
    r"|indices should be either on cpu|Input type \(.*\) and (weight|bias) type \(.*cuda"
    r"|Input type \(.*cuda.*\) and (weight|bias) type|tensors are not at the same device"
    r"|is on (cuda:\d+|cpu), different from other tensors|but expected (it|them) to be on GPU"
    r"|must have its parameters and buffers on device|No backend type associated with device"
    r"|device type for generator but found|should be a 1D CPU int64 tensor"
    r"|assign a gradient with device|invalid gradient .* expected device|RNG state must be a"
    r"|all tensors to have the same device|values for attribute 'device' do not match"
    r"|must be on the same device|only work with .* GPU modules|must be on devices\[0\]",
}
OTHER_FAILURES = ("exception", "exit-status", "signal", "timeout", "output-flood", "failed-tests")

_LOST_PEER = re.compile(
    r"Connection (closed|reset) by peer|remote process exited|Broken pipe.*gloo|gloo.*Broken pipe"
    r"|^torch\.multiprocessing\.spawn\.ProcessRaisedException|terminated with the following error"
    r"|^torch\.distributed\.elastic\.multiprocessing\.errors\.ChildFailedError"
)
_BEYOND_VIRTUAL = re.compile(
    r"'torch\._C[\w.]*' has no attribute '_(cuda|cudnn|nccl|scatter_out|gather_out|broadcast_out)"
    r"|not compiled with CUDA|Found no NVIDIA driver|not linked with support for cuda"
    r"|Tried to instantiate dummy base class|from the '\w*CUDA' backend|without ATen_cuda"
    r"|must be a CUDA tensor|\.is_cuda\(\) to be true|Cannot access accelerator device"
    r"|(ProcessGroupGloo|Backend gloo) does not support|Cannot use ReduceOp\.\w+ with Gloo"
    r"|cudaErrorInsufficientDriver|CUDA driver version is insufficient|CUDA_HOME|libcuda\.so"
    r"|Storage device not recognized: cuda"
    r"|nvidia-ml-py|pynvml|cannot import name '_(cuda|cudnn|nccl)\w*' from 'torch\._C"
)
_REFUSAL = re.compile(r"not supported on the \w+ back end: (.*)")


def categorise(message: str) -> str:
    found = (name for name, pattern in DEVICE_ERRORS.items() if re.search(pattern, message))
    return next(found, "exception")


def is_echo(message: str) -> bool:
    """Whether the error only says that another process failed."""
    return _LOST_PEER.search(message) is not None


def missing_feature(message: str) -> str | None:
    """What the virtual GPUs lack, if the error shows that a call looked for a real one."""
    if refusal := _REFUSAL.search(message):
        return refusal[1]
    if found := _BEYOND_VIRTUAL.search(message):
        line = message[message.rfind("\n", 0, found.start()) + 1 :].partition("\n")[0]
        return f"a call that needs real CUDA ({line})"
    return None
