"""The caller copies back whenever it used the GPU."""

import torch


def picture(image):
    return image.numpy()


def show(image, settings):
    if settings.fast:
        image = image.cuda()  # expect: GPU103 warning unsafe
    image = torch.relu(image)
    if settings.fast:
        image = image.cpu()
    return picture(image)
