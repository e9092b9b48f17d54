"""`index_select` refuses a CPU index, and each pair holds tensors."""

import torch


def reorder(past, beams: list[int]):
    order = torch.LongTensor(beams)  # expect: GPU501 warning safe
    return [(k.index_select(0, order.to(k.device)), v) for k, v in past]
