"""Fine: a group with a single member has no other rank to collide with on the current GPU."""
import tempfile

import torch
import torch.distributed as dist


def smoke_test(net, rows):
    with tempfile.TemporaryDirectory() as folder:
        dist.init_process_group("nccl", init_method=f"file://{folder}/meet", rank=0, world_size=1)
        replica = torch.nn.parallel.DistributedDataParallel(net.cuda())  # expect: GPU103 warning
        replica(rows.cuda()).sum().backward()  # expect: GPU103 warning
        dist.destroy_process_group()
