import torch
import torch.distributed as dist


def restore(net, path, distributed):
    if distributed:
        state = torch.load(path, map_location="cpu")
    else:
        state = torch.load(path)
    net.load_state_dict(state)


def work(net, path, distributed, local_rank):
    torch.cuda.set_device(local_rank)
    dist.init_process_group("nccl")
    restore(net.to(local_rank), path, distributed)
