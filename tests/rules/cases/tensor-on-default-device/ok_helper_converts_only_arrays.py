"""The helper makes a tensor only of an array, and this caller gives it a tensor."""

import torch


def mirrored(image):
    if not torch.is_tensor(image):
        image = torch.from_numpy(image)
    return image.flip(-1)


def predict(net, image, device):
    image = image.to(device)
    return image + mirrored(net(image))
