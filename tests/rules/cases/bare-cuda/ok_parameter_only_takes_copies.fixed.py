import torch

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def edit(net, rows, device: str = "cuda"):
    kept = {name: each.detach().to(device).clone() for name, each in net.named_parameters()}
    return net(rows.to(DEVICE)), kept  # expect: GPU103 warning unsafe
