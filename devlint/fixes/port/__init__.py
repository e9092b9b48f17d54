"""The port: fixes that let a line run without CUDA, and leave it as it was where there is CUDA."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from devlint.devices.cuda_only import CudaNeed, Tie
from devlint.findings import Fix
from devlint.fixes.forms import make_fix
from devlint.fixes.port import calls, placing, refusals
from devlint.fixes.port.guarding import Edits

_TO_THE_HOSTS = "use the device that the host has"
_ONLY_WITH_CUDA = "do this only where there is CUDA"
_PORTS: dict[Tie, tuple[str, Callable[[Any], Edits | None]]] = {
    Tie.MOVE: (_TO_THE_HOSTS, placing.port_move),
    Tie.IDLE_MOVE: (_TO_THE_HOSTS, placing.port_move),
    Tie.LITERAL: (_TO_THE_HOSTS, placing.port_literal),
    Tie.INDEX: (_TO_THE_HOSTS, placing.port_index),
    Tie.TENSOR_TYPE: (_TO_THE_HOSTS, placing.port_tensor_type),
    Tie.FALLBACK: (_TO_THE_HOSTS, placing.port_fallback),
    Tie.TRAINER: (_TO_THE_HOSTS, calls.port_trainer),
    Tie.CALL: (_ONLY_WITH_CUDA, calls.port_call),
    Tie.DEVICE_BLOCK: (_ONLY_WITH_CUDA, calls.port_device_block),
    Tie.PINNED_MEMORY: (_ONLY_WITH_CUDA, calls.port_pinned_memory),
    Tie.CAPTURABLE: (_ONLY_WITH_CUDA, calls.port_switch),
    Tie.DEVICE_IDS: (_ONLY_WITH_CUDA, calls.port_device_ids),
    Tie.SYNC_BATCH_NORM: (_ONLY_WITH_CUDA, calls.port_sync_batch_norm),
    Tie.MIXED_PRECISION: (_ONLY_WITH_CUDA, calls.port_mixed_precision),
    Tie.GPU_COUNT: ("count a host without CUDA as one device", calls.port_gpu_count),
    Tie.BACKEND: ("use gloo where there is no CUDA", calls.port_backend),
    Tie.LOAD: ("load onto the CPU where there is no CUDA", calls.port_load),
    Tie.REFUSAL: ("let a host without CUDA pass", refusals.port_refusal),
}


def port(need: CudaNeed, usual: Callable[[], Fix | None] | None) -> Fix | None:
    """`usual` is the fix that the line has without a target, which is kept if it is safe."""
    if usual and (fix := usual()) and fix.safety == "safe":
        return fix
    if need.reason:
        return None
    title, write = _PORTS[need.tie]
    edits = write(need.term)
    return make_fix(title, edits) if edits else None
