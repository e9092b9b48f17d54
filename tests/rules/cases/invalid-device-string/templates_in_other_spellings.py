"""`format`, `%` and `+` put the same bad text together as an f-string does."""

import torch


def pick(number: int, style):
    if style == "format":
        return torch.device("gpu:{}".format(number))  # expect: GPU404 error
    if style == "percent":
        return torch.device("cuda: %d" % number)  # expect: GPU404 error
    if style == "sum":
        return torch.device("GPU:" + str(number))  # expect: GPU404 error
    return torch.device("cuda:{}".format(number))
