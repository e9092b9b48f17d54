"""The helper borrows a GPU, and meets nothing of its caller's."""

import torch


def highest(scores):
    return torch.topk(scores.cuda(), 3).indices.tolist()  # expect: GPU103 warning unsafe
