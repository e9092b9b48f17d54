"""What fails on a host without CUDA, and what can stand in for it there."""

from __future__ import annotations

from devlint.torch_api import cuda, names, word_set

FIRST_WITH_ACCELERATOR = (2, 7)
"""From this release on, `torch.accelerator.current_accelerator` takes `check_available`."""

HELPER = "pick_device"
"""The function through which a ported file chooses its device."""

HANDLES = names("torch.cuda", "Stream Event")
HANDLE_METHODS = word_set("record wait synchronize wait_stream wait_event record_event")
"""These only order work on a GPU, so a host without one has nothing to do for them."""
STREAM_USERS = HANDLE_METHODS | {"record_stream"}
ELAPSED_TIME = "elapsed_time"

ANSWERS_WITHOUT_CUDA = {
    "torch.cuda.current_device": "0",
    "torch.cuda.get_device_name": '"no CUDA device"',
    "torch.cuda.get_device_capability": "(0, 0)",
    "torch.cuda.get_rng_state": "None",
    "torch.cuda.memory_summary": '""',
    "torch.cuda.is_current_stream_capturing": "False",
    "torch.cuda.current_stream": "None",
    "torch.cuda.default_stream": "None",
}
STREAM_BLOCK = "torch.cuda.stream"
"""Given None it does nothing, but raises on a Mac, as `torch.mps` has no `current_device`."""
BLOCKS = names("torch.cuda", "stream nvtx.range profiler.profile")
"""Their bodies do the same work without them."""
RAISES_WITHOUT_CUDA = (
    frozenset(name for name in cuda.NEEDS_GPU if name.startswith("torch.cuda."))
    | frozenset(ANSWERS_WITHOUT_CUDA)
    | HANDLES
    | names(
        "torch.cuda",
        "set_rng_state initial_seed reset_max_memory_cached cudart CUDAGraph graph "
        "make_graphed_callables utilization profiler.start profiler.stop profiler.profile "
        "nvtx.range nvtx.range_push nvtx.range_pop nvtx.mark nccl.version memory_snapshot "
        "_record_memory_history _dump_snapshot _snapshot",
    )
)

ENABLED_AT = {
    "torch.cuda.amp.autocast": 0,
    "torch.cuda.amp.autocast_mode.autocast": 0,
    "torch.cuda.amp.GradScaler": 4,
    "torch.cuda.amp.grad_scaler.GradScaler": 4,
    "torch.autocast": 2,
    "torch.amp.autocast": 2,
    "torch.amp.GradScaler": 5,
    "torch.GradScaler": 5,
}
"""Mixed precision, with the position of `enabled`."""

SYNC_BATCH_NORM = names("torch.nn", "SyncBatchNorm modules.batchnorm.SyncBatchNorm")
TO_SYNC_BATCH_NORM = frozenset(f"{name}.convert_sync_batchnorm" for name in SYNC_BATCH_NORM)
TAKES_A_DEVICE_FIRST = names("torch", "Generator set_default_device") | names(
    "torch.distributed", "device_mesh.init_device_mesh device_mesh.DeviceMesh init_device_mesh"
)
NCCL = "torch.distributed.Backend.NCCL"
MEMORY_TABLE = "torch.cuda.memory_stats"
"""It is empty without CUDA, so only a look-up in it fails."""
DATA_PARALLEL_CALL = "torch.nn.parallel.data_parallel"
DEVICE_KEYWORDS = word_set("map_location loc location")
"""Besides those with "device" in their name."""

_KERNELS = "its kernels run only on a GPU"
CUDA_LIBRARIES = {
    "apex": f"{_KERNELS}; `torch.amp`, `torch.optim` and `torch.nn` have most of what it offers",
    "flash_attn": f"{_KERNELS}; `F.scaled_dot_product_attention` runs everywhere",
    "xformers.ops": f"{_KERNELS}; `F.scaled_dot_product_attention` runs everywhere",
    "cupy": "its arrays live on a GPU; NumPy has the same interface",
    **dict.fromkeys(
        ("triton", "pycuda", "numba.cuda", "tensorrt", "transformer_engine", "tinycudann"), _KERNELS
    ),
}
CUDA_EXTENSION = "torch.utils.cpp_extension.CUDAExtension"
EXTENSION_BUILDERS = names("torch.utils.cpp_extension", "load load_inline")
