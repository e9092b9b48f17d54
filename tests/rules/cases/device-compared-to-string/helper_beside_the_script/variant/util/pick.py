import torch


def best():
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")
