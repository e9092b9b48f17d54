import torch


class Attend(torch.nn.Module):
    def forward(self, left: torch.Tensor, right: torch.Tensor):
        scale, score = 2, torch.tensor([0])
        if self.mode == "sum":
            score = left + scale
        elif self.mode == "product":
            score = left * scale
        if self.mode == "sum":
            return right * score
        return right * score.view(-1, 1)
