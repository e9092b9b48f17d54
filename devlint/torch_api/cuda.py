"""The `torch.cuda`, `torch.accelerator` and `torch.distributed` calls that involve a device."""

from __future__ import annotations

from devlint.torch_api import names, word_set

AVAILABLE = frozenset({"torch.cuda.is_available", "torch.accelerator.is_available"})
MPS_AVAILABLE = names("torch", "backends.mps.is_available mps.is_available")
OTHER_AVAILABLE = MPS_AVAILABLE | {"torch.xpu.is_available"}
OTHER_BUILT = names("torch", "backends.mps.is_built")
EMPTY_CACHE = "torch.cuda.empty_cache"
GPU_SEEDERS = names("torch.cuda", "manual_seed manual_seed_all")
SEEDS_THE_CURRENT_GPU = "torch.cuda.manual_seed"
SEEDS_EVERY_DEVICE = names("torch", "manual_seed random.manual_seed")
RANDOM_STATE_SETTERS = names(
    "torch", "set_rng_state random.set_rng_state cuda.set_rng_state cuda.set_rng_state_all"
)
"""These take CPU tensors only, also for a GPU's generator."""
DEVICE_COUNT = frozenset({"torch.cuda.device_count", "torch.accelerator.device_count"})
CURRENT_INDEX = names(
    "torch", "cuda.current_device accelerator.current_device_index accelerator.current_device_idx"
)
PINS = names("torch", "cuda.set_device accelerator.set_device_index accelerator.set_device_idx")
PIN_BLOCKS = names("torch", "cuda.device cuda.device_of accelerator.device_index")
DEFAULT_DEVICE_SETTERS = names("torch", "set_default_device set_default_tensor_type")

# Each of these takes a device first, and means the current GPU without one.
STREAM_CALLS = names("torch.cuda", "synchronize Stream current_stream default_stream") | names(
    "torch.accelerator", "synchronize current_stream"
)
HARMLESS_MEMORY_CALLS = names(
    "torch.cuda",
    "memory_allocated max_memory_allocated memory_reserved max_memory_reserved memory_stats",
)
MEMORY_CALLS = (
    HARMLESS_MEMORY_CALLS
    | names(
        "torch.cuda",
        "reset_peak_memory_stats reset_max_memory_allocated reset_accumulated_memory_stats "
        "memory_summary mem_get_info",
    )
    | names(
        "torch.accelerator",
        "memory_allocated max_memory_allocated memory_reserved max_memory_reserved memory_stats "
        "reset_peak_memory_stats get_memory_info",
    )
)
DESCRIPTION_CALLS = names(
    "torch.cuda", "get_device_name get_device_capability get_device_properties"
)
DEVICE_ARGUMENT = {
    **dict.fromkeys(STREAM_CALLS | MEMORY_CALLS | DESCRIPTION_CALLS, 0),
    "torch.cuda.get_rng_state": 0,
    "torch.cuda.set_rng_state": 1,
    "torch.cuda.set_per_process_memory_fraction": 1,
}
OPENS_CONTEXT = names("torch.cuda", "synchronize Stream mem_get_info") | names(
    "torch.accelerator", "synchronize get_memory_info"
)
PEAK_RESETS = names("torch.cuda", "reset_peak_memory_stats reset_max_memory_allocated")
DONE_FOR_THEIR_EFFECT = PEAK_RESETS | names(
    "torch.cuda",
    "synchronize set_device ipc_collect reset_accumulated_memory_stats "
    "set_per_process_memory_fraction",
)
NEEDS_GPU = (
    (frozenset(DEVICE_ARGUMENT) - HARMLESS_MEMORY_CALLS - {"torch.cuda.set_rng_state"})
    | CURRENT_INDEX
    | PINS
    | names("torch.cuda", "ipc_collect init")
)
# After any of these the set of visible GPUs is fixed, and a forked child cannot use CUDA.
STARTS_CUDA = (
    NEEDS_GPU | AVAILABLE | names("torch.cuda", "is_bf16_supported amp.GradScaler amp.autocast")
)
NVML_CHECK = "PYTORCH_NVML_BASED_CUDA_CHECK"
"""While this variable is exactly "1", `torch.cuda.is_available` counts the GPUs through NVML, and
leaves the driver alone unless NVML fails. It is read at each call."""
SPARED_BY_NVML_CHECK = AVAILABLE | names("torch.cuda.amp", "GradScaler autocast")
"""These start CUDA only through `is_available`; but `autocast` to bfloat16 also asks
`is_bf16_supported`, which reads the current GPU."""

