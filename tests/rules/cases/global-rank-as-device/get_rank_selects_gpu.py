"""On the second node the rank exceeds the local GPU count: invalid device ordinal."""
import torch
import torch.distributed as dist


def replicate(net):
    dist.init_process_group("nccl")
    me = dist.get_rank()
    torch.cuda.set_device(me)  # expect: GPU303 error safe
    net.cuda()
    return torch.nn.parallel.DistributedDataParallel(net, device_ids=[me])  # expect: GPU303 error safe
