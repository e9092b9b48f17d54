"""A distribution of plain numbers samples on the CPU."""

import torch.nn as nn

from torch.distributions import Normal


class VAE(nn.Module):
    def forward(self, mu, logvar):
        eps = Normal(0.0, 1.0).sample(mu.shape).to(mu.device)  # expect: GPU501 error safe
        return mu + eps * (0.5 * logvar).exp()
