"""Assigning the result also casts, so that is unsafe."""

import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def embed(net, image: torch.Tensor):
    image = image.float().to(device)  # expect: GPU503 error unsafe
    return net(image)
