import torch


class Labels(torch.nn.Module):
    def forward(self, rows: torch.Tensor, labels):
        if isinstance(labels[0], int):
            parts = [torch.tensor([label]) for label in labels]
        else:
            parts = [rows[label].squeeze() for label in labels]
        return torch.stack(parts)
