"""Assignment at tensor indices does not copy across devices, as assignment to a slice does."""

import torch


def relabel(keep: torch.Tensor, count):
    new = torch.zeros(count, dtype=torch.long, device=keep.device)
    new[:2] = torch.arange(2)
    new[keep] = torch.arange(keep.size(0), device=new.device)  # expect: GPU501 error safe
    places = torch.zeros(count, dtype=torch.long, device=keep.device)  # expect: GPU501 error safe
    places[keep] = keep.flatten()
    largest = torch.zeros(count, dtype=torch.long)
    largest[keep] = keep.max()
    return new, places, largest
