"""Libraries that steer the device for their user, and ways to start threads and processes."""

from __future__ import annotations

import re

from devlint.torch_api import names, word_set

ACCELERATOR = "accelerate.Accelerator"
_TRL_METHODS = word_set("SFT DPO GRPO RLOO KTO Reward ORPO CPO GKD Distillation")
_LIGHTNING = ("lightning.pytorch", "pytorch_lightning")
_FABRIC = ("lightning.fabric", "lightning_fabric")


def _in_trl(kind: str) -> frozenset[str]:
    """TRL moves its methods between the top of the package and `experimental`."""
    return frozenset(
        f"{module}.{method}{kind}"
        for method in _TRL_METHODS
        for module in (
            "trl",
            "trl.trainer",
            f"trl.trainer.{method.lower()}_{kind.lower()}",
            f"trl.experimental.{method.lower()}",
        )
    )


# `TrainingArguments.__post_init__` reads `self.device`, and so runs `_setup_devices`.
_TRAINING_ARGUMENTS = (
    names("transformers", "TrainingArguments training_args.TrainingArguments")
    | names(
        "transformers", "Seq2SeqTrainingArguments training_args_seq2seq.Seq2SeqTrainingArguments"
    )
    | names(
        "sentence_transformers",
        "SentenceTransformerTrainingArguments CrossEncoderTrainingArguments "
        "SparseEncoderTrainingArguments training_args.SentenceTransformerTrainingArguments",
    )
    | _in_trl("Config")
)
# `PartialState.set_device`, which `Accelerator.__init__` reaches through `AcceleratorState`.
_ACCELERATE = names(
    "accelerate",
    "Accelerator accelerator.Accelerator PartialState state.PartialState state.AcceleratorState",
)
# `Strategy.setup_environment`. Only `Fabric.launch` or the `fabric` command gets there.
_FABRICS = frozenset(
    {"lightning.Fabric", *(f"{p}.{name}" for p in _FABRIC for name in ("Fabric", "fabric.Fabric"))}
)
PINNING_CLASSES = (
    _TRAINING_ARGUMENTS
    | _ACCELERATE
    | _FABRICS
    # `Trainer.create_accelerator_and_postprocess`.
    | names("transformers", "Trainer trainer.Trainer Seq2SeqTrainer trainer_seq2seq.Seq2SeqTrainer")
    | names(
        "sentence_transformers",
        "SentenceTransformerTrainer CrossEncoderTrainer SparseEncoderTrainer",
    )
    | _in_trl("Trainer")
    # `Strategy.setup_environment`. Only `fit`, `validate`, `test` and `predict` get there.
    | {"lightning.Trainer"}
    | {
        f"{package}.{name}"
        for package in _LIGHTNING
        for name in ("Trainer", "trainer.Trainer", "trainer.trainer.Trainer", "cli.LightningCLI")
    }
    # `Brain.__init__`.
    | names("speechbrain", "Brain core.Brain")
)
"""Building one of these, or of a subclass, makes the process's GPU current before its work."""
DATACLASS_PARSERS = names("transformers", "HfArgumentParser hf_argparser.HfArgumentParser") | {
    "trl.TrlParser"
}
"""These build the dataclasses that they are given, and so pin if one is in PINNING_CLASSES."""
PINS_UNLESS_STARTED = names(
    "torch.distributed",
    "DeviceMesh init_device_mesh device_mesh.DeviceMesh device_mesh.init_device_mesh "
    "tensor.DeviceMesh tensor.init_device_mesh _tensor.DeviceMesh _tensor.init_device_mesh "
    "fsdp.fully_shard _composable.fsdp.fully_shard",
)
"""`DeviceMesh._setup_world_group_and_device` pins only while `torch.cuda.is_initialized()` is
false, and `fully_shard` builds a mesh if it is given none. A tensor on a GPU, or a call in
`cuda.NEEDS_GPU` or to `is_bf16_supported`, makes that true. `is_available`, `device_count`,
`manual_seed` and `empty_cache` do not."""
PINNING_CALLS = (
    PINNING_CLASSES
    | DATACLASS_PARSERS
    | PINS_UNLESS_STARTED
    # `DeepSpeedEngine._set_distributed_vars`, and `InferenceEngine._create_model_parallel_group`
    # if the model is split. `init_distributed` only joins the group.
    | names("deepspeed", "initialize init_inference")
    # `prepare_model`, and `TorchConfigContextManager` around the only code that may call
    # `get_device`. A remote task with GPUs sees only its own.
    | names(
        "ray", "remote train.torch.TorchTrainer train.torch.get_device train.torch.prepare_model"
    )
    # `_distributed_worker`.
    | {"detectron2.engine.launch"}
    # `_NativeDistModel._create_from_backend`.
    | names("ignite.distributed", "Parallel initialize")
    # `_init_dist_pytorch` and its like for the other launchers.
    | {"mmengine.dist.init_dist"}
    # `ddp_init_group`, for NCCL.
    | {"speechbrain.utils.distributed.ddp_init_group"}
)
PINNING_BASES = frozenset({"LightningModule", "Brain"})
"""Classes whose methods run only after their framework has pinned. A `LightningModule`'s
constructor is the exception: it runs before `Trainer.fit`."""
KEEPS_A_DEVICE = frozenset(
    {
        "LightningModule",  # `_DeviceDtypeModuleMixin.device`, which follows each move.
        "PreTrainedModel",  # `ModuleUtilsMixin.device`: that of the first parameter.
        "ModelMixin",  # `get_parameter_device` in diffusers.
        "DiffusionPipeline",  # That of its components.
        "SentenceTransformer",  # That of its first tensor.
        "Metric",  # `Metric._apply` in torchmetrics. Ignite's and Keras's have none.
        "Brain",  # `Brain.__init__` in SpeechBrain stores a string,
        "Pretrained",  # and so does `Pretrained.__init__`.
    }
)
"""The last names of bases that give an instance a `device`, once its constructor has run."""
HOLDS_A_DEVICE = _ACCELERATE | _FABRICS | _TRAINING_ARGUMENTS
"""The `device` of what these build is the process's own: `PartialState.device`, or
`Strategy.root_device`."""
AUTOGRAD_FUNCTIONS = names("torch.autograd", "Function function.Function")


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
IN_PLACE_BATCH_LIBRARIES = ("torch_geometric",)
"""Their loaders give objects whose `to` works in place."""
CAPTURE_LIBRARIES = ("cv2.", "sounddevice.", "pyaudio.", "serial.")
"""Their devices are cameras, microphones and ports."""
INERT_DECORATORS = word_set(
    "staticmethod classmethod property cached_property abstractmethod dataclass no_grad "
    "inference_mode enable_grad autocast"
)
"""These hand what they decorate to no one."""

