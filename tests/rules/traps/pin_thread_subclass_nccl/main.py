import os
import threading
import torch
import torch.distributed as dist
from torch import nn

from queue import Queue
class Scorer(threading.Thread):
    def __init__(self, net):
        super().__init__(daemon=True)
        self.net, self.result = net, None
    def run(self):
        self.result = self.net(torch.ones(1, 2).cuda())
def make_teacher():
    return nn.Linear(2, 1).cuda()
if __name__ == "__main__":
    local_rank = int(os.environ["LOCAL_RANK"])
    dist.init_process_group("nccl")
    total = torch.ones(1, device=f"cuda:{local_rank}")
    dist.all_reduce(total)
    scorer = Scorer(make_teacher())
    scorer.start()
    scorer.join()
    print(scorer.result.shape)
    dist.destroy_process_group()
