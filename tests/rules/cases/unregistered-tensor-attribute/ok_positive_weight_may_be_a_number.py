import torch
import torch.nn.functional as F


class Masks(torch.nn.Module):
    def __init__(self, settings):
        super().__init__()
        self.boost = torch.tensor(settings.boost)

    def forward(self, logits: torch.Tensor, masks: torch.Tensor):
        return F.binary_cross_entropy_with_logits(logits, masks, pos_weight=self.boost)
