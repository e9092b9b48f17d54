"""A fallback to the CPU would only make the check fail later."""
import torch


def check_move():
    rows = torch.ones(4).cuda()  # expect: GPU103 warning
    assert rows.is_cuda
