"""A penalty is computed in training, whatever it is a penalty on."""

import torch


def transform_penalty(matrices):
    unit = torch.eye(matrices.size(1))  # expect: GPU501 warning safe
    return (torch.bmm(matrices, matrices.transpose(1, 2)) - unit).square().mean()
