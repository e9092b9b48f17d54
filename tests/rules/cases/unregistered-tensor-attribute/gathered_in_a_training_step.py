"""The index comes from a Lightning step, on the device of the module."""

import torch
import pytorch_lightning as pl


class DDPM(pl.LightningModule):
    def __init__(self):
        super().__init__()
        betas = torch.linspace(1e-4, 0.02, 1000)
        self.bar = torch.cumprod(1 - betas, 0)  # expect: GPU505 error unsafe

    def q_sample(self, x, t):
        return self.bar.gather(0, t).view(-1, 1).sqrt() * x

    def training_step(self, batch, i):
        return self.q_sample(batch, torch.randint(1000, (len(batch),), device=self.device)).mean()
