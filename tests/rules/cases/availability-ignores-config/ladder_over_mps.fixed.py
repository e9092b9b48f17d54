import torch


def place(net, use_gpu: bool):
    if torch.cuda.is_available() and use_gpu:  # expect: GPU201 error safe
        device = "cuda"
    elif hasattr(torch.backends, "mps") and torch.backends.mps.is_available():
        device = "mps"
    else:
        device = "cpu"
    return net.to(device)
