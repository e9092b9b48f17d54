"""set_device sits in the leader-only branch, so the other ranks keep GPU 0 current."""
import os

import torch
import torch.distributed as dist


def share_plan(cfg):
    slot = int(os.environ["LOCAL_RANK"])
    dist.init_process_group("nccl")  # expect: GPU301 error
    plan = [None]
    if dist.get_rank() == 0:
        os.makedirs(cfg.output_dir, exist_ok=True)
        torch.cuda.set_device(slot)
        plan = [sorted(os.listdir(cfg.data_dir))]
    dist.broadcast_object_list(plan, src=0)
    return plan[0]
