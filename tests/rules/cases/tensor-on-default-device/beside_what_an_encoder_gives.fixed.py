import torch


def with_prefix(net, rows, device):
    net.to(device)
    memory = net.encode(rows.to(device))
    prefix = torch.zeros(len(rows), 1, device=device)  # expect: GPU501 error safe
    return torch.cat([prefix, memory], dim=1)
