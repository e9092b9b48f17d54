import torch


def step(net, rows: torch.Tensor):
    net(rows).sum().backward()
    if rows.device == "cuda":
        torch.cuda.empty_cache()
