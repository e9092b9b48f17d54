"""Passing non_blocking names no GPU, so batches land on the current one, away from the model."""
import torch


@torch.no_grad()
def count_correct(net, loader, settings):
    where = torch.device("cuda", settings["gpu_id"])
    net.to(where).eval()
    hits = 0
    for pictures, answers in loader:
        pictures = pictures.to(where, non_blocking=True)  # expect: GPU102 error safe
        answers = answers.to(where, non_blocking=True)  # expect: GPU102 error safe
        hits += (net(pictures).argmax(1) == answers).sum().item()
    return hits
