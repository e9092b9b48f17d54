"""On a GPU the moved value is not a leaf, so the optimizer refuses it with a ValueError."""
import torch as th


def fit_temperature(logits, answers, device):
    heat = th.nn.Parameter(th.ones(1).to(device))  # expect: GPU507 error unsafe
    adam = th.optim.Adam([heat], lr=0.01)
    logits, answers = logits.to(device), answers.to(device)
    for _ in range(100):
        adam.zero_grad()
        th.nn.functional.cross_entropy(logits / heat, answers).backward()
        adam.step()
    return heat.detach()
