"""What optimizers keep, which calls spread a model over devices, and which take a rank."""

from __future__ import annotations

import re
from typing import NamedTuple

from devlint.torch_api import cuda, names, word_set

OPTIMIZER_PACKAGE = "torch.optim."
OPTIMIZER_WORDS = word_set("optimizer optimiser optim opt")
BUILD_THEIR_STATE = names("torch.optim", "Adagrad adagrad.Adagrad")
"""The others make theirs at the first step, beside the weights."""
STATELESS_WITHOUT_MOMENTUM = names("torch.optim", "SGD sgd.SGD")
GIVE_WEIGHTS = word_set("parameters named_parameters")
MOVE_OPTIMIZER_STATE = word_set("prepare prepare_optimizer")
"""Accelerate's `AcceleratedOptimizer` moves the state that it finds."""

SAME_WEIGHTS = (
    cuda.REPLICATORS
    | {"torch.compile"}
    | names("peft", "get_peft_model PeftModel.from_pretrained prepare_model_for_kbit_training")
)
"""These wrap their first argument, which moves when they do."""
DISPATCHERS = {
    **dict.fromkeys(names("accelerate", "dispatch_model big_modeling.dispatch_model"), 1),
    **dict.fromkeys(
        names(
            "accelerate", "load_checkpoint_and_dispatch big_modeling.load_checkpoint_and_dispatch"
        ),
        2,
    ),
}
"""These place their first argument by the `device_map` at that position, and return it."""
SPREADING_MAPS = word_set("auto balanced balanced_low_0 sequential")
MAP_MAKERS = word_set("infer_auto_device_map")
UNDO_A_DISPATCH = word_set("reset_device_map remove_hook_from_module remove_hook_from_submodules")


class RankArguments(NamedTuple):
    rank: int | None
    size: int | None
    size_keyword: str = "world_size"


SAMPLERS = names("torch.utils.data", "DistributedSampler distributed.DistributedSampler")
TAKE_A_GLOBAL_RANK = {
    cuda.JOIN_GROUP: RankArguments(4, 3),
    "torch.distributed.rpc.init_rpc": RankArguments(2, 3),
    "deepspeed.init_distributed": RankArguments(None, None),
    **dict.fromkeys(SAMPLERS, RankArguments(2, 1, "num_replicas")),
}
WORLD_SIZE_CALLS = word_set(
    "torch.distributed.get_world_size horovod.torch.size mpi4py.MPI.COMM_WORLD.Get_size"
)
RANK_BESIDE = {
    "horovod.torch.size": "rank",
    "horovod.torch.local_rank": "rank",
    "mpi4py.MPI.COMM_WORLD.Get_size": "Get_rank",
}
"""The global rank's name in the same library, whose jobs need have no group of torch's."""
WORLD_SIZE_VARIABLES = word_set(
    "WORLD_SIZE SLURM_NTASKS SLURM_NPROCS OMPI_COMM_WORLD_SIZE MV2_COMM_WORLD_SIZE PMI_SIZE"
)
NODE_WORDS = word_set("node nodes nnodes machine machines hosts")
NODE_FLAGS = re.compile(r"(n|n_|num_)?(nodes|machines)|(node|machine)_rank")
THIS_HOST = ("localhost", "127.0.0.1", "[::1]")
