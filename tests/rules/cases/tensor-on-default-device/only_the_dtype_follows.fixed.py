"""The cast copies the input's dtype but not its device, so the bin centres stay on the CPU."""
import torch as th


def expected_depth(bin_logits, nearest, farthest):
    centres = th.linspace(nearest, farthest, bin_logits.size(-1), device=bin_logits.device)  # expect: GPU501 warning safe
    centres = centres.to(bin_logits.dtype)
    return (bin_logits.softmax(-1) * centres).sum(-1)
