"""These constructors only make CPU tensors."""

import torch


def counts(lengths, device):
    kept = torch.LongTensor(lengths, device="cpu")
    return kept, torch.LongTensor(lengths, device=device)  # expect: GPU404 error
