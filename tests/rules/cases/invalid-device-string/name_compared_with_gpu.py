"""The variable holds one of torch's names, so the switch never acts."""

import torch


def pick(is_modest):
    kind = "cuda" if torch.cuda.is_available() else "cpu"
    if is_modest and kind == "gpu":  # expect: GPU404 error
        kind = "cpu"
    return torch.device(kind)
