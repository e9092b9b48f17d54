import os
import torch
import torch.nn as nn
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel as DDP


def main():
    dist.init_process_group("nccl")
    local_rank = int(os.environ["LOCAL_RANK"])
    torch.cuda.set_device(local_rank)
    device = torch.device("cuda", local_rank)
    torch.manual_seed(0)
    model = DDP(nn.Linear(4, 1).to(device), device_ids=[local_rank])
    if dist.get_rank() == 0:
        torch.save({"model": model.state_dict(), "epoch": 3}, "ckpt.pt")
    dist.barrier()
    ckpt = torch.load("ckpt.pt")
    model.load_state_dict(ckpt["model"])
    print("resumed", ckpt["epoch"])
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
