import torch


def to_array(rows: torch.Tensor):
    if rows.device != "cpu":  # expect: GPU203 error unsafe
        torch.cuda.synchronize(rows.device)
        rows = rows.cpu()
    return rows.numpy()
