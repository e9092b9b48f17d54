import torch


def send(fields, target):
    for key in fields:
        if isinstance(fields[key], torch.Tensor):
            fields[key] = fields[key].to(target)
    return fields


def lines(net, rows, device):
    found = net.to(device)(rows.to(device))
    found = send(found, "cpu")
    return found["lines"].numpy()
