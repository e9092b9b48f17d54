"""The helper is not told the caller's device, so its CPU default clashes with GPU scores."""
import torch


def discount_curve(steps, fade, device="cpu"):
    return fade ** torch.arange(steps, device=device)


def discounted_return(rewards, fade, device):
    rewards = torch.as_tensor(rewards, device=device)
    curve = discount_curve(len(rewards), fade, device=device)  # expect: GPU105 error safe
    return (rewards * curve).sum()
