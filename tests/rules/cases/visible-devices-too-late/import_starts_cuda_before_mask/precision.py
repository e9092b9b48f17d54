"""Importing this module calls is_available(), which freezes the visible GPUs without initialising."""
import torch

if torch.cuda.is_available():
    WORKING_TYPE = torch.float16
else:
    WORKING_TYPE = torch.float32


def cast(net):
    return net.to(WORKING_TYPE)
