"""Libraries that steer the device for their user, and ways to start threads and processes."""

from __future__ import annotations

import re

from devlint.analysis.tables import names, word_set

PINNING_CALLS = frozenset(
    {
        "torch.distributed.device_mesh.init_device_mesh",
        "torch.distributed.init_device_mesh",
        "accelerate.Accelerator",
        "accelerate.PartialState",
        "accelerate.state.PartialState",
        "accelerate.state.AcceleratorState",
        "deepspeed.initialize",
        "deepspeed.init_distributed",
        "deepspeed.init_inference",
        "transformers.Trainer",
        "transformers.TrainingArguments",
        "ray.remote",
        "ray.train.torch.TorchTrainer",
        "ray.train.torch.get_device",
        "ray.train.torch.prepare_model",
        "detectron2.engine.launch",
        "ignite.distributed.Parallel",
        "ignite.distributed.initialize",
        *(
            f"{package}.{member}"
            for package in (
                "lightning",
                "lightning.pytorch",
                "lightning.fabric",
                "pytorch_lightning",
            )
            for member in ("Trainer", "Fabric")
        ),
    }
)
PINNING_BASES = frozenset({"LightningModule", "Brain"})
"""Classes whose methods run only after their framework has pinned."""
PINNING_NAME = re.compile(
    r"_*(set_device(_index)?|select_device|(init|initialize|setup)_(dist|distributed|ddp)\w*"
    r"|(dist|distributed|ddp)_(init|setup)\w*|initialize_megatron|launch_from_\w+)"
)
"""Callables whose source is out of sight, and which by their name may pin."""

STEERING_WORDS = (
    "set_device", "cuda.device(", "device_index(", "VISIBLE_DEVICES", "Accelerator(",
    "PartialState(", "AcceleratorState(", "deepspeed.init", "Trainer(", "Fabric(",
    "init_device_mesh", "ray.remote", "launch(", "select_device", "init_dist", "_distributed(",
    "ddp_setup", "setup_ddp", "init_ddp", "dist_init", "distributed_init", "setup_dist",
    "dist.init(", "init_process", "initialize_megatron", "call_main(",
)  # fmt: skip
"""What a body has in its text if it pins or masks, itself or through a usual helper."""

RANK_SPAWNERS = names("torch.multiprocessing", "spawn start_processes spawn.spawn")
"""These call their first argument with the process's index on the node."""
THREADS = frozenset({"threading.Thread"})
THREAD_POOLS = frozenset(
    {"concurrent.futures.ThreadPoolExecutor", "multiprocessing.pool.ThreadPool"}
)
PROCESS_MODULES = ("multiprocessing", "torch.multiprocessing")
PROCESS_POOL = "concurrent.futures.ProcessPoolExecutor"
POOL_METHODS = word_set(
    "map map_async imap imap_unordered starmap starmap_async apply apply_async submit"
)
DATA_LOADERS = names("torch.utils.data", "DataLoader dataloader.DataLoader")
LAUNCHES = re.compile(
    r"subprocess\..*|os\.(system|popen|exec\w+|spawn\w+)|(torch\.)?multiprocessing\..*"
    r"|concurrent\.futures\.ProcessPoolExecutor|ray\.init|torch\.distributed\.(run|launcher)\..*"
)
"""Calls that start processes, which read the environment anew."""

OPTIONAL_IMPORTS = {"try_import_torch": ("torch", "torch.nn")}
"""Helpers that return these modules, or None where they are missing."""
PASSED_ON = re.compile(
    r"torch|th|nn|F|dist|cuda|mp|optim|np|os|DDP|\w*Tensor|Variable|Parameter|set_device"
)
"""The outside names that projects import from a module of their own."""
HOST_LIBRARIES = frozenset(
    {"cv2", "PIL", "skimage", "scipy", "librosa", "matplotlib", "sklearn", "pandas"}
)
"""Libraries that work on host memory."""
