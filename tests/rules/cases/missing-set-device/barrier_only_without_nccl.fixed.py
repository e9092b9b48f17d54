import torch.distributed as dist
import torch


def work(net, local_rank):
    torch.cuda.set_device(local_rank)
    dist.init_process_group("nccl")  # expect: GPU301 warning unsafe
    net.to(local_rank)
    if dist.get_backend() == dist.Backend.NCCL:
        dist.barrier(device_ids=[local_rank])
    else:
        dist.barrier()
