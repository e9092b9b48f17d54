import numpy as np
import torch


def prepare(rows, as_array):
    array = np.array(rows)
    if as_array:
        return array
    return torch.relu(rows.unsqueeze(0))


for name in ("prepare",):
    print(globals()[name]([1.0, 2.0], True))
