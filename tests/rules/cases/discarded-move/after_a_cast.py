"""Assigning the result also casts, so that is unsafe."""

import torch


def embed(net, image: torch.Tensor):
    image.float().cuda()  # expect: GPU503 error unsafe
    return net(image)
