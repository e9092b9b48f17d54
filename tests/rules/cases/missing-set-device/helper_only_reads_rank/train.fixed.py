"""Nothing ever selects a GPU, so every rank puts its model on GPU 0 and NCCL refuses."""
import torch
import torch.distributed as dist
from utils import claim_gpu


def main():
    slot = claim_gpu()
    torch.cuda.set_device(slot)
    dist.init_process_group("nccl")  # expect: GPU301 error safe
    net = torch.nn.Linear(32, 2).cuda()  # expect: GPU102 error
    net = torch.nn.parallel.DistributedDataParallel(net, device_ids=[slot])
    net(torch.randn(8, 32).cuda()).sum().backward()  # expect: GPU102 error
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
