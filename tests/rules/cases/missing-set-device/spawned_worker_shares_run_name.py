"""Each spawned worker leaves GPU 0 current, so the object broadcast collides there."""
import tempfile
import time

import torch
import torch.distributed as dist
import torch.multiprocessing as mp


def worker(slot, total, meeting_point):
    dist.init_process_group("nccl", init_method=meeting_point, rank=slot, world_size=total)  # expect: GPU301 error safe
    run_name = [f"run-{time.time():.0f}"]
    dist.broadcast_object_list(run_name, src=0)
    net = torch.nn.Linear(16, 16).to(slot)
    net = torch.nn.parallel.DistributedDataParallel(net, device_ids=[slot])
    net(torch.rand(4, 16, device=slot)).sum().backward()
    dist.destroy_process_group()


if __name__ == "__main__":
    count = torch.cuda.device_count()
    with tempfile.TemporaryDirectory() as folder:
        mp.spawn(worker, args=(count, f"file://{folder}/meet"), nprocs=count)
