"""The words without which code has no finding of its own, so that it need not be parsed."""

from __future__ import annotations

from collections.abc import Iterable

from devlint.torch_api import cuda, frameworks, tensors
from devlint.torch_api.signatures import FUNCTIONS, METHODS

IN_A_FILE = r"torch|cuda|CUDA|gpu|GPU|device|\.to\(|\.cpu\(|\.numpy\(|\bnn\b"


def _calls(names: Iterable[str]) -> str:
    return rf"(?:{'|'.join(sorted({name.rpartition('.')[2] for name in names}))})\("


def _needing(place: str) -> list[str]:
    table = {**FUNCTIONS, **METHODS}.items()
    return [
        name for name, found in table if any(p.needs == place for s in found for p in s.parameters)
    ]


def _words(names: Iterable[str]) -> list[str]:
    return sorted({rf"{name.rpartition('.')[2]}\(" for name in names})


_FACTORY = _calls(tensors.FACTORIES | tensors.HOST_FACTORIES)
_ARGUMENTS = r"(?:[^()]|\((?:[^()]|\([^()]*\))*\))*?"
_A_TENSORS_DEVICE = r"[\w.\[\]]*(?<!self)(?<!args)\.device\s*[,)]"
_A_DTYPE = r"dtype|torch\.(?!device)|[\w.]*dtype\)"
# Each begins with a literal, which makes the search much quicker.
_IN_A_FUNCTION = (
    r"cuda|CUDA|gpu|Gpu|GPU|accelerator|is_available",
    r"rank(?<!lora_rank)(?<!lowrank)|RANK|Parallel|Loader|loader",
    r"Process(?![a-z])|Pool(?![a-z]|\dd)|\.start\(",
    r"""\.cpu\(|"cpu|'cpu|\.sample\(""",
    r"return_tensors *=(?! *(?:return_tensors\b|None\b))",
    r"def forward\((?s:(?!def forward\().)*?\bnn\.[A-Z]\w+\(",
    # A move or a device, unless it is seen only to follow a tensor.
    rf"\.to\((?!\s*(?:(?:device=)?{_A_TENSORS_DEVICE}|{_A_DTYPE}))",
    r"[\n;:]\s*[\w.\[\]()]+\.to\(",
    rf"device(?<!\.device)(?!\s*=\s*{_A_TENSORS_DEVICE})|Device|DEVICE",
    r"self\.device|args\.device|torch\.device|\.device\s*(?:[=!]=|(?:not )?in\b|\.index)",
    r"Parameter\(.*\.to\(|Tensor\(.*device",
    # A factory, unless it is seen to be given a device or to become a parameter.
    rf"\.(?<!Parameter\(torch\.){_FACTORY}(?!{_ARGUMENTS}device\s*=)",
    # What may convert a tensor to an array.
    r"np\.(?!ndarray\b)|numpy[.(](?!ndarray\b)|plt\.|pyplot\.|metrics[.\[]|ax(?<![^\W_]ax)\w*[.\[]",
    r"_(?:score|error|matrix|report|curve)\(",
    r"load\((?<!json\.load\()|save\(",
    *_words(
        {*_needing("cpu"), *cuda.LOADERS, cuda.JOIN_GROUP, cuda.BARRIER, *frameworks.RANK_SPAWNERS}
        - {name for name in cuda.LOADERS if name.endswith(".load")}
    ),
)
IN_A_FUNCTION = "|".join(_IN_A_FUNCTION)
