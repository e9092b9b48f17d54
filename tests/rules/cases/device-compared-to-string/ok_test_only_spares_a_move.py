import torch


def on_host(rows: torch.Tensor, scores):
    if rows.device != "cpu":
        rows = rows.to("cpu")
        scores = [each.to("cpu") for each in scores]
    return rows, scores
