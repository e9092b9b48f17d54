"""The count goes through NCCL from where it is."""

import torch


def seen(accelerator, batch):
    return accelerator.gather(torch.tensor([len(batch)])).sum().item()  # expect: GPU501 error unsafe
