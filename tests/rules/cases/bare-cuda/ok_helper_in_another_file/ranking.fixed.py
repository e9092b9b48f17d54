"""The helper borrows a GPU, and meets nothing of its caller's."""

import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def highest(scores):
    return torch.topk(scores.to(device), 3).indices.tolist()  # expect: GPU103 warning unsafe
