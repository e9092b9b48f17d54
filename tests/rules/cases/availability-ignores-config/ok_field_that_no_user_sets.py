"""The count is worked out, not given."""

import torch

from dataclasses import dataclass, field


@dataclass
class Arguments:
    n_gpu: int = field(init=False, default=-1)


def export(net, args: Arguments):
    return net.to(torch.device("cuda" if torch.cuda.is_available() else "cpu"))
