"""The demo has a CPU path, but only the trainer, which has none, runs `forward`."""

from torch import nn


class Builder(nn.Module):
    def track(self, image):
        return image

    def forward(self, batch):
        return batch["template"].cuda()
