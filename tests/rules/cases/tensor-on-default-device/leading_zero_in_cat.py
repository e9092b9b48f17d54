"""The leading zero is on the CPU, so joining it to sizes held on a GPU raises."""
import torch


def segment_starts(sizes: torch.Tensor) -> torch.Tensor:
    ends = sizes.cumsum(0)
    origin = torch.zeros(1, dtype=ends.dtype)  # expect: GPU501 warning safe
    return torch.cat([origin, ends[:-1]])
