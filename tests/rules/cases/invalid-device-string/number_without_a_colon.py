import torch


def place(net, gpu_id: int):
    return net.to(torch.device(f"cuda{gpu_id}"))  # expect: GPU404 error
