"""What the names that people choose say about a value."""

from __future__ import annotations

import re
from enum import Enum
from functools import cache

from devlint.torch_api import word_set


class Meaning(Enum):
    """What a device option holds."""

    DEVICE = "a device"
    INDEX = "the number of a GPU"
    LIST = "several GPUs"
    COUNT = "how many GPUs"
    USE_GPU = "true for the GPU"
    USE_CPU = "true for the CPU"
    UNCLEAR = "a choice of device"


# In `CUDAPrefetcher` a word starts at the last capital, but not in `numGPUs`.
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_MEANINGS = {
    Meaning.DEVICE: r"((torch|target|compute|train|training|run|model|execution|inference)_)?device"
    r"|device_(name|str|string)",
    Meaning.INDEX: r"(gpu|cuda|device|gpu_device|cuda_device)_?(id|idx|index|no|number|ordinal)"
    r"|(cuda|gpu)_device|which_gpu|gpu_to_use",
    Meaning.LIST: r"(gpu|device|cuda)_?(ids|list|ranks|indices)|(cuda|gpu)_devices",
    Meaning.COUNT: r"(n|num|nb|number_of)_?gpus?(_per_\w+)?|gpu_count",
    Meaning.USE_GPU: r"(use|using|enable|with|on|allow|run_on|train_on)_?"
    r"(cuda|gpus?|accel|accelerator)|cuda|(gpu|cuda)_(mode|enabled)",
    Meaning.USE_CPU: r"(no|disable|without)_?(cuda|gpus?|accel|accelerator)"
    r"|((use|force|only|on|run_on)_?)?cpu|cpu_(only|mode)",
    Meaning.UNCLEAR: r"gpus?|gpu_num",
}


@cache
def snake(name: str) -> str:
    return _WORD_START.sub("_", name.strip("-_")).replace("-", "_").lower()


@cache
def words(name: str) -> frozenset[str]:
    return frozenset(re.split(r"[^a-z0-9]+", snake(name)))


@cache
def meaning_of(name: str) -> Meaning | None:
    plain = snake(name)
    return next((m for m, pattern in _MEANINGS.items() if re.fullmatch(pattern, plain)), None)


LOCAL_RANK_NAMES = word_set(
    "local_rank localrank local_process_index local_gpu local_id node_local_rank"
)
GLOBAL_RANK_NAMES = word_set("global_rank world_rank process_index")
RANK_NAMES = LOCAL_RANK_NAMES | GLOBAL_RANK_NAMES | {"rank"}
ANY_COUNT_WORDS = word_set(
    "all every auto automatic automatically detect available limit unlimited"
)
"""With one of these in its help, a count of 0 GPUs need not mean the CPU."""
INDEX_WORDS = word_set("id index which ordinal")
DEVICE_WORDS = word_set("device devices dev gpu gpus cuda rank")
PERIPHERAL_WORDS = word_set("serial uart usb bluetooth camera webcam microphone joystick")
"""The `device` in a section with such a name is none of torch's."""
DTYPE_WORDS = word_set("dtype dtypes type precision")
CONFIG_WORDS = word_set(
    "args arg opt opts option options cfg conf config configs configuration settings hparams "
    "hps flags params defaults"
)
CONFIG_PARAMETERS = word_set("config cfg conf configuration settings")

GPU_WORDS = word_set("cuda gpu gpus ngpu ngpus nccl cudnn cublas nvidia rocm hip accelerator accel")
GPU_FEATURE_WORDS = GPU_WORDS | word_set(
    "fp16 half amp apex fused triton flash xformers deepspeed fsdp megatron bnb bitsandbytes "
    "tensorrt trt tpu xla xpu mps npu offload pin pinned stream graph graphs nvtx"
)
DISTRIBUTED_WORDS = word_set("distributed dist ddp world backend parallel multiprocessing launcher")
RANK_WORDS = word_set("rank master leader primary")

NETWORK_WORDS = word_set("model models net network module encoder decoder generator policy self")
CRITERION_WORDS = word_set("criterion criterions criteria crit")
SCALAR_WORDS = word_set(
    "t n time step steps timestep epoch len length size scale alpha sigma lr dim axis"
)
NODE_RANK_NAMES = word_set("node_rank machine_rank")

DISTRIBUTED_SWITCH = re.compile(r"_?((is|use)_)?(distributed|ddp)")
PARKING_WORDS = word_set("offload storage store cache gather output map meta data")
"""A device or a switch with such a word says where values wait, and not where the work is."""
INITIALISERS = word_set(
    "__init__ __post_init__ reset_parameters _init_weights _load_from_state_dict"
)
"""The methods that torch or a framework calls while a module is built or loaded."""
