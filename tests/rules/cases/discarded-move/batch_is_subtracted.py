import torch


def errors(net, loader, device):
    found = []
    for records in loader:
        records.to(device)  # expect: GPU503 error unsafe
        found.append((net(records) - records).mean())
    return torch.stack(found)