MIXED_PRECISION = names(
    "torch", "autocast amp.autocast amp.GradScaler GradScaler cuda.amp.autocast cuda.amp.GradScaler"
)

LEGACY_TYPES = {
    "FloatTensor": "float32", "DoubleTensor": "float64", "HalfTensor": "float16",
    "BFloat16Tensor": "bfloat16", "LongTensor": "int64", "IntTensor": "int32",
    "ShortTensor": "int16", "CharTensor": "int8", "ByteTensor": "uint8", "BoolTensor": "bool",
}  # fmt: skip
CUDA_TYPES = names("torch.cuda", " ".join(LEGACY_TYPES))
DEVICE_TYPES = word_set(
    "cpu cuda ipu xpu mkldnn opengl opencl ideep hip ve fpga maia xla lazy vulkan mps meta hpu "
    "mtia privateuseone npu mlu musa"
)

LOADERS = {"torch.load": 1, "torch.jit.load": 1, "torch.hub.load_state_dict_from_url": 2}
"""The position of `map_location`."""

JOIN_GROUP = "torch.distributed.init_process_group"
NEW_GROUP = "torch.distributed.new_group"
BARRIER = "torch.distributed.barrier"
MPI_RANK_CALLS = frozenset({"horovod.torch.rank", "mpi4py.MPI.COMM_WORLD.Get_rank"})
"""Their launchers do not set torchrun's variables."""
GLOBAL_RANK_CALLS = MPI_RANK_CALLS | {"torch.distributed.get_rank"}
LOCAL_RANK_CALLS = frozenset({"torch.distributed.get_node_local_rank", "horovod.torch.local_rank"})
OBJECT_COLLECTIVES = names(
    "torch.distributed",
    "all_gather_object gather_object scatter_object_list broadcast_object_list send_object_list "
    "recv_object_list",
)
SHARDED_CHECKPOINT_CALLS = names(
    "torch.distributed.checkpoint", "save load save_state_dict load_state_dict"
)
"""These agree on a plan through object collectives."""
TENSOR_COLLECTIVES = names(
    "torch.distributed",
    "all_reduce reduce broadcast all_gather all_gather_into_tensor gather scatter reduce_scatter "
    "reduce_scatter_tensor all_to_all all_to_all_single send recv isend irecv",
)
CPU_BACKENDS = frozenset({"gloo", "mpi", "ccl", "xla", "xccl", "hccl", "cncl", "mccl", "fake"})
DATA_PARALLEL = names("torch.nn", "DataParallel parallel.DataParallel")
REPLICATORS = DATA_PARALLEL | names(
    "torch.nn.parallel", "DistributedDataParallel distributed.DistributedDataParallel"
)
PARALLEL_KEYWORDS = {
    **dict.fromkeys(REPLICATORS, ("device_ids", "output_device")),
    BARRIER: ("device_ids",),
    JOIN_GROUP: ("device_id",),
    NEW_GROUP: ("device_id",),
    "torch.distributed.fsdp.FullyShardedDataParallel": ("device_id",),
}

VISIBLE_DEVICES = "CUDA_VISIBLE_DEVICES"
MASK_VARIABLES = frozenset({VISIBLE_DEVICES, "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"})
"""A build of torch for ROCm obeys all three."""
LOCAL_RANK_OF = {
    "RANK": "LOCAL_RANK",
    "SLURM_PROCID": "SLURM_LOCALID",
    "OMPI_COMM_WORLD_RANK": "OMPI_COMM_WORLD_LOCAL_RANK",
    "MV2_COMM_WORLD_RANK": "MV2_COMM_WORLD_LOCAL_RANK",
    "PMI_RANK": "MPI_LOCALRANKID",
}
"""For each launcher, its variable for the cluster-wide rank and for the rank on the node."""
