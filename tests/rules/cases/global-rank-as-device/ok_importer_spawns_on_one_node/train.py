import prefetch
import torch.multiprocessing as mp


def start(worker):
    mp.spawn(worker, args=(prefetch,), nprocs=2)
