"""The module follows its trainer's device, which may be the CPU."""

import torch
import torch.nn.functional as F

import pytorch_lightning as pl


class VAE(pl.LightningModule):
    def training_step(self, batch, idx):
        mu, logvar = self.encoder(batch)
        eps = torch.randn(mu.shape).to(logvar.device)  # expect: GPU104 error safe
        prior = torch.zeros(mu.shape, device=self.device)
        return F.mse_loss(mu + eps * logvar.exp(), prior)
