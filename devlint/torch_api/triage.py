"""The words without which code has no finding of its own, so that it need not be parsed."""

from __future__ import annotations

import re
from collections.abc import Iterable

from devlint.torch_api import cuda, frameworks, tensors
from devlint.torch_api.signatures import FUNCTIONS, METHODS

IN_A_FILE = re.compile(r"torch|cuda|CUDA|gpu|GPU|device|\.to\(|\.cpu\(|\.numpy\(|\bnn\b")


def _calls(names: Iterable[str]) -> str:
    return rf"(?:{'|'.join(sorted({name.rpartition('.')[2] for name in names}))})\("


def _needing(place: str) -> list[str]:
    table = {**FUNCTIONS, **METHODS}.items()
    return [
        name for name, found in table if any(p.needs == place for s in found for p in s.parameters)
    ]


_FACTORY = _calls(tensors.FACTORIES | tensors.HOST_FACTORIES)
_ARGUMENTS = r"(?:[^()]|\((?:[^()]|\([^()]*\))*\))*?"
_A_TENSORS_DEVICE = r"[\w.\[\]]*(?<!self)(?<!args)\.device\s*[,)]"
IN_A_FUNCTION = "|".join(
    (
        r"cuda|CUDA|[gG][pP][uU]|accelerator|rank|RANK|Loader|loader|return_tensors|Parallel|Process|Pool",
        r"""\.cpu\(|["']cpu|\.sample\(""",
        r"(?s:def forward\(.*\bnn\.[A-Z]\w+\()",
        # A move or a device, unless it is seen only to follow a tensor.
        rf"\.to\((?!{_A_TENSORS_DEVICE}|(?:dtype|torch\.(?!device))|[\w.]*dtype\))|[\n;:]\s*[\w.\[\]()]+\.to\(",
        rf"(?<![.])[dD]evice(?!\s*=\s*{_A_TENSORS_DEVICE})|DEVICE|(?:self|args|torch)\.device",
        r"\.device\s*(?:[=!]=|(?:not )?in\b|\.index)|is_available|Parameter\(.*\.to\(|\.start\(",
        r"Tensor\(.*device",
        # A factory, unless it is seen to be given a device or to become a parameter.
        rf"\.(?<!Parameter\(torch\.){_FACTORY}(?!{_ARGUMENTS}device\s*=)",
        r"(?:np|numpy|plt|pyplot|metrics|ax\w*)[.\[]|\.numpy\(",
        r"_(?:score|error|matrix|report|curve)\(",
        _calls(
            (
                "save",
                *_needing("cpu"),
                *cuda.LOADERS,
                cuda.JOIN_GROUP,
                cuda.BARRIER,
                *frameworks.RANK_SPAWNERS,
            )
        ),
    )
)
