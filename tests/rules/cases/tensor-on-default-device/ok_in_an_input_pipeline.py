"""An object that goes into `Compose` works on the CPU."""

import torch

from torchvision import transforms


class AddNoise:
    def __call__(self, img):
        return img + torch.randn(img.size()) * 0.1


pipeline = transforms.Compose([transforms.ToTensor(), AddNoise()])
