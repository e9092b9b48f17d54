import torch


class Attend(torch.nn.Module):
    def forward(self, left, right: torch.Tensor):
        scale, score = 2, torch.tensor([0])
        if self.mode == "sum":
            score = self.add(left)
        elif self.mode == "product":
            score = self.multiply(left)
        if self.sharp:
            score = self.sharpen(score)
        return right * score * scale
