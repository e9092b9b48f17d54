import torch


def place(net, use_gpu: bool):
    if not use_gpu:
        device = "cpu"
    elif torch.backends.mps.is_available():
        device = "mps"
    elif torch.cuda.is_available():
        device = "cuda"
    else:
        device = "cpu"
    return net.to(device)
