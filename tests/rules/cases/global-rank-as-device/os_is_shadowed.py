"""`os` is taken, so the launcher's variable cannot be read."""

import torch
import torch.distributed as dist


def main(os="linux"):
    dist.init_process_group("nccl")
    torch.cuda.set_device(dist.get_rank())  # expect: GPU303 error


main()
