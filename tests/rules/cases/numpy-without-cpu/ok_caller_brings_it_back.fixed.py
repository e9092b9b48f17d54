"""The caller copies back whenever it used the GPU."""

import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def picture(image):
    return image.numpy()


def show(image, settings):
    if settings.fast:
        image = image.to(device)  # expect: GPU103 warning unsafe
    image = torch.relu(image)
    if settings.fast:
        image = image.cpu()
    return picture(image)
