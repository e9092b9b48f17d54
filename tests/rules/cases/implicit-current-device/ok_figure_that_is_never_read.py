"""The query opens no context, and its answer goes nowhere."""

import torch


def solve(matrix, gpu: int):
    matrix = matrix.cuda(gpu)
    reserved = torch.cuda.memory_reserved()
    return matrix.inverse()
