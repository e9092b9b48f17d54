"""Every rank is a child of this process, so all are on one node."""

import torch.distributed as dist
import torch.multiprocessing as mp
from link import Link


def work(rank):
    dist.init_process_group("gloo", rank=rank, world_size=2)
    Link().send()


if __name__ == "__main__":
    for number in range(2):
        mp.get_context("spawn").Process(target=work, args=(number,)).start()
