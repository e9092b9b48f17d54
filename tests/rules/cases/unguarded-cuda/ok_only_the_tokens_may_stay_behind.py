"""The switch is for one kind of data, and the work is always on a GPU."""

import torch


def run(net, tokens, has_host_table):
    token_device = "cpu" if has_host_table else "cuda"  # expect: GPU103 warning
    scores = net(tokens.to(token_device))
    torch.cuda.synchronize()
    return scores
