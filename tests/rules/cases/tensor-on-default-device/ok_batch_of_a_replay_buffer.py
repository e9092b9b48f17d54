"""Nothing shows that the dict of this learner is ever on a GPU."""

import torch


class Learner:
    def inputs(self, batch):
        return torch.cat([batch["state"], torch.eye(3)], dim=-1)
