"""Libraries that steer the device for their user, and ways to start threads and processes."""

from __future__ import annotations

import re

from devlint.torch_api import names, word_set
from devlint.torch_api.signatures import libraries

ACCELERATOR = "accelerate.Accelerator"
PINNING_CALLS = frozenset(
    {
        "torch.distributed.device_mesh.init_device_mesh",
        "torch.distributed.init_device_mesh",
        ACCELERATOR,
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
            for member in ("Trainer", "trainer.Trainer", "trainer.trainer.Trainer", "Fabric")
        ),
    }
)
PINNING_BASES = frozenset({"LightningModule", "Brain"})
"""Classes whose methods run only after their framework has pinned."""
AUTOGRAD_FUNCTIONS = names("torch.autograd", "Function function.Function")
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
DATASET_VIEWS = names("torch.utils.data", "Subset random_split")
"""These give parts of the dataset that is their first argument."""
NETWORK_BUILDERS = re.compile(
    r"torchvision\.models\.(\w+\.)?(?!get_|list_)[a-z]\w+|timm\.(models\.)?create_model"
    r"|transformers\.\w*(Model|For[A-Z])\w*\.from_pretrained"
    r"|torchaudio\.transforms\.(Spectrogram|MelSpectrogram|MFCC|MelScale)"
)
"""Calls that give a module with weights on the CPU, which does not move its input."""
PLACING_KEYWORDS = word_set("device device_map load_in_4bit load_in_8bit quantization_config")
"""With one of these, such a call places the module itself."""
ARRAY_LIBRARIES = word_set("scipy skimage cv2")
"""Their functions take a NumPy array first, so a tensor that they are given is on the CPU."""
OTHER_TENSOR_LIBRARIES = word_set("tensorflow tf keras paddle")
"""The `numpy()` of their tensors copies from any device."""
READS_ARRAYS = {
    name: positions
    for name, (first, *_) in libraries.FUNCTIONS.items()
    if (positions := tuple(at for at, each in enumerate(first.parameters) if each.needs))
}
"""The positions of the arguments that a call converts to NumPy arrays."""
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
CUDA_EXTENSION = "torch.utils.cpp_extension.CUDAExtension"
COMPILES_EXTENSION = "torch.utils.cpp_extension.load"
CUDA_ONLY_LIBRARIES = word_set(
    "tinycudann diff_gaussian_rasterization simple_knn pointnet2_ops knn_cuda nvdiffrast "
    "flash_attn selective_scan_cuda causal_conv1d_cuda awq_inference_engine"
)
"""Compiled libraries whose operations have no CPU version."""
IN_PLACE_BATCH_LIBRARIES = ("torch_geometric",)
"""Their loaders give objects whose `to` works in place."""
CAPTURE_LIBRARIES = ("cv2.", "sounddevice.", "pyaudio.", "serial.")
"""Their devices are cameras, microphones and ports."""
BENCHMARK_HARNESSES = frozenset({"triton.testing.perf_report"})
INERT_DECORATORS = word_set(
    "staticmethod classmethod property cached_property abstractmethod dataclass no_grad "
    "inference_mode enable_grad autocast"
)
"""These hand what they decorate to no one."""
SAVING_CALLS = ("torch.save(", "th.save(", "save_checkpoint(", "save_model(", "save_network(")
"""What a file that writes checkpoints has in its text."""
SETTINGS_READERS = ("yaml.", "toml.", "tomllib.", "omegaconf.")
WAYS_TO_A_GPU = (
    "cuda", "gpu", "GPU", "-device", "device_map", "accelerat", "Trainer",
    "lightning", "deepspeed", "fastai", "skorch", "DataParallel",
)  # fmt: skip
"""An application with none of these in its text keeps everything on the CPU."""

LIGHTNING_TRAINERS = frozenset(
    f"{package}.Trainer" for package in ("lightning", "lightning.pytorch", "pytorch_lightning")
)
EXPECTS_AN_ERROR = re.compile(r"raises|assertRaises\w*")
CATCHING_CONTEXTS = re.compile(rf"suppress|{EXPECTS_AN_ERROR.pattern}")
ONLY_LOOKS = re.compile(
    r"torch\.(?!.*(DataParallel|fsdp|quantiz)).*|torch\..*\.DistributedDataParallel|logging\..*"
    r"|print|len|isinstance|hasattr|type|str|repr|id|zip|enumerate|copy\.deepcopy"
)
"""Calls that leave a module where it is."""
ONLY_READS_AN_ARRAY = re.compile(
    r"print|numpy\.(save\w*|testing\..*)|(matplotlib|logging|pickle|json|soundfile|imageio)\..*"
    r"|cv2\.im(write|show)|(.*\.)?(append|extend|update|write|save|log|info|debug|add_\w+)"
    r"|(.*\.)?(plot|imshow|scatter|hist|bar|tofile)"
)
"""Calls that are statements of their own, and still leave the arrays that they get as they are."""
FX_TRACERS = ("symbolic_trace", "prepare_fx", "prepare_qat_fx", "create_feature_extractor")
"""These keep each constant tensor of a `forward` under a key of its own."""
