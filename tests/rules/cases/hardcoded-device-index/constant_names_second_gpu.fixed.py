"""The script dies with an invalid ordinal on any machine that has a single GPU."""
import torch
from torch import nn

LATENT = 64
TARGET = "cuda:1"  # expect: GPU101 warning


def draw_samples(count):
    decoder = nn.Sequential(nn.Linear(LATENT, 784), nn.Sigmoid())
    torch.cuda.set_device(TARGET)
    decoder.to(TARGET)  # expect: GPU301 warning unsafe
    codes = torch.randn(count, LATENT, device=TARGET)
    with torch.no_grad():
        return decoder(codes).cpu()


if __name__ == "__main__":
    print(draw_samples(8).shape)
