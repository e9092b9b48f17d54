import torch
from scoring import score


def main(rows, extras):
    net = torch.nn.Linear(4, 4)
    net.cuda()  # expect: GPU103 warning unsafe
    return score(net, rows, extras)
