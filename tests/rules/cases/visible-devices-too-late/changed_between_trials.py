"""Only the first trial's mask counts; the second trial runs on the same physical GPU."""
from os import environ

import torch


def compare_cards(first, second):
    environ["CUDA_VISIBLE_DEVICES"] = str(first)
    before = torch.rand(4096, 4096, device="cuda").sum().item()

    environ["CUDA_VISIBLE_DEVICES"] = str(second)  # expect: GPU401 error
    after = torch.rand(4096, 4096, device="cuda").sum().item()
    return before, after
