import os

import torch


def pin(strict):
    local, rank = int(os.environ["LOCAL_RANK"]), int(os.environ["RANK"])
    if strict:
        assert local == rank
    torch.cuda.set_device(local)  # expect: GPU303 error safe
