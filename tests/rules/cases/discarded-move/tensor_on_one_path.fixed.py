"""What a mask multiplies on one path is a tensor on the other too."""

import torch


def collect(outputs, mask: torch.Tensor, is_masked, kept):
    rows = outputs["rows"]
    if is_masked:
        rows = rows * mask
    rows = rows.cpu()  # expect: GPU503 error unsafe
    kept.extend(rows)
