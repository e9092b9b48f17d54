"""A sampler that is a module, and has no `forward`, works in the loader."""

import torch


class NegativeSampler(torch.nn.Module):
    def corrupt(self, batch: torch.Tensor):
        return batch + torch.arange(batch.size(-1))
