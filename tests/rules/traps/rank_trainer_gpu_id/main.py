import torch
import torch.distributed as dist
from torch import nn

class Trainer:
    def __init__(self, net, gpu_id):
        self.gpu_id = gpu_id
        self.net = net.to(self.gpu_id)
dist.init_process_group("nccl")
rank = dist.get_rank()
torch.cuda.set_device(rank)
Trainer(nn.Linear(2, 2), rank)
