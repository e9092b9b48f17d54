"""Parking weights on the CPU is no CPU path."""

import torch


def build(layer, cpu_offload):
    layer.to_empty(device="cpu" if cpu_offload else "cuda")  # expect: GPU103 warning
    return torch.cuda.Stream()
