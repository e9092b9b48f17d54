import torch


def gather(parts: torch.Tensor, slots):
    totals = [torch.empty(0) for _ in range(3)]
    for slot in slots:
        if totals[slot].numel() == 0:
            totals[slot] = parts * slot
        else:
            totals[slot] += parts * slot
    return totals
