"""Horovod forms no group of torch's, so `torch.distributed.get_rank()` would raise."""
import horovod.torch as hvd
from torch.utils.data import DistributedSampler


def shard(rows):
    return DistributedSampler(rows, hvd.size(), hvd.local_rank())  # expect: GPU305 error unsafe
