import torch


def require_gpu(rows):
    if not rows.is_cuda:
        raise RuntimeError("this exchange needs GPU tensors")


class Exchange(torch.nn.Module):
    def forward(self, rows: torch.Tensor):
        require_gpu(rows)
        with torch.cuda.device(rows.device):
            return rows * 2
