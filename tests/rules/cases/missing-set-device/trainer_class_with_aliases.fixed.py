"""The model follows the rank but the tally goes to GPU 0 on all ranks, breaking the reduce."""
import os

import torch as th
from torch.distributed import all_reduce
from torch.distributed import init_process_group as join_group
from torch.nn.parallel import DistributedDataParallel as Replicated


class Coach:
    def __init__(self, net):
        self.slot = int(os.environ["LOCAL_RANK"])
        th.cuda.set_device(self.slot)
        join_group(backend="nccl")  # expect: GPU301 error unsafe
        self.net = Replicated(net.to(self.slot), device_ids=[self.slot])

    def epoch(self, loader):
        seen = 0
        for rows in loader:
            self.net(rows.to(self.slot)).mean().backward()
            seen += len(rows)
        tally = th.tensor(seen, device="cuda")  # expect: GPU102 error
        all_reduce(tally)
        return tally.item()