EXPECTS_AN_ERROR = re.compile(r"raises|assertRaises\w*")
CATCHING_CONTEXTS = re.compile(rf"suppress|{EXPECTS_AN_ERROR.pattern}")
ONLY_LOOKS = re.compile(
    r"torch\.(?!.*(DataParallel|fsdp|quantiz)).*|torch\..*\.DistributedDataParallel|logging\..*"
    r"|print|len|isinstance|hasattr|type|str|repr|id|zip|enumerate|copy\.deepcopy"
)
"""Calls that leave a module where it is."""
ARRAY_VIEWS = word_set("T flat real imag reshape ravel squeeze swapaxes transpose view")
ONLY_READS_AN_ARRAY = re.compile(
    r"print|numpy\.(save\w*|testing\..*)|(matplotlib|logging|pickle|json|soundfile|imageio)\..*"
    r"|cv2\.im(write|show)|(.*\.)?(append|extend|update|write|save|log|info|debug|add_\w+)"
    r"|(.*\.)?(plot|imshow|scatter|hist|bar|tofile)"
)
"""Calls that are statements of their own, and still leave the arrays that they get as they are."""
FX_TRACERS = ("symbolic_trace", "prepare_fx", "prepare_qat_fx", "create_feature_extractor")
"""These keep each constant tensor of a `forward` under a key of its own."""
