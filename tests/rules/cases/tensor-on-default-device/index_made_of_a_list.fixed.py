"""The test shows that the targets are no tensor here."""

import torch


def pick(scores: torch.Tensor, targets):
    if isinstance(targets, list):
        return scores.gather(1, torch.tensor(targets, device=scores.device).reshape(-1, 1))  # expect: GPU501 warning safe
    return scores.gather(1, targets.reshape(-1, 1))
