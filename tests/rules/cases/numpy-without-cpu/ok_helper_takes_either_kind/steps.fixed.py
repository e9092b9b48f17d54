import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def prepared(labels, kind):
    return torch.zeros(3, device=device) if kind else labels  # expect: GPU103 warning unsafe
