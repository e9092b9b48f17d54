"""No device is called that, so `.type` would not help."""

import torch


def precision(rows: torch.Tensor):
    return torch.float16 if rows.device == "gpu" else torch.float32  # expect: GPU203 error
