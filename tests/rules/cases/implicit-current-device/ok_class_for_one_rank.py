"""Each rank builds one of these for the GPU that it has made current."""

import torch
import torch.distributed as dist


class Shard:
    def __init__(self, size, device):
        self.rows = torch.zeros(size // dist.get_world_size(), device=device)

    def finish(self, event):
        torch.cuda.current_stream().wait_event(event)
