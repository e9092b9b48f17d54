"""The helper could follow its input, but only ever runs in the input pipeline."""

import torch


def weighted_area(masks):
    if masks.numel() == 0:
        return torch.zeros(0, device=masks.device)
    return (masks * torch.arange(masks.size(-1))).sum(-1)


class Shapes(torch.utils.data.Dataset):
    def __getitem__(self, number):
        return weighted_area(self.masks[number])
