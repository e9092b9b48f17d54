"""The check accepts gradients on any GPU, but the scratch vector is made on the current one."""
import torch


def gradient_energy(weights):
    slopes = [weight.grad for weight in weights if weight.grad is not None]
    if slopes[0].device.type != "cuda":
        raise ValueError("only GPU gradients are supported")
    energy = torch.zeros(1, dtype=torch.float32, device="cuda")  # expect: GPU102 error
    for slope in slopes:
        energy += slope.float().square().sum()
    return energy
