import torch

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
IS_RECENT = torch.cuda.get_device_capability() >= (8, 0)  # expect: GPU104 error


def place(net):
    return net.to(DEVICE)
