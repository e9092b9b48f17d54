import torch


def settle(wanted: torch.device):
    device = torch.device("cpu")
    if wanted != "cpu":
        device = torch.device(wanted)
    return device
