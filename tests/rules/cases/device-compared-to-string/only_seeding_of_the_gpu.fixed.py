import torch


def prepare(seed):
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if device.type == "cuda":  # expect: GPU203 error unsafe
        torch.cuda.manual_seed_all(seed)
    return device
