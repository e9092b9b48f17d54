import torch


class Packed(torch.nn.Linear):
    @classmethod
    def copy_of(cls, layer, device):
        made = cls(4, 4)
        made.scale = layer.weight.abs().max()
        made.to(device)
        made.half()
        return made
