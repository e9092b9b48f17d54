"""Rank 0 is left on the CPU."""

import torch


def place(model, local_rank=None):
    if local_rank is not None:  # expect: GPU204 error unsafe
        model = model.to(torch.device("cuda", local_rank))
    return model
