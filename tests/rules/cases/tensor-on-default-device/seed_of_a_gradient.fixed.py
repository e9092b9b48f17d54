"""`grad_outputs` has to be where the outputs are."""

import torch


def penalty(critic, mixed):
    score = critic(mixed)
    ones = torch.ones(score.size(), device=score.device)  # expect: GPU501 warning safe
    (grad,) = torch.autograd.grad(score, mixed, grad_outputs=ones, create_graph=True)
    return (grad.norm(2, dim=1) - 1).pow(2).mean()
