import torch


def edit(net, rows, device: str = "cuda"):
    kept = {name: each.detach().to(device).clone() for name, each in net.named_parameters()}
    return net(rows.cuda()), kept  # expect: GPU103 warning
